"""A forwarded port for more than one connection.

`kubectl port-forward` exits when the Pod resets any connection, as a server may do once it has refused a request or
ended TLS. So each connection gets a kubectl of its own.
"""

import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from tests.e2e.kubectl import Kubectl


@contextmanager
def tunnel(kubectl: Kubectl, resource: str, port: int) -> Iterator[str]:
    """Yields a loopback URL for a port of a Pod or Service."""
    over = threading.Event()

    class Relay(BaseRequestHandler):
        def handle(self) -> None:
            with (
                kubectl.forward(resource, port) as url,
                socket.create_connection(("127.0.0.1", urlsplit(url).port)) as far,
                suppress(ConnectionError),
            ):
                peers = {self.request: far, far: self.request}
                while not over.is_set():
                    for source in select.select(peers, [], [], 0.05)[0]:
                        if not (data := source.recv(2**16)):
                            return
                        peers[source].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            over.set()
            server.shutdown()
