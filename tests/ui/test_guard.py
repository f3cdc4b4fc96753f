"""The local server answers only the browser that it has let in."""

import http.client
import json
import os
import socket
import stat
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support import KUBEDAG, kubedag
from tests.ui.browsing import by_address, tab


def ask(link, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(by_address(link)).netloc)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
    with connection.getresponse() as reply:
        reply.text = reply.read().decode()
    connection.close()
    return reply


def test_requests_need_the_key_the_host_and_the_origin(link):
    key, port = {"X_Kubedag_Key": link.partition("#key=")[2]}, urlsplit(link).port
    good = ask(link, "/api/session", **key)
    assert (good.status, good.headers["Cache-Control"], good.headers["Set-Cookie"]) == (200, "no-store", None)
    assert "frame-ancestors 'none'" in good.headers["Content-Security-Policy"]
    for path in ("/api/session", "/%61pi/session", "/api/local/board/dags", "/api/session?ticket=x"):
        assert ask(link, path).status == ask(link, path, X_Kubedag_Key="é").status == 401
    assert ask(link, "/api/local/runs/any/cancel", {"a": 1}).status == 401
    assert ask(link, "/api/session", Host=f"rebound.example:{port}", **key).status == 403
    assert ask(link, "/api/session", Origin=f"http://127.0.0.1:{port + 1}", **key).status == 403
    for other in ("127.0.0.1", "kubedag-earlier.localhost"):
        assert ask(link, "/", Host=f"{other}:{port}").headers["Location"] == link.partition("#")[0]
    assert ask(link, "/", Host=f"localhost:{port}").status == 200
    assert ask(link, "/static/../app.py").status in (403, 404)
    assert "offset" in json.loads(ask(link, "/api/local/board/dags?offset=-1", **key).text)["error"]
    assert "cannot be changed" in ask(link, "/api/local/runs/any/cancel", {"a": 1}, **key).text

    def ticket():
        return json.loads(ask(link, "/api/tickets", {"path": "/api/session", "query": {}}, **key).text)["ticket"]

    once = f"/api/session?ticket={ticket()}"
    assert (ask(link, once).status, ask(link, once).status) == (200, 401)
    assert ask(link, f"/api/namespaces?ticket={ticket()}").status == 401
    taken = kubedag("ui", "--local", "--no-browser", f"--port={port}")
    assert (taken.returncode, taken.stderr) == (2, f"error: cannot listen on port {port}: Address already in use\n")


def test_a_port_that_is_taken_on_the_other_address_of_localhost_is_refused():
    try:
        other = socket.create_server(("::1", 0), family=socket.AF_INET6)
    except OSError:
        pytest.skip("this machine has no IPv6")
    with other:
        refused = kubedag("ui", "--local", "--no-browser", f"--port={other.getsockname()[1]}")
    assert refused.returncode == 2 and "Address already in use" in refused.stderr


def test_the_key_reaches_the_browser_unseen_and_then_opens_shared_links(browser, env, run, link, tmp_path):
    name = run("shop.py", '--conf={"limit": 1}')
    os.mkfifo(told := tmp_path / "told")
    (program := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$@" >{told}\n')
    program.chmod(0o700)
    command = [KUBEDAG, "ui", "--local", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env | {"BROWSER": str(program)}) as server:
        try:
            base, _, key = server.stdout.readline().strip().partition("#key=")
            assert urlsplit(base).hostname != urlsplit(link).hostname
            opened = told.read_text().strip()
            folder = Path(urlsplit(opened).path).parent
            assert key not in opened and stat.S_IMODE(folder.stat().st_mode) == 0o700
            with tab(browser, base) as page:
                page.goto(f"{by_address(base)}#/local/runs/{name}")
                expect(page.get_by_role("main")).to_contain_text("Open the link that")
                (other := page.context.new_page()).goto(opened, wait_until="commit")
                other.wait_for_url(f"{base}#/")
                expect(page.get_by_role("heading", level=1)).to_have_text(name)
                assert not page.context.cookies() and all("401" in problem for problem in page.problems)
                page.problems.clear()
        finally:
            server.terminate()
    assert server.returncode == 0 and not folder.exists()
