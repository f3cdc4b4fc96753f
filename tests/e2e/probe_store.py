"""Runs in a Pod, with no credentials: reports how the store's ports answer. Arguments: HOST OBJECT_PATH PORT..."""

import http.client
import json
import socket
import ssl
import sys

S3_PORT = 8333
HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes.fromhex("000000040000000000")


def status(host: str, method: str, path: str) -> int:
    connection = http.client.HTTPConnection(host, S3_PORT, timeout=5)
    connection.request(method, path)
    return connection.getresponse().status


def speaks_grpc(host: str, port: int, tls: bool) -> bool:
    """A gRPC server that will talk to us opens with an HTTP/2 SETTINGS frame."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    try:
        connection = socket.create_connection((host, port), timeout=5)
        if tls:
            connection = context.wrap_socket(connection)
        connection.sendall(HTTP2_GREETING)
        return connection.recv(9)[3:4] == b"\x04"
    except OSError:
        return False


def accepts(host: str, port: int) -> bool:
    with socket.socket() as connection:
        connection.settimeout(2)
        return connection.connect_ex((host, port)) == 0


if __name__ == "__main__":
    host, path, *ports = sys.argv[1:]
    reachable = [port for port in map(int, ports) if accepts(host, port)]
    requests = [("GET", path.rpartition("/")[0]), ("GET", path), ("PUT", path), ("DELETE", path), ("PUT", "/another")]
    report = {
        "reachable": reachable,
        "grpc": [port for port in reachable if speaks_grpc(host, port, False) or speaks_grpc(host, port, True)],
        "s3": [status(host, *request) for request in [("GET", "/"), *requests]],
    }
    print(json.dumps(report))
