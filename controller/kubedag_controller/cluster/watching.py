"""kopf as the frame for login and watches. Its handlers only pass events on, and store nothing on objects."""

import logging
from collections.abc import Callable, Iterator
from typing import Any

import kopf

from kubedag_controller.backoff import pauses
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body
from kubedag_controller.resources.base import GROUP, VERSION

Observer = Callable[[Body, bool], None]
"""Takes an object, and whether it was deleted."""


class _NoDiffBase(kopf.AnnotationsDiffBaseStorage):
    """Half the cost of an event is a copy made for diffs, which event handlers never see."""

    def build(self, **_: Any) -> Any:
        return {}


async def watch(namespaces: list[str], observers: dict[str, Observer], *, on_stop: Callable[[], None]) -> None:
    """Runs until a watch fails for good. kopf takes over SIGTERM, and calls `on_stop` for it."""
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
    logging.getLogger("kopf").setLevel(logging.WARNING)

    kopf.on.login(registry=registry)(kopf.login_with_service_account)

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


class _Forever:
    def __iter__(self) -> Iterator[float]:
        return pauses()
