"""The SDK's channel for one attempt, and the result that builds up at its other end."""

import json
import os
import threading
from collections.abc import Callable, Sequence
from typing import Any, Final

from kubedag.masking import mask_secret, redact
from kubedag.names import slug
from kubedag.setting_names import GIVEN
from kubedag.wire import (
    MAX_REQUEST,
    AssetEvent,
    Assignment,
    InstanceState,
    PastRun,
    Result,
    RunQuery,
    Sighting,
    Stored,
    TriggerReply,
    TriggerRequest,
    ValuePage,
    ValueQuery,
)
from kubedag_runner.client import Client
from kubedag_runner.nearby import TINY, Nearby

Message = dict[str, Any]

_MAX_HINTS: Final = 8
_MAX_XCOMS: Final = MAX_REQUEST // 2
_MAX_ERROR: Final = 1000
_MAX_TRACEBACK: Final = 8000


def _given() -> list[str]:
    names: list[str] = json.loads(os.environ.get(GIVEN, "[]"))
    return names


def written_variables(client: Client, name: str | None) -> dict[str, str | None]:
    written: dict[str, str | None] = client.call("variables", {"name": name, "given": _given()})
    return written


class AttemptChannel:
    def __init__(self, client: Client, assignment: Assignment, tell: Callable[[Message], None], nearby: Nearby) -> None:
        """`tell` passes a message to the attempt's `Draft`."""
        self._template = client
        self._clients: dict[tuple[int, int], Client] = {}
        self._attempt = assignment["attempt"]
        self._prefix = assignment["prefix"]
        self._tell = tell
        self._nearby = nearby
        self._hints = _MAX_HINTS

    @property
    def _client(self) -> Client:
        # A task may read its lazy inputs from threads and forks of its own.
        caller = os.getpid(), threading.get_ident()
        return self._clients.get(caller) or self._clients.setdefault(caller, self._template.copy())

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def read(self, name: str, offset: int, size: int) -> bytes:
        if (data := self._nearby.get(name, offset, size)) is not None:
            return data
        if size <= TINY and self._hints > 0:
            self._hints -= 1
            self._tell({"missed": [name, offset]})
        return self._client.read(name, offset, size)

    def write(self, label: str, parts: Sequence[bytes | memoryview]) -> str:
        return self._client.write(f"{self._prefix}xcom/{slug(label, 60) or 'value'}.{{md5}}", parts)

    def values(self, query: ValueQuery) -> ValuePage:
        page: ValuePage = self._client.call("values", query)
        return page

    def states(self, task: str | None) -> list[InstanceState]:
        states: list[InstanceState] = self._client.call("states", {"task": task})
        return states

    def look(self, query: RunQuery) -> Sighting:
        sighting: Sighting = self._client.call("look", query)
        return sighting

    def previous(self, *, successful: bool) -> PastRun | None:
        run: PastRun | None = self._client.call("previous", {"successful": successful})
        return run

    def events(self, asset: str) -> list[AssetEvent]:
        events: list[AssetEvent] = self._client.call("events", {"asset": asset})
        return events

    def trigger(self, request: TriggerRequest) -> TriggerReply:
        reply: TriggerReply = self._client.call("trigger", request)
        return reply

    def recall(self, key: str) -> Result | None:
        result: Result | None = self._client.call("recall", {"key": key})
        return result

    def variables(self, name: str | None) -> dict[str, str | None]:
        return written_variables(self._client, name)

    def write_variable(self, name: str, text: str | None, *, replace: bool) -> str | None:
        write = {"attempt": self._attempt, "name": name, "text": text, "replace": replace, "given": _given()}
        held: str | None = self._client.call("write-variable", write)
        return held

    def push(self, key: str, value: Stored) -> None:
        self._tell({"key": key, "value": value})

    def rendered(self, fields: dict[str, str]) -> None:
        self._tell({"rendered": fields})

    def limit(self, seconds: float | None) -> None:
        self._tell({"limit": seconds})

    def finish(self, result: Result) -> None:
        self._tell({"result": result})


class Draft:
    """What is known of an attempt's result. It lives outside the task's process, and so outlives a crash."""

    def __init__(self) -> None:
        self.result: Result | None = None
        self.missed: list[tuple[str, int]] = []
        """Where the attempt made tiny reads."""
        self._xcom: dict[str, Stored] = {}

    def take(self, message: Message) -> None:
        if "key" in message:
            self._xcom[message["key"]] = message["value"]
        elif "secret" in message:
            mask_secret(message["secret"])
        elif "missed" in message:
            self.missed.append(message["missed"])
        elif "result" in message and self.result is None:
            self.result = message["result"]

    def complete(self, otherwise: Result) -> Result:
        result = self.result or otherwise
        for field in ("error", "traceback", "label"):
            if field in result:
                result[field] = redact(result[field])
        if "error" in result:
            result["error"] = result["error"][:_MAX_ERROR]
        if len(text := result.get("traceback", "")) > _MAX_TRACEBACK:
            result["traceback"] = f"{text[: _MAX_TRACEBACK // 2]}\n[...]\n{text[-_MAX_TRACEBACK // 2 :]}"
        if len(json.dumps(self._xcom)) > _MAX_XCOMS:
            error = (
                f"its {len(self._xcom):,} XCom keys and their small values take more than {_MAX_XCOMS >> 20} MiB: "
                "return one dict or list instead"
            )
            return {"outcome": "aborted", "error": error, "died": True}
        if self._xcom:
            result["xcom"] = self._xcom
        return result
