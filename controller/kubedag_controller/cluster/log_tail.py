"""What a runner had printed but not yet stored when it was killed. Its node still has that.

A node rotates a container's output and changes its line ends, so the place to go on from is found by content.
"""

import asyncio
import re
from functools import partial
from typing import Final

from kubedag.wire import LOG_HEADING
from kubedag_controller.backoff import persist
from kubedag_controller.cluster.api import Kube, Refused, Unreachable
from kubedag_controller.cluster.pod_manifest import CONTAINER
from kubedag_controller.runs.run import log_chunk
from kubedag_controller.store import Store, Unavailable
from kubedag_controller.store.journal import Term

GAP: Final = b"\nkubedag: a part of this log may be missing here\n"

_CHUNK_BYTES: Final = 2**20
# More than a runner holds back.
_OUTPUT_BYTES: Final = 16 * 2**20
_OUTPUT_LINES: Final = 500_000
_COMPARED_CHUNKS: Final = 64
_TRIES: Final = 3
_LINE_END: Final = re.compile(rb"(?<!\r)\r++(?=\n|\Z)")


async def output_of(kube: Kube, pod_url: str) -> bytes | None:
    """The end of what the task's container has printed, if that can still be had."""
    query = {"container": CONTAINER, "tailLines": _OUTPUT_LINES}
    for pause in range(_TRIES):
        await asyncio.sleep(pause)
        output = bytearray()
        try:
            async with kube.open("GET", f"{pod_url}/log", query=query, unqueued=True) as reply:
                async for data in reply.content.iter_any():
                    output += data
                    del output[:-_OUTPUT_BYTES]
        except Unreachable:
            continue
        except Refused:
            break
        # The kubelet says this with status 200.
        return None if output.startswith(b"unable to retrieve container logs") else bytes(output)
    return None


async def store_tail(store: Store, term: Term, output: bytes, *, run: str, attempt: str) -> int:
    """Adds to an attempt's log what it lacks of the output, and gives its number of chunks. A repeat adds nothing."""
    folder = f"{run}{attempt}log/"
    keys = await persist(partial(store.keys, folder), on=Unavailable)
    numbers = sorted(int(name) for key in keys if (name := key.removeprefix(folder)).isdecimal())
    count = numbers[-1] + 1 if numbers else 0
    stored, unread = b"", [key for key in keys if key.removeprefix(folder).isdecimal()]
    while unread and len(stored) < _CHUNK_BYTES and len(numbers) - len(unread) < _COMPARED_CHUNKS:
        stored = await persist(partial(store.get, unread.pop(), 0, 4 * _CHUNK_BYTES), on=Unavailable) + stored
    tail = unstored(output, stored, attempt=attempt, is_whole=not unread)
    for start in range(0, len(tail), _CHUNK_BYTES):
        await term.confirm()
        chunk = tail[start : start + _CHUNK_BYTES]
        await persist(partial(store.put, run + log_chunk(attempt, count), chunk), on=Unavailable)
        count += 1
    return count


def unstored(output: bytes, stored: bytes, *, attempt: str, is_whole: bool) -> bytes:
    """What follows `stored` in the output. Unless `is_whole`, that is only the end of what is stored."""
    _, heading, own = output.partition(LOG_HEADING + attempt.encode() + b"\n")
    if not heading and LOG_HEADING in output:
        return b""  # All of it is from earlier attempts in this Pod.
    output, stored = _LINE_END.sub(b"", own if heading else output), _LINE_END.sub(b"", stored)
    if is_whole and (at := output.find(stored)) >= 0:
        return output[at + len(stored) :]
    for end in (stored[-size:] for size in (len(stored), 2**16, 2**12, 2**8)):
        if (at := output.rfind(end)) >= 0:
            return output[at + len(end) :]
    # The output was rotated, so it begins within the last of what is stored, or after that.
    overlap = next((size for size in range(2**8, 0, -1) if output.startswith(stored[-size:])), 0)
    return output[overlap:] if overlap else GAP + output
