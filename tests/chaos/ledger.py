"""An account of what ran that rests on nothing of kubedag's. This file is passed to Pods as `python -c`.

As `serve`, it prints each line that it is sent, so its Pod's log is the ledger. As `witness`, it is the runner with an
ear on its line to the controller.
"""

import json
import os
import socket
import sys
import time

PORT = 7000
SLOW_SECONDS = 20


def record(entry):
    """Returns once the ledger has it."""
    with socket.create_connection((os.environ["LEDGER"], PORT), timeout=60) as connection:
        connection.sendall(json.dumps(entry).encode() + b"\n")
        assert connection.recv(1)


def serve():
    import socketserver

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            if (line := self.rfile.readline()).endswith(b"\n"):
                os.write(1, line)
                self.wfile.write(b".")

    socketserver.ThreadingTCPServer.request_queue_size = 128
    socketserver.ThreadingTCPServer(("", PORT), Handler).serve_forever()


def note(event, context):
    attempt = json.loads(os.environ["ATTEMPT"])
    record(attempt | {"event": event, "run": context["run_id"], "task": context["ti"].task_id})


def began(context):
    """Each task calls this before its work."""
    note("began", context)
    context["ti"].xcom_push("attempt", json.loads(os.environ["ATTEMPT"])["attempt"])


def witness():
    from kubedag_runner.__main__ import main
    from kubedag_runner.client import Client

    call, request, current = Client.call, Client._request, {}

    def overhear(client, name, body):
        reply = call(client, name, body)
        if name == "exchange":
            if "result" in body:
                record(current | {"event": "acknowledged", "outcome": body["result"]["outcome"]})
            if "run" in reply:
                current["run"] = reply["run"]["run_id"]
            if assignment := reply["assignment"]:
                current.update({key: assignment[key] for key in ("task", "index", "attempt", "try_number")})
                os.environ["ATTEMPT"] = json.dumps(current | {"pod": socket.gethostname()})
        return reply

    def clock(client, method, url, *rest):
        began = time.monotonic()
        try:
            return request(client, method, url, *rest)
        finally:
            if (seconds := time.monotonic() - began) > SLOW_SECONDS:
                what = f"{method} {url.partition('?')[0]} took {seconds:.0f} s: {sys.exception()!r}"
                record({"event": "slow", "what": what})

    Client.call, Client._request = overhear, clock
    sys.modules["ledger"] = sys.modules[__name__]
    main()


if __name__ == "__main__":
    {"serve": serve, "witness": witness}[sys.argv.pop()]()
