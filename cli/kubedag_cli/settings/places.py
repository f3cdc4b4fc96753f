"""The two places that keep settings: a namespace, and this machine. Both go by names in the environment."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from typing import Final, NamedTuple, Protocol

from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.target import Target
from kubedag_controller.local.home import local_home
from kubedag_controller.local.settings import SettingsFile
from kubedag_controller.runs.variables import size_of
from kubedag_controller.store.journal import Damaged

BY_TASK: Final = "task"

_MAX_LOCAL: Final = 2**20


class Held(NamedTuple):
    text: str | None
    """None if a task deleted it."""
    source: str


class Place(Protocol):
    title: str

    async def read(self, *, partly: bool = False) -> dict[str, Held]:
        """With `partly`, what cannot be read is left out with a note."""

    async def put(self, values: dict[str, str]) -> None:
        """Also forgets what tasks wrote under these names."""

    async def remove(self, name: str) -> bool:
        """Whether it was there."""


class LocalPlace:
    title = "on this machine"

    def __init__(self) -> None:
        self._file = SettingsFile(local_home())

    async def read(self, *, partly: bool = False) -> dict[str, Held]:
        return self.held()

    def held(self) -> dict[str, Held]:
        with self._explaining():
            content = self._file.load()
        given = {name: Held(text, "local") for name, text in content.given.items()}
        return given | {name: Held(text, BY_TASK) for name, text in content.written.items()}

    async def put(self, values: dict[str, str]) -> None:
        with self._explaining(), self._file.editing() as content:
            content.given |= values
            content.written = {name: text for name, text in content.written.items() if name not in values}
            if size_of(content.given) > _MAX_LOCAL:
                raise BadInput("settings may take 1 MiB in all, since every task gets them in its environment")

    async def remove(self, name: str) -> bool:
        with self._explaining(), self._file.editing() as content:
            found = name in content.given or name in content.written
            content.given.pop(name, None)
            content.written.pop(name, None)
        return found

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Damaged as error:
            raise Trouble(str(error)) from None
        except OSError as error:
            raise Trouble(f"{self._file.path} cannot be used: {error.strerror}") from None


@contextlib.asynccontextmanager
async def opened(target: Target | None) -> AsyncIterator[Place]:
    """None is this machine."""
    if target is None:
        yield LocalPlace()
        return
    from kubedag_cli.cluster.connection import connected
    from kubedag_cli.cluster.settings import ClusterPlace

    async with contextlib.AsyncExitStack() as stack:
        try:
            kube = await stack.enter_async_context(connected(target))
        except BadInput as error:
            raise BadInput(f"{error}{'' if any(target) else '. For runs on this machine, add --local'}") from None
        yield ClusterPlace(kube)
