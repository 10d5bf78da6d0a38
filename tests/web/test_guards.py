"""Who gets in, what a request may hold, and what becomes of users' text."""

import signal
import socket
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from bench import dump, write
from browser import PATIENCE
from web.nginx import reserved_port
from web.visitors import TOKEN, Visitor, command, in_process
from werkzeug.datastructures import FileStorage

from coflab.web import server
from coflab.web.site import Site

MARKUP = "<img src=x id=planted>\"'</script>{{7*7}}"


def test_every_address_needs_the_token(lab, link):
    before, stranger = dump(), Visitor(link.split("?")[0] + "?token=%C3%A9")
    rules = server.create_app(Site(Path("lab.db")), "x", []).url_map
    fills = {
        "number": 1,
        "key": "k",
        "part": "names",
        "name": "map",
        "kind": "backup",
        "filename": "site.css",
    }
    for rule in rules.iter_rules():
        address = rule.build(fills, append_unknown=False)[1]
        seen = stranger.ask(address, b"" if "POST" in rule.methods else None)
        assert (seen.status, seen.headers["Set-Cookie"]) == (403, None), address
    assert dump() == before


def test_the_link_sets_a_cookie_that_scripts_and_other_sites_cannot_use(lab, link):
    visitor = Visitor(link)
    cookie = visitor.first.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and link.split("=")[1] not in cookie
    seen = visitor.open("/bench")
    assert seen.status == 200
    assert seen.headers["Content-Security-Policy"].startswith("default-src 'self';")


def test_use_renews_the_cookie_without_sending_back_an_older_name(lab, monkeypatch):
    site = Site(Path("lab.db").absolute(), is_shared=True)
    application = server.create_app(site, TOKEN, ["localhost"])
    application.config["WTF_CSRF_ENABLED"] = False
    browser, start = application.test_client(), time.time()
    browser.get(f"/who?token={TOKEN}")
    browser.post("/who", data={"who": "Ana"})

    def on_day(day):
        monkeypatch.setattr(time, "time", lambda: start + day * 86_400)
        return browser.get("/who")

    for day in range(1, 100):
        page = on_day(day)
        assert page.status_code == 200 and "Ana" in page.text
        # However late this response arrives, it cannot undo a change of name.
        (cookie,) = page.headers.getlist("Set-Cookie")
        assert "-pass=admitted." in cookie and f"Max-Age={31 * 86_400};" in cookie
    assert on_day(99 + 32).status_code == 403


