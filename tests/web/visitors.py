"""A server on the campaign in this folder, and people who fill in its forms without a browser."""

import os
import re
import subprocess
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from threading import Thread
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from bench import PROCESS
from lxml import html
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.serving import make_server
from werkzeug.test import encode_multipart

from coflab.web.server import create_app
from coflab.web.site import Site

TOKEN = "a-token-for-the-tests"


@contextmanager
def in_process(is_shared=False, *, port=0, token=TOKEN, hosts=("127.0.0.1",)):
    """Yields the link. torch is imported once for all such servers."""
    site = Site(Path("lab.db").absolute(), is_shared=is_shared)
    server = make_server("127.0.0.1", port, create_app(site, token, hosts), threaded=True)
    serving = Thread(target=server.serve_forever, args=[0.01], daemon=True)
    serving.start()
    with site.scratch:
        try:
            yield f"http://127.0.0.1:{server.port}/?token={token}"
        finally:
            server.shutdown()
            serving.join()  # Only then is its port free.


@contextmanager
def command(*options, port=0, **environment):
    """Yields the link that the real command prints, and its process."""
    words = [*PROCESS, "serve", "--port", str(port), "--no-browser", *options]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            yield process.stdout.readline().split()[-1], process
        finally:
            process.kill()


class Seen:
    def __init__(self, visitor, response):
        self.visitor, self.body = visitor, response.read()
        self.status, self.url, self.headers = response.status, response.url, response.headers
        is_page = "html" in self.headers["Content-Type"]
        self.tree = html.fromstring(self.body.decode() if is_page else "<p></p>")
        # A message that was drawn without `refusal` or `linked` would still be in the terminal's words.
        said = " ".join(self.tree.xpath("//body[a[@class='skip']]/main//text()[not(ancestor::code)]"))
        assert not re.findall(r"`lab [a-z]+|(?<= )(?:--|\$)[a-z]+", said), said

    def texts(self, path):
        return [" ".join(element.text_content().split()) for element in self.tree.xpath(path)]

    @property
    def text(self):
        return self.texts("//main")[0]

    @property
    def cards(self):
        return self.texts("//article//h3")

    @property
    def listed(self):
        return self.texts("//table[@class='list']//td[1]/b/a")

    @property
    def errors(self):
        return self.texts("//*[@role='alert']")

    @property
    def invalid(self):
        """The fields that are marked as wrong, with what they hold."""
        return {field.name: field.value for field in self.tree.xpath("//*[@aria-invalid]")}

    def follow(self, words):
        path = "//a[@aria-label=$words or normalize-space()=$words]/@href"
        return self.visitor.open(urljoin(self.url, self.tree.xpath(path, words=words)[0]))

    def send(self, form, which=0, /, **typed):
        """Fill in a form and press its first button."""
        found = self.tree.xpath("//form[input[@name='form']/@value=$form]", form=form)[which]
        pressed = [
            (button.get("name"), button.get("value"))
            for button in found.xpath(".//button")[:1]
            if button.get("name")
        ]
        blanks = [(field.name, "") for field in found.xpath(".//input[@name and not(@type)][@value='']")]
        fields = MultiDict([*found.form_values(), *pressed])
        assert set(typed) <= {element.get("name") for element in found.iter()}, "The form has no such field."
        for name, value in [*(blank for blank in blanks if blank[0] not in fields), *typed.items()]:
            if isinstance(value, Path):
                fields[name] = FileStorage(BytesIO(value.read_bytes()), value.name)
            else:
                fields.setlist(name, value if isinstance(value, list) else [str(value)])
        address = urljoin(self.url, found.get("action"))
        if found.method == "GET":
            return self.visitor.open(f"{address}?{urlencode([*fields.items(multi=True)])}")
        return self.visitor.post(address, fields)


class Visitor:
    def __init__(self, link, name=None):
        self.link, self._opener = link, build_opener(ProxyHandler({}), HTTPCookieProcessor())
        self.first = self.open(link)
        if name:
            self.open("/who").send("who", who=name)

    def ask(self, address, data=None, **headers):
        try:
            return Seen(self, self._opener.open(Request(urljoin(self.link, address), data, headers)))
        except HTTPError as refusal:
            return Seen(self, refusal)

    def open(self, address, **arguments):
        return self._waited(self.ask(f"{address}?{urlencode(arguments)}" if arguments else address))

    def post(self, address, fields):
        boundary, body = encode_multipart(fields)
        return self._waited(
            self.ask(address, body, **{"Content-Type": f'multipart/form-data; boundary="{boundary}"'})
        )

    def entry(self, id):
        return self.open("/bench/entry", **{"for": id})

    def _waited(self, seen):
        while seen.status == 202:
            seen = self.ask(seen.tree.xpath("//@hx-get")[0])
        assert seen.status < 500
        return seen
