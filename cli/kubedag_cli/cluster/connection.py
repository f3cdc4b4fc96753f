"""A connection through the user's kube context, whose failures say what to do about them."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator

from kubedag.version import __version__
from kubedag_cli.errors import BadInput, Forbidden, Trouble
from kubedag_cli.target import Target
from kubedag_controller.cluster.api import Body, Kube, Refused, Unreachable, path
from kubedag_controller.cluster.kubeconfig import NotConfigured
from kubedag_controller.resources.base import is_name
from kubedag_controller.resources.problems import Invalid


@contextlib.asynccontextmanager
async def connected(target: Target) -> AsyncIterator[Kube]:
    """Its `namespace` is the one to work in."""
    if target.namespace and not is_name(target.namespace):
        raise BadInput(f"{target.namespace!r} cannot be a namespace: those hold lower-case letters, digits and dashes")
    try:
        kube = await Kube.from_kubeconfig(target.context, target.kubeconfig)
    except NotConfigured as error:
        raise BadInput(str(error)) from None
    kube.namespace = target.namespace or kube.namespace
    try:
        yield kube
    except Refused as error:
        raise explained(error) from None
    except (Unreachable, NotConfigured) as error:
        raise _outdated(error) or Trouble(str(error)) from None
    except Invalid as error:
        raise BadInput("\n".join(error.problems)) from None
    finally:
        await kube.close()


def explained(error: Refused) -> BadInput | Trouble:
    if error.status == 401:
        return Trouble("the cluster does not accept the credentials of this kube context: log in again")
    if error.status == 403:
        return Forbidden(f"{error}. The chart's viewer and editor ClusterRoles grant what kubedag needs")
    if is_not_installed(error):
        return BadInput("kubedag is not installed on this cluster, or its CRDs are older than this command")
    kind = BadInput if error.status in (400, 404, 409, 413, 422) else Trouble
    return _outdated(error) or kind(str(error))


def _outdated(error: Exception) -> BadInput | None:
    """What is sent has passed this command's own checks. A server-side apply refuses it with status 500."""
    if found := re.search(r'unknown field "spec[^"]*\.(\w+)"|\.spec\S*\.(\w+): field not declared', str(error)):
        return BadInput(
            f"the cluster's CRDs lack the field {found[1] or found[2]!r}, so its kubedag has another version than "
            f"this command ({__version__}): upgrade the chart, or install the matching command"
        )
    return None


def is_not_installed(error: Refused) -> bool:
    return error.status == 404 and (not error.reason or "could not find the requested resource" in str(error))


async def versions(kube: Kube, plural: str, body: Body) -> AsyncIterator[Body]:
    """An object as it is now and after each change, through outages. It ends only if the object is deleted."""
    namespace, name, uid = (body["metadata"][key] for key in ("namespace", "name", "uid"))
    while True:
        try:
            if await kube.find(path(plural, namespace, name)) is None:
                return
            async for event in kube.watch(path(plural, namespace), name):
                if event["type"] == "ERROR":
                    break
                if event["type"] == "DELETED" or event["object"]["metadata"]["uid"] != uid:
                    return
                yield event["object"]
        except Unreachable:
            await asyncio.sleep(1)
