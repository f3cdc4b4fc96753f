"""Whether the kernel has killed a process of this container for memory. If the runner lives, Kubernetes never says."""

import contextlib
import os
from pathlib import Path
from typing import Final

_CGROUP: Final = Path(os.environ.get("KUBEDAG_CGROUP", "/sys/fs/cgroup"))
# Of cgroup v2 and v1.
_EVENTS: Final = _CGROUP / "memory.events", _CGROUP / "memory/memory.oom_control"
_LIMITS: Final = _CGROUP / "memory.max", _CGROUP / "memory/memory.limit_in_bytes"
_UNLIMITED: Final = 2**62


def kills() -> int:
    words = _read(_EVENTS).split()
    return int(words[words.index(b"oom_kill") + 1]) if b"oom_kill" in words else 0


def limit() -> str | None:
    text = _read(_LIMITS).strip()
    if not text.isdigit() or (size := int(text)) >= _UNLIMITED:
        return None
    return f"{size / 2**20:.0f}Mi" if size % 2**30 else f"{size // 2**30}Gi"


def _read(paths: tuple[Path, ...]) -> bytes:
    for path in paths:
        with contextlib.suppress(OSError):
            return path.read_bytes()
    return b""
