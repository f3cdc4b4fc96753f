"""What runners call. A runner reads the values of its own run only, and writes only its own attempt."""

import json
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Final

from aiohttp import web

from kubedag.version import __version__
from kubedag.wire import PROTOCOL, UI_URL, AssetEvent, InstanceState, PastRun, Result, Sighting, TriggerReply, ValuePage
from kubedag_controller.engine.instance import Instance
from kubedag_controller.runs.cache import Cache, objects_of
from kubedag_controller.runs.conductor import Conductor
from kubedag_controller.runs.live import Worker
from kubedag_controller.runs.neighbours import Neighbours
from kubedag_controller.runs.reader import is_object_name
from kubedag_controller.runs.variables import Variables
from kubedag_controller.server import messages
from kubedag_controller.server.blocks import BlockCache
from kubedag_controller.server.bundle_api import bundle_key, has_bundle
from kubedag_controller.server.variable_api import read_variables, write_variable

Identify = Callable[[str], Awaitable[Worker | None]]
"""From a token to its worker. None means a genuine one that is no longer wanted; a bad token raises a 401."""

_PAGE_BYTES: Final = 2**20


class RunnerApi:
    def __init__(
        self,
        conductor: Conductor,
        identify: Identify,
        neighbours: Neighbours,
        cache: Cache,
        variables: Variables,
        ui_url: str = UI_URL,
    ) -> None:
        self._ui_url = ui_url.rstrip("/")
        self._neighbours = neighbours
        self._cache = cache
        self._conductor = conductor
        self._identify = identify
        self._blocks = BlockCache(conductor.store)
        self._calls: dict[str, Callable[[Worker, Any], Awaitable[Any]]] = {
            "exchange": self._exchange,
            "values": self._values,
            "states": self._states,
            "read": self._read,
            "sign": self._sign,
            "look": self._look,
            "previous": self._previous,
            "events": self._events,
            "trigger": self._trigger,
            "recall": self._recall,
            "bundle": self._bundle,
            "variables": partial(read_variables, variables, conductor.store),
            "write-variable": partial(write_variable, variables, conductor.store),
        }

    async def handle(self, request: web.Request) -> web.StreamResponse:
        """Serves POST /runner/{protocol}/{call}."""
        worker = await self._identify(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if worker is None:
            raise web.HTTPGone(text="this worker is no longer needed")
        if request.match_info["protocol"] != f"v{PROTOCOL}":
            raise web.HTTPBadRequest(
                text=f"the image's kubedag does not match the controller's, which is {__version__}"
            )
        if (call := self._calls.get(request.match_info["call"])) is None:
            raise web.HTTPNotFound
        reply = await call(worker, await messages.body_of(request))
        return web.Response(body=reply) if isinstance(reply, bytes) else web.json_response(reply)

    async def _exchange(self, worker: Worker, body: Any) -> Any:
        message = messages.Exchange.model_validate(body)
        report = None
        if message.attempt is not None and message.result is not None:
            result: Result = body["result"]
            if worker.attempt and worker.attempt.id == message.attempt:
                for stored in objects_of(result):
                    _require_own(worker, stored["object"], "xcom/")
                if "launch" in result:
                    _require_own(worker, result["launch"]["object"])
                node = _instance(worker).node
                if node.spec.cache and result["outcome"] == "success" and "cache_key" in result:
                    await self._cache.keep(worker.live.run, node, result, time.time())
            report = message.attempt, result
            if worker.slot is None:
                # Status 200 would say that the result is stored, and this attempt may have been given up.
                await self._conductor.exchange(worker, report, leaving=True)
                raise web.HTTPGone(text="this worker is no longer needed")
        assignment = await self._conductor.exchange(worker, report, leaving=message.leaving)
        if not (assignment and message.need_run):
            return {"assignment": assignment}
        run = worker.live.run
        link = f"{self._ui_url}/#/{run.header.namespace}/runs/{run.header.name}"
        return {"assignment": assignment, "run": run.info | {"link": link}}

    async def _values(self, worker: Worker, body: Any) -> ValuePage:
        query = messages.Values.model_validate(body)
        engine = worker.live.engine
        if (node := engine.graph.nodes.get(query.task)) is None:
            return {"total": 0, "values": []}
        holders = engine.table.holders(node, tuple(query.index), query.key)
        page: ValuePage = {"total": len(holders), "values": []}
        room, offset = _PAGE_BYTES, query.offset
        if query.item and (place := engine.table.place(node, tuple(query.index), query.key, *query.item)):
            page["place"], offset = place, place["holder"]
        for instance in holders[offset : offset + query.limit]:
            stored = instance.xcom[query.key]
            page["values"].append((list(instance.index), stored))
            if (room := room - len(stored.get("text", "")) - 64) <= 0:
                break
        await worker.live.results_durable(node)
        return page

    async def _states(self, worker: Worker, body: Any) -> list[InstanceState]:
        task = messages.States.model_validate(body).task
        engine = worker.live.engine
        states = [
            _state_of(each)
            for node in engine.graph.ordered
            if task in (None, node.id)
            for each in engine.table.under(node, ())
        ]
        await worker.live.journal.commit()
        return states

    async def _read(self, worker: Worker, body: Any) -> bytes:
        read = messages.Read.model_validate(body)
        return await self._blocks.read(_key(worker, read.object), read.offset, read.size)

    async def _sign(self, worker: Worker, body: Any) -> dict[str, str]:
        sign = messages.Sign.model_validate(body)
        if sign.method == "PUT":
            _require_own(worker, sign.object)
            # A URL outlives its attempt. With the digest in the name, all that it can ever write is the same value.
            if not sign.md5 or ("/xcom/" in sign.object and not sign.object.endswith(f".{sign.md5}")):
                raise web.HTTPBadRequest(text="an upload needs its md5, and a value's name must end in that")
        return {"url": await self._conductor.store.url(sign.method, _key(worker, sign.object), sign.md5)}

    async def _look(self, worker: Worker, body: Any) -> Sighting:
        messages.Runs.model_validate(body)
        return await self._neighbours.look(worker.live.run, body)

    async def _previous(self, worker: Worker, body: Any) -> PastRun | None:
        successful = messages.Previous.model_validate(body).successful
        return await self._neighbours.previous(worker.live.run, successful=successful)

    async def _events(self, worker: Worker, body: Any) -> list[AssetEvent]:
        return await self._neighbours.events(worker.live.run, messages.Events.model_validate(body).asset)

    async def _trigger(self, worker: Worker, body: Any) -> TriggerReply:
        messages.Trigger.model_validate(body)
        run, instance = worker.live.run, _instance(worker)
        origin = json.dumps([run.header.lasting_id, *instance.key, instance.tries])
        return await self._neighbours.trigger(run, origin, body)

    async def _recall(self, worker: Worker, body: Any) -> Result | None:
        key, instance = messages.Recall.model_validate(body).key, _instance(worker)
        # Whoever clears an instance wants it to run.
        if instance.cleared or worker.folder is None:
            return None
        return await self._cache.recall(worker.live.run, instance.node, key, worker.folder, time.time())

    async def _bundle(self, worker: Worker, body: Any) -> dict[str, str]:
        run, store = worker.live.run, self._conductor.store
        if not (digest := run.info["spec"].get("code", {}).get("bundle")):
            raise web.HTTPNotFound(text="this run's DAG has no code bundle")
        if not await has_bundle(store, run.header.namespace, digest):
            raise web.HTTPNotFound(
                text=f"the code bundle {digest} was not uploaded to namespace {run.header.namespace}: "
                "`kubedag deploy` does that, and `kubectl apply` does not"
            )
        return {"url": await store.url("GET", bundle_key(run.header.namespace, digest))}


def _instance(worker: Worker) -> Instance:
    if worker.attempt is None or worker.slot is None or worker.slot.instance is None:
        raise web.HTTPGone(text="this worker has no attempt")
    return worker.slot.instance


def _state_of(instance: Instance) -> InstanceState:
    state = InstanceState(
        task=instance.node.id, index=list(instance.index), state=instance.state.value, tries=instance.tries
    )
    if instance.attempts:
        state["started"] = instance.attempts[-1].started
        if (ended := instance.attempts[-1].ended) is not None:
            state["ended"] = ended
    return state


def _key(worker: Worker, name: str) -> str:
    if not is_object_name(name):
        raise web.HTTPForbidden(text=f"{name!a} is not a value or log of this run")
    return worker.live.run.folder + name


def _require_own(worker: Worker, name: str, folder: str = "") -> None:
    if worker.folder is None or not name.startswith(worker.folder + folder) or not is_object_name(name):
        raise web.HTTPForbidden(text=f"{name!a} does not belong to this attempt")
