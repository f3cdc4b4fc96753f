"""Errors as their authors want to read them: from their own code down, without kubedag's frames."""

import sysconfig
import traceback
from pathlib import Path

from kubedag.masking import redact

_OWN = (f"{Path(__file__).parent}/", "<frozen importlib")
_LINE_LIMIT = 1000
_TRACEBACK_LIMIT = 16_000


def summarize(error: BaseException) -> str:
    """One line: the type, and the start of the message."""
    try:
        message = " ".join(redact(str(error)).split())
    except Exception:
        message = "(its __str__ failed)"
    line = f"{type(error).__name__}: {message}" if message else type(error).__name__
    return line if len(line) <= _LINE_LIMIT else line[: _LINE_LIMIT - 3] + "..."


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


def _is_plumbing(file: str) -> bool:
    """Whether it is of the libraries through which kubedag reaches the user's code, such as asyncio."""
    if "/site-packages/" in file:
        return "/site-packages/jinja2/" in file
    return file.startswith((sysconfig.get_path("stdlib"), "<frozen "))
