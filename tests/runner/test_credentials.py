"""Credentials run out under a task that takes hours. Here they last for a set number of requests."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kubedag_runner import client as module
from kubedag_runner.client import Client, Refused


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Authorization"] != "Bearer new":
            self.answer(401, b"the token is not valid")
        else:
            self.answer(200, json.dumps({"url": f"{self.server.url}/{self.server.urls.pop(0)}"}).encode())

    def do_PUT(self):
        size, data = int(self.headers["Content-Length"]), bytearray()
        while len(data) < size and (piece := self.rfile.read(min(2**20, size - len(data)))):
            data += piece
            time.sleep(0.04 if self.path == "/slow" else 0)
        self.server.stored = data
        refusals = {"/old": (403, b"Request has expired"), "/keys": (400, b"ExpiredToken"), "/no": (403, b"Denied")}
        self.answer(*refusals.get(self.path, (200,)))

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_an_expired_token_or_url_is_replaced_but_a_refusal_stands(server):
    server.urls, tokens = ["old", "keys", "good", "no"], ["old", "old"]
    client = Client(server.url, lambda: tokens.pop() if tokens else "new")
    client.write("value", [b"one", b"", memoryview(b"two")])
    assert (server.stored, server.urls) == (b"onetwo", ["no"])
    with pytest.raises(Refused, match="Denied"):
        client.write("value", [b"one"])


def test_a_token_that_stays_bad_is_given_up(server, monkeypatch):
    monkeypatch.setattr(module, "_TOKEN_PATIENCE", 0.1)
    with pytest.raises(Refused, match="401: the token is not valid"):
        Client(server.url, lambda: "old").call("sign", {})


def test_an_upload_may_take_longer_than_the_timeout_while_it_moves(server, monkeypatch):
    monkeypatch.setattr(module, "_TIMEOUT", 2)
    server.urls = ["slow"]
    Client(server.url, lambda: "new", patience=0).write("value", [bytes(80 * 2**20)])
    assert len(server.stored) == 80 * 2**20
