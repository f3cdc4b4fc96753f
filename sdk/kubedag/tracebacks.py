"""Errors as their authors want to read them: from their own code down, without kubedag's frames."""

import os
import re
import sysconfig
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kubedag.masking import redact

_OWN = (f"{Path(__file__).parent}/", "<frozen importlib")
_STAND_INS = ("DAG", "TaskNode", "InstanceList", "InstanceRecord", "BaseXCom")
_LINE_LIMIT = 1000
_TRACEBACK_LIMIT = 16_000


def summarize(error: BaseException) -> str:
    """One line: the type, and the start of the message."""
    try:
        message = " ".join(redact(str(error)).split())
    except Exception:
        message = "(its __str__ failed)"
    if isinstance(error, AttributeError) and (advice := _advice(error)):
        message += f". Airflow's {error.name} is not provided: {advice}"
    line = f"{type(error).__name__}: {message}" if message else type(error).__name__
    return line if len(line) <= _LINE_LIMIT else line[: _LINE_LIMIT - 3] + "..."


def _advice(error: AttributeError) -> str | None:
    """Added here, not raised by stand-in methods, so that `hasattr` stays truthful for code that probes."""
    from kubedag.airflow_compat.absent import explain_member

    kind = error.obj if isinstance(error.obj, type) else type(error.obj)
    is_ours = any(each.__name__ in _STAND_INS and each.__module__.startswith("kubedag.") for each in kind.__mro__)
    return explain_member(error.name) if is_ours and error.name else None


def format_traceback(error: BaseException) -> str:
    whole = traceback.TracebackException.from_exception(error)
    pending = [whole]
    for part in pending:
        frames = [frame for frame in part.stack if not frame.filename.startswith(_OWN)]
        first = next((at for at, frame in enumerate(frames) if not _is_plumbing(frame.filename)), len(frames))
        part.stack[:] = frames[first:]
        pending += filter(None, (part.__cause__, part.__context__, *(part.exceptions or ())))
    text: str = redact("".join(whole.format()))
    half = _TRACEBACK_LIMIT // 2
    return text if len(text) <= _TRACEBACK_LIMIT else f"{text[:half]}\n[...]\n{text[-half:]}"


def origin_of(text: str, code: Mapping[str, Any]) -> str | None:
    """The last frame of a traceback that is in the files of a spec's `code`, as FILE:LINE."""
    if "folder" not in code:
        return None
    root = Path(code["folder"]).resolve()
    for name, line in reversed(re.findall(r'^[ |]*File "(/[^"\n\0]{1,1000})", line (\d{1,9})', text, re.MULTILINE)):
        if "/site-packages/" not in name and (file := Path(os.path.realpath(name))).is_relative_to(root):
            return f"{file.relative_to(root)}:{line}"
    return None


def _is_plumbing(file: str) -> bool:
    """Whether it is of the libraries through which kubedag reaches the user's code, such as asyncio."""
    if "/site-packages/" in file:
        return "/site-packages/jinja2/" in file
    return file.startswith((sysconfig.get_path("stdlib"), "<frozen "))
