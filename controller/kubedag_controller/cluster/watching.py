"""kopf as the frame for login and watches. Its handlers only pass events on, and store nothing on objects."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import Any, Final

import kopf
from kopf._cogs.clients import errors, watching

from kubedag_controller.backoff import pauses, persist
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body, Kube, Unreachable
from kubedag_controller.resources.base import API_VERSION, GROUP, VERSION

logger = logging.getLogger(__name__)

_RELIST_PAUSE: Final = 1
_list_and_watch: Final = watching.continuous_watch

Observer = Callable[[Body, bool], None]
"""Takes an object, and whether it was deleted."""


class _NoDiffBase(kopf.AnnotationsDiffBaseStorage):
    """Half the cost of an event is a copy made for diffs, which event handlers never see."""

    def build(self, **_: Any) -> Any:
        return {}


async def await_kinds(kube: Kube, plurals: Iterable[str]) -> None:
    """kopf looks the kinds up once, and would never watch one whose CRD came later."""

    async def check() -> None:
        served = await kube.find(f"/apis/{API_VERSION}") or {"resources": []}
        if missing := set(plurals) - {"pods", *(each["name"] for each in served["resources"])}:
            raise Unreachable(f"the cluster has no CRD for {', '.join(sorted(missing))} of {API_VERSION}")

    await persist(check, on=Unreachable)


async def watch(
    kube: Kube, namespaces: list[str], observers: dict[str, Observer], *, on_stop: Callable[[], None]
) -> None:
    """Runs until the process stops. kopf takes over SIGTERM, and calls `on_stop` for it."""
    registry = kopf.OperatorRegistry()
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    # Scanning would need the right to watch namespaces and CRDs across the cluster.
    settings.scanning.disabled = True
    # kopf strips its finalizer from what it watches, so the default name would strip other operators'.
    settings.persistence.finalizer = f"{GROUP}/never-set"
    settings.persistence.diffbase_storage = _NoDiffBase()
    settings.watching.label_selectors["", "v1", "pods"] = labels.RUN_UID
    # An outage of the API server is waited out, however long.
    settings.networking.error_backoffs = _Forever()
    watching.continuous_watch = _until_an_error
    logging.getLogger("kopf").setLevel(logging.WARNING)

    delays = pauses()

    @kopf.on.login(registry=registry)
    async def log_in(**_: Any) -> kopf.AiohttpSession:
        # kopf's own login gives up for good on a token that was refused once, as by an API server that is starting.
        await asyncio.sleep(next(delays))
        server, session = await kube.session()
        return kopf.AiohttpSession(server=server, aiohttp_session=session)

    @kopf.on.cleanup(registry=registry)
    async def stop(**_: Any) -> None:
        on_stop()

    def handle(group: str, version: str, plural: str, observer: Observer) -> None:
        @kopf.on.event(group, version, plural, id=plural, registry=registry)
        async def on_event(*, event: kopf.RawEvent, **_: Any) -> None:
            observer(dict(event["object"]), event["type"] == "DELETED")

    for plural, observer in observers.items():
        handle(*(("", "v1") if plural == "pods" else (GROUP, VERSION)), plural, observer)
    await kopf.operator(
        registry=registry, settings=settings, standalone=True, namespaces=namespaces, clusterwide=not namespaces
    )


async def _until_an_error(**arguments: Any) -> AsyncIterator[Any]:
    """kopf lists again when this ends. Its own ends the process on any error but 410, and has no setting for that."""
    try:
        async for event in _list_and_watch(**arguments):
            yield event
    except (watching.WatchingError, errors.APIError) as error:
        logger.warning("the watch of %s has failed: %s; starting it again", arguments["resource"].plural, error)
        await asyncio.sleep(_RELIST_PAUSE)


class _Forever:
    def __iter__(self) -> Iterator[float]:
        return pauses()
