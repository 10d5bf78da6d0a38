"""A real nginx on the loopback address, set up as the manual says."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs" / "web.md"
# One process, which keeps all its files in the test's folder.
AROUND_THE_SERVER = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    include coflab.conf;
}
"""


@contextmanager
def reserved_port():
    """Yields a port that servers can take in turn, and that the system gives to no one else meanwhile."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def documented(host, outside, inside):
    """The manual's options for `lab serve` and its nginx block, with only the addresses and paths changed."""
    section = MANUAL.read_text("utf-8").split("### Behind TLS")[1]
    line = re.search(r"```sh\nlab serve (.+)\n```", section)[1]
    config = re.search(r"```nginx\n(.+?)```", section, re.DOTALL)[1]
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{outside}",
        "127.0.0.1:8642": f"127.0.0.1:{inside}",
        "lab.example.org": host,
        "/etc/ssl/": "",
    }.items():
        assert theirs in config
        config = config.replace(theirs, ours)
    return shlex.split(line.replace("lab.example.org", f"{host}:{outside}")), config


@contextmanager
def nginx(config, port):
    """Runs it with this server block and a self-signed certificate, and yields once it listens on `port`."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program and not os.environ.get("LAB_REQUIRE_NGINX"):
        pytest.skip("no nginx on PATH")
    assert program, "Install nginx, and put it on PATH."
    folder = Path("nginx").absolute()
    folder.mkdir()
    (folder / "coflab.conf").write_text(config, "utf-8")
    (folder / "nginx.conf").write_text(AROUND_THE_SERVER, "utf-8")
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -keyout lab.key -out lab.crt"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not _listens(port):
                assert process.poll() is None, "nginx refused the set-up."
                time.sleep(0.02)
            yield
        finally:
            process.kill()


def _listens(port):
    with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
