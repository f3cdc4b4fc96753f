"""Waiting for the controller's answer to a change, and telling the user while there is none."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

from kubedag_cli.cluster import actions
from kubedag_cli.cluster.gate import PATIENCE
from kubedag_cli.errors import Trouble
from kubedag_cli.runs.following import UNNOTICED_AFTER
from kubedag_cli.terminal import note
from kubedag_controller.cluster.api import Body, Kube
from kubedag_controller.resources.action import ActionStatus


async def act(kube: Kube, kind: str, fields: dict[str, Any], *, to_end: bool = True) -> tuple[Body, ActionStatus]:
    action = await actions.create_action(kube, kube.namespace, kind, fields)
    statuses, said = actions.action_statuses(kube, action), None
    try:
        async with answered_in_time(f"the action stands until `{withdrawal(action)}`"):
            status = await anext(statuses, None)
        while to_end and status and status.phase == "Running":
            if status.message and status.message != said:
                note(said := status.message)
            status = await anext(statuses, None)
    except asyncio.CancelledError:
        note(f"\nThe action stands until `{withdrawal(action)}`.")
        raise
    if status is None:
        raise Trouble(f"the action {action['metadata']['name']} was deleted")
    return action, status


@contextlib.asynccontextmanager
async def answered_in_time(standing: str) -> AsyncIterator[None]:
    hint = "no controller has answered yet: is kubedag running, and watching this namespace?"
    unnoticed = asyncio.get_running_loop().call_later(UNNOTICED_AFTER, note, hint)
    try:
        async with asyncio.timeout(PATIENCE):
            yield
    except TimeoutError:
        raise Trouble(f"no controller answered in {PATIENCE} s. One may yet do so: {standing}") from None
    finally:
        unnoticed.cancel()


def withdrawal(action: Body) -> str:
    return f"kubectl delete dagaction {action['metadata']['name']} -n {action['metadata']['namespace']}"
