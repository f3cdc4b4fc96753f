"""One attempt in the caller's own process and thread, where a debugger can follow it."""

import contextlib
from typing import TYPE_CHECKING

from kubedag.execution import run_attempt
from kubedag_runner.channel import AttemptChannel, Draft
from kubedag_runner.client import Client, Dismissed
from kubedag_runner.nearby import Nearby
from kubedag_runner.secrecy import mask_environment

if TYPE_CHECKING:
    from kubedag import DAG


def serve_one(url: str, token: str, dag: "DAG") -> None:
    with contextlib.closing(Client(url, lambda: token, patience=2)) as client, contextlib.suppress(Dismissed):
        reply = client.call("exchange", {"need_run": True})
        if (assignment := reply["assignment"]) is None:
            return
        mask_environment()
        draft = Draft()
        with contextlib.closing(AttemptChannel(client, assignment, draft.take, Nearby())) as channel:
            run_attempt(lambda: dag, reply["run"], assignment, channel)
        result = draft.complete(otherwise={"outcome": "failed", "error": "the attempt gave no result"})
        client.call("exchange", {"attempt": assignment["attempt"], "result": result, "leaving": True})
