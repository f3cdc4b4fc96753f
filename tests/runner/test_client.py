import socket

import pytest

from kubedag_runner import client


@pytest.mark.timeout(30)
def test_a_connection_that_nobody_answers_is_soon_given_up(monkeypatch):
    monkeypatch.setattr(client, "_CONNECT_TIMEOUT", 0.1)
    # With its queue full, a listening socket ignores whoever comes next.
    with socket.create_server(("127.0.0.1", 0), backlog=0) as server, socket.create_connection(server.getsockname()):
        unanswered = client.Client(f"http://127.0.0.1:{server.getsockname()[1]}", str, patience=0)
        with pytest.raises(client.Refused, match="timed out"):
            unanswered.call("values", {})
