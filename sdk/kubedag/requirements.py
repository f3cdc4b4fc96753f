"""A DAG's `requirements`: reading them, and installing them into a folder that later processes find again."""

import codecs
import fcntl
import hashlib
import importlib
import importlib.util
import os
import re
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from kubedag.exceptions import AirflowException

_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+(?=@)")
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)|([^-].*\.(?:txt|in))")
_LOCAL = re.compile(r"(?:-f|--find-links|-c|--constraint)[ =]*(.+)|(\..*|.+\.(?:whl|tar\.gz))")
_ERROR_LINES = 4


class RequirementsError(AirflowException):
    """They cannot be read or installed."""


def lines_of(given: Iterable[str], folder: Path, within: tuple[Path, ...] = ()) -> Iterator[str]:
    """One requirement or option each, with the requirements files among them spelt out."""
    for line in (line for text in given for line in re.sub(r"\\\r?\n", " ", text).splitlines()):
        line = " ".join(re.sub(r"(^|\s)#.*", "", line).split())
        if "://" not in line and (named := _INCLUDE.fullmatch(line)):
            file = (folder / (named[1] or named[2])).resolve()
            if file not in within:
                yield from lines_of([_text_of(file)], file.parent, (*within, file))
        elif line:
            yield line


def _text_of(file: Path) -> str:
    try:
        data = file.read_bytes()
        # PowerShell's `pip freeze >` writes UTF-16, which pip reads too.
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except OSError as error:
        raise RequirementsError(f"The requirements file {file} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise RequirementsError(f"The requirements file {file} is not saved as UTF-8") from None


def local_paths(lines: Iterable[str], folder: Path) -> list[Path]:
    """The wheels and folders of the project that the lines name."""
    named = (found for line in lines if "://" not in line and (found := _LOCAL.fullmatch(line)))
    return [Path(os.path.normpath(folder / (found[1] or found[2]))) for found in named]


def activate(lines: Sequence[str], folder: Path, spare: Path | None = None) -> None:
    """Puts the packages ahead of the installed ones, here and in subprocesses. Paths start at `folder`."""
    # By this name, tracebacks and the result cache know a library from the project's own code.
    target = (_cache() or spare or Path(tempfile.mkdtemp())) / _key(lines, folder) / "site-packages"
    if not target.is_dir():
        target.parent.mkdir(exist_ok=True)
        with (target.parent / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not target.is_dir():
                _install(lines, folder, target)
    if str(target) not in sys.path:
        sys.path.insert(0, str(target))
        site.addsitedir(str(target))
        importlib.invalidate_caches()
        for name, entry in (("PYTHONPATH", target), ("PATH", target / "bin")):
            os.environ[name] = os.pathsep.join(filter(None, (str(entry), os.environ.get(name))))


def _cache() -> Path | None:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111 (Path's needs a home.)
    folder = Path(os.environ.get("KUBEDAG_HOME") or Path(state, "kubedag")).absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "requirements").mkdir(exist_ok=True)
    except OSError:  # A Pod's root file system may be read-only, or its user have no home.
        return None
    return folder / "requirements" if os.access(folder / "requirements", os.W_OK) else None


def _key(lines: Sequence[str], folder: Path) -> str:
    digest = hashlib.sha256(repr([list(lines), sys.executable, sys.version, sysconfig.get_platform()]).encode())
    for path in local_paths(lines, folder):
        for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:24]


def _install(lines: Sequence[str], folder: Path, target: Path) -> None:
    print(f"kubedag: installing {_without_credentials(', '.join(lines))}", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as work:
        listing, staged = Path(work, "requirements.txt"), Path(work, "site-packages")
        listing.write_text("\n".join(lines), encoding="utf-8-sig")
        staged.mkdir()
        command = [*_installer(), "--quiet", "--target", str(staged), "--requirement", str(listing)]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode:
            output = _without_credentials((done.stdout + done.stderr).decode(errors="replace")).strip()
            print(output, file=sys.stderr, flush=True)
            ending = " ".join(output.splitlines()[-_ERROR_LINES:])
            raise RequirementsError(f"The DAG's requirements could not be installed: {ending}")
        # Only a whole installation gets the name that others look for.
        staged.rename(target)


def _installer() -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", "--no-input", "--disable-pip-version-check", "--no-user"]
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--python", sys.executable]
    raise RequirementsError(f"The DAG has requirements, and {sys.executable} has neither pip nor uv to install them")


def _without_credentials(text: str) -> str:
    settings = (value for name, value in os.environ.items() if name.startswith(("PIP_", "UV_")))
    for login in (login for value in settings for login in _CREDENTIALS.findall(value)):
        # Without a password, the user name is the token.
        secret = login.partition(":")[2] or login
        text = text.replace(secret, "***").replace(unquote(secret), "***")
    return _CREDENTIALS.sub("***", text)
