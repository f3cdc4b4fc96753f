"""Small reads of XCom objects, through a bounded cache.

Each instance of a wide map reads a few bytes of one list. Served from blocks, those cost the bucket one read in all.
"""

import asyncio
from collections import OrderedDict
from typing import Final

from kubedag_controller.store import Store

BLOCK: Final = 256 * 1024
MAX_BLOCKS: Final = 128


class BlockCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._blocks: OrderedDict[tuple[str, int], asyncio.Task[bytes]] = OrderedDict()

    async def read(self, key: str, offset: int, size: int) -> bytes:
        first, last = offset // BLOCK, (offset + size - 1) // BLOCK
        parts = []
        for number in range(first, last + 1):
            start = number * BLOCK
            parts.append((await self._block(key, number))[max(0, offset - start) : offset + size - start])
        return b"".join(parts)

    async def _block(self, key: str, number: int) -> bytes:
        name = key, number
        if name not in self._blocks:
            self._blocks[name] = asyncio.create_task(self._store.get(key, number * BLOCK, BLOCK))
            if len(self._blocks) > MAX_BLOCKS:
                self._blocks.popitem(last=False)
        self._blocks.move_to_end(name)
        try:
            return await asyncio.shield(self._blocks[name])
        except Exception:
            self._blocks.pop(name, None)
            raise
