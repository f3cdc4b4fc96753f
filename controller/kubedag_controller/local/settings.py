"""The Connections and Variables of local runs: one file that only its owner can read, shared by all runs."""

import contextlib
import fcntl
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError

from kubedag_controller.local.home import SETTINGS
from kubedag_controller.runs.variables import Change, Rows
from kubedag_controller.store.folder import publish
from kubedag_controller.store.journal import Damaged


class Content(BaseModel):
    given: dict[str, str] = {}
    """By the `kubedag` command. It stands for a namespace's Secrets."""
    written: Rows = {}
    """By tasks."""


class SettingsFile:
    def __init__(self, home: Path) -> None:
        self.path = home / SETTINGS

    def load(self) -> Content:
        try:
            return Content.model_validate_json(self.path.read_bytes())
        except FileNotFoundError:
            return Content()
        except ValidationError as error:
            raise Damaged(f"{self.path} is damaged: {error.errors()[0]['msg']}") from None

    @contextlib.contextmanager
    def editing(self) -> Iterator[Content]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.path.with_suffix(".lock"), "wb", opener=_private) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield (content := self.load())
            with open(self.path.with_suffix(".new"), "wb", opener=_private) as file:
                file.write(content.model_dump_json(indent=2).encode())
                publish(file, self.path)

    async def read(self, namespace: str, name: str | None) -> Rows:
        return {each: text for each, text in self.load().written.items() if name in (None, each)}

    async def change(self, namespace: str, change: Change) -> Rows:
        with self.editing() as content:
            change(content.written)
        return content.written


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


@contextlib.contextmanager
def beneath_environment(given: Mapping[str, str]) -> Iterator[None]:
    """What the environment already holds wins, as a container's `env` does over its `envFrom`."""
    added = {name: text for name, text in given.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
