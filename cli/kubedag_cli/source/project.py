"""Which project a path belongs to, so that `deploy --prune` knows its own DAGs from those of others."""

import re
import socket
import subprocess
from pathlib import Path, PurePosixPath


def default_project(path: Path) -> str:
    """The same for every clone of a repository. Anywhere else it is safe, but holds only for this machine."""
    path = path.resolve()
    folder = path if path.is_dir() else path.parent
    top, remote = _git(folder, "rev-parse", "--show-toplevel"), _git(folder, "config", "remote.origin.url")
    if top and (repository := _repository(remote)):
        return str(PurePosixPath(repository, path.relative_to(Path(top).resolve())))
    return f"{socket.gethostname()}:{path}"


def is_within(project: str, other: str) -> bool:
    """Whether a default project is a file or folder inside another."""
    return project.startswith(f"{other}/")


def _repository(url: str) -> str | None:
    """`host/owner/name`, whether the URL is for HTTPS or SSH, and without its credentials."""
    found = re.fullmatch(r"\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d+)?/(.+)", url)
    found = found or re.fullmatch(r"(?:[^/]*@)?([^/:]+):(?!//)(.+)", url)
    return f"{found[1].lower()}/{found[2].strip('/').removesuffix('.git')}" if found else None


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True, check=False)
    except FileNotFoundError:
        return ""
    return done.stdout.strip()
