"""A namespace's settings: its Secrets and ConfigMaps, read with the user's own rights, and what tasks wrote."""

import asyncio
import base64
import json
from collections.abc import Iterable
from typing import Final, NamedTuple

from kubedag.setting_names import CONNECTION, VARIABLE
from kubedag_cli.cluster.gate import PATIENCE, Gate
from kubedag_cli.errors import BadInput, Trouble
from kubedag_cli.settings.asking import Gap, note_gaps
from kubedag_cli.settings.places import BY_TASK, Held
from kubedag_cli.terminal import note
from kubedag_controller.cluster.api import Body, Kube, Refused, path

_MANAGER: Final = "kubedag-settings"
_BRIEF_PATIENCE: Final = 3


class _Source(NamedTuple):
    kind: str
    name: str
    prefix: str = ""

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"


_SECRETS: Final = {
    VARIABLE: _Source("secret", "kubedag-variables"),
    CONNECTION: _Source("secret", "kubedag-connections"),
}
_OURS: Final = {_Source("configmap", "kubedag-variables"): VARIABLE} | {each: kind for kind, each in _SECRETS.items()}


class ClusterPlace:
    def __init__(self, kube: Kube) -> None:
        self.title = f"in namespace {kube.namespace}"
        self._kube = kube

    async def read(self, *, partly: bool = False) -> dict[str, Held]:
        held, gaps = await self.survey(patience=_BRIEF_PATIENCE if partly else PATIENCE, insist=not partly)
        note_gaps(gaps)
        return held

    async def survey(self, *, patience: float, insist: bool = False) -> tuple[dict[str, Held], list[Gap]]:
        """What could be read, and what could not. With `insist`, the controller has to answer."""
        sources, written, gaps, above = list(_OURS), {}, [], []
        try:
            told = await (await self._writer()).call("GET", "settings", patience=patience)
            sources, written = [_source(each) for each in told["envFrom"]], told["written"]
        except Trouble as error:
            if insist:
                raise
            # It knows the chart's sources, which go beneath all else, and what tasks wrote, which goes over it.
            gaps, above = [Gap(str(error))], [Gap(str(error), VARIABLE)]
        held: dict[str, Held] = {}
        found = await asyncio.gather(*map(self._values, sources), return_exceptions=True)
        for source, values in zip(sources, found, strict=True):
            if isinstance(values, Refused) and values.status == 403:
                cause = f"you are forbidden to read {source} {self.title}"
                gaps.append(Gap(cause, _OURS.get(source, source.prefix)))
            elif isinstance(values, BaseException):
                raise values
            else:
                held |= {name: Held(text, str(source)) for name, text in values.items()}
                gaps = _overruled(gaps, values)
        held |= {name: Held(text, BY_TASK) for name, text in written.items()}
        return held, [*_overruled(gaps, written), *above]

    async def put(self, values: dict[str, str]) -> None:
        variables = [name for name in values if name.startswith(VARIABLE)]
        # Asked for first, so that a lack of rights changes nothing.
        writer = await self._writer() if variables else None
        for prefix, secret in _SECRETS.items():
            data = {
                name: base64.b64encode(text.encode()).decode()
                for name, text in values.items()
                if name.startswith(prefix)
            }
            if data:
                # This creates it if need be. It owns no keys, so it takes none away.
                empty = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": secret.name}}
                await self._kube.apply(self._url(secret), json.dumps(empty), manager=_MANAGER)
                await self._kube.merge(self._url(secret), {"data": data}, manager=_MANAGER)
        if writer:
            await _forget(writer, variables)

    async def remove(self, name: str) -> bool:
        writer = await self._writer()
        told = await writer.call("GET", "settings")
        holders = []
        for source in map(_source, told["envFrom"]):
            try:
                holders += [source] if name in await self._values(source) else []
            except Refused as error:
                if error.status != 403 or source in _OURS:
                    raise
                note(f"note: {source} may hold it too, and you are forbidden to read that")
        if foreign := [source for source in holders if source not in _OURS]:
            raise BadInput(f"{name} is in {foreign[0]}, which kubedag does not change: remove it there")
        for source in holders:
            await self._kube.merge(self._url(source), {"data": {name: None}}, manager=_MANAGER)
        await _forget(writer, [name])
        return bool(holders) or name in told["written"]

    async def _values(self, source: _Source) -> dict[str, str]:
        data = (await self._kube.find(self._url(source)) or {}).get("data", {})
        return {
            name: base64.b64decode(text).decode(errors="replace") if source.kind == "secret" else text
            for key, text in data.items()
            if (name := source.prefix + key).startswith((CONNECTION, VARIABLE))
        }

    def _url(self, source: _Source) -> str:
        return path(f"{source.kind}s", self._kube.namespace, source.name)

    async def _writer(self) -> Gate:
        return await Gate.for_writing(self._kube, self._kube.namespace)


def _overruled(gaps: list[Gap], names: Iterable[str]) -> list[Gap]:
    later = frozenset(names)
    return [gap._replace(overruled=gap.overruled | later) for gap in gaps]


def _source(env_from: Body) -> _Source:
    kind, field = ("secret", "secretRef") if "secretRef" in env_from else ("configmap", "configMapRef")
    return _Source(kind, env_from[field]["name"], env_from.get("prefix", ""))


async def _forget(writer: Gate, names: Iterable[str]) -> None:
    await writer.call("PUT", "settings", json.dumps({"forget": list(names)}).encode())