def test_five_hundred_idle_connections_hold_no_one_up(empty):
    resource = pytest.importorskip("resource")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))  # The server starts with macOS's limit.
        link, _ = stack.enter_context(command())
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))
        address = urlsplit(link)
        first, *_, last = (
            stack.enter_context(socket.create_connection((address.hostname, address.port), timeout=60))
            for _ in range(501)
        )
        for connection in (last, first):
            connection.sendall(f"GET /who?{address.query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            assert connection.recv(12) == b"HTTP/1.1 200"


def test_a_foreign_host_is_refused_even_with_the_token(lab, ana):
    for address in (ana.link, "/static/site.css", "/nowhere"):
        assert ana.ask(address, Host="elsewhere.example").status == 400


def test_a_form_needs_the_senders_own_csrf_token(lab, ana):
    before = dump()
    theirs = Visitor(ana.link).entry("COF-1").tree.xpath("//input[@name='csrf_token']/@value")[0]
    for token in ("", theirs):
        assert ana.entry("COF-1").send("entry", value=5, csrf_token=token).status == 400
    assert dump() == before


def test_no_page_stores_anything(trained, ana):
    trained("propose", "--n", 2)
    before, files = dump(), set(Path().iterdir())
    for address in (
        "/", "/start", "/start/shelf", "/start/results", "/demo", "/batch", "/batch?linkage=thiazole",
        "/batch/assays", "/bench", "/bench/entry", "/bench/sheet", "/bench/sheet?as=page", "/history",
        "/record/1", "/import", "/explore", "/explore/heat-map", "/explore/map", "/explore/front",
        "/cof?id=10", "/cof/why?id=10", "/monomer?monomer=TAPT", "/monomer?monomer=Nc1cc(F)c(N)cc1", "/new",
        "/new/ideas", "/progress", "/progress/trust", "/copy/export", "/copy/backup",
        *(f"/settings/{part}" for part in server.settings.PARTS),
    ):  # fmt: skip
        assert ana.open(address).status == 200, address
    assert (dump(), set(Path().iterdir())) == (before, files)


@pytest.mark.parametrize(
    "value", ["", "x", "-1", "1e999", "9" * 30, "%00", "%FF", "%C3%A9" * 3000], ids=range(8)
)
def test_no_argument_breaks_a_page(lab, ana, value):
    lab("propose", "--n", 2)
    for address in (
        "/batch?n", "/batch?budget", "/batch?keep", "/batch?without", "/batch?linkage", "/batch?place",
        "/batch?at", "/batch/assays?assays", "/bench?page", "/bench?done", "/bench/entry?for",
        "/bench/entry?for=1&task", "/bench/sheet?round", "/bench/sheet?as=page&scale", "/explore?q",
        "/explore?substructure", "/explore?sort", "/explore?linkage", "/explore?page", "/cof?id",
        "/cof/why?id", "/monomer?monomer", "/structure.svg?smiles",
    ):  # fmt: skip
        assert ana.open(f"{address}={value}").status in (200, 422), address


def test_an_upload_over_the_limit_is_refused(lab, monkeypatch):
    monkeypatch.setattr(server, "LARGEST_REQUEST", 3000)
    with in_process() as link:
        page = Visitor(link).open("/import")
        assert page.send("upload", file=Path(write("big.csv", "id,rate", *["1,5"] * 1000))).status == 413
        assert page.send("upload", file=Path(write("small.csv", "id,rate", "1,5"))).status == 200


def test_an_uploads_name_is_no_path(lab, ana, tmp_path):
    with Path(write("r.csv", "id,rate", "1,5")).open("rb") as file:
        seen = ana.open("/import").send("upload", file=[FileStorage(file, str(tmp_path / "planted.csv"))])
    assert seen.texts("//h1") == ["How planted.csv was read"]
    assert not (tmp_path / "planted.csv").exists()
    assert ana.open("/import/r.csv").status == 422


def test_users_text_stays_text(trained, link):
    visitor = Visitor(link, MARKUP)
    trained("name", "COF-1", MARKUP)
    trained("objectives", "add", MARKUP.replace("=", " "))
    trained("stock", "set", "TAPB", "--status", "shelf", "--note", MARKUP)
    trained("exclude", "COF-2", "--reason", MARKUP)
    trained("pick", "COF-10", "--reason", MARKUP)
    pages = [
        visitor.open("/bench").send("claim"),
        visitor.entry("COF-1").send("entry", value=410, note=MARKUP, sample=MARKUP),
        visitor.entry("COF-1").send("entry", value=MARKUP),
        visitor.open("/import").send(
            "upload", file=Path(write("r.csv", f"id,rate,{MARKUP}", f"{MARKUP},5,x"))
        ),
        *map(visitor.open, ["/history", "/record/13", "/cof?id=1", "/cof/why?id=1", "/progress", "/explore"]),
        *(visitor.open(f"/settings/{part}") for part in ("shelf", "objectives", "exclusions", "names")),
        visitor.open("/explore", form="search", q=MARKUP),
    ]
    for page in pages:
        assert "<img src" in page.text + str(page.tree.xpath("//main//@value")), page.url
        assert not page.tree.xpath("//*[@id='planted' or @src='x']"), page.url


def test_on_a_shared_server_every_change_is_signed(lab):
    with in_process(is_shared=True) as link:
        page = Visitor(link).entry("COF-1")
        assert page.send("entry", value=5).invalid == {"who": ""}
        page.send("entry", value=500, who="Bo")
    assert [(entry["value"], entry["by"]) for entry in lab.json("history")] == [(500, "Bo")]


def test_behind_a_proxy_it_takes_that_name_and_a_lasting_token(lab):
    # A shell's background job ignores Ctrl+C, and so would a server that it started.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with reserved_port() as port:
        with socket.create_server(("127.0.0.1", port)):
            assert lab.error("serve", "--port", port, "--no-browser").fields == ["port", "host"]
        with command("--url", "https://lab.example", port=port, LAB_TOKEN="k" * 24) as (link, process):
            assert link == f"https://lab.example/?token={'k' * 24}"
            visitor = Visitor(f"http://127.0.0.1:{port}/?{urlsplit(link).query}")
            seen = visitor.ask(visitor.link, Host="lab.example")
            assert seen.status == 200 and "Secure" in seen.headers["Set-Cookie"]
            process.send_signal(signal.SIGINT)  # Ctrl+C.
            assert process.wait(PATIENCE) == 0


def test_a_weak_token_or_a_damaged_file_stops_it_from_starting(empty, monkeypatch):
    assert empty.error("serve", "--url", "lab.example/x").fields == ["url"]
    monkeypatch.setenv("LAB_TOKEN", "lab")
    assert "LAB_TOKEN" in empty.refused("serve")
    write("lab.db", "not a campaign")
    assert "lab.db" in empty.refused("serve")
