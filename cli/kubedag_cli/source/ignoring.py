"""The rules of .gitignore and .airflowignore files."""

import functools
import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Final

from kubedag_cli.errors import BadInput
from kubedag_cli.source.layouts import repository_of
from kubedag_cli.terminal import note

_Rules = Callable[[str], bool | None]
"""For a relative path, with a slash after a folder: whether it is ignored, or None if no rule is about it."""

_SYNTAX: Final = "AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX"
_REGEXP_SIGNS: Final = re.compile(r"(?<!^)\.[*+].|^\.[*+].|^\^|\$$|\\[.dw]|[|(]|[_/-]\.[*+]$")


@functools.cache
def glob_rules(file: Path, lines: tuple[str, ...]) -> _Rules:
    """`file` is where they stand."""
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from None
    return lambda name: spec.check_file(name).include


def is_airflow_ignored(path: Path, top: Path) -> bool:
    return _is_ignored(path, top, _airflow_rules)


def is_git_ignored(path: Path, root: Path) -> bool:
    """A repository that ignores the whole project, such as one of dotfiles, has no say in it."""
    repository = repository_of(path.parent)
    ignored = _ignored_in(repository) if repository else None
    if repository and ignored is None and not _is_ignored(root, repository, _git_rules):
        root = repository  # With no Git to ask, as in many CI images, the rules above the project still count.
    if ignored is None or not ignored.isdisjoint((root, *root.parents)):
        return _is_ignored(path, root, _git_rules)
    return not ignored.isdisjoint((path, *path.parents))


def _is_ignored(path: Path, top: Path, rules_in: Callable[[Path], _Rules | None]) -> bool:
    """The nearest file that has a rule for the path decides."""
    for folder in path.parents:
        if folder.is_relative_to(top) and (rules := rules_in(folder)):
            verdict = rules(path.relative_to(folder).as_posix() + "/" * path.is_dir())
            if verdict is not None:
                return verdict
    return False


@functools.cache
def _ignored_in(repository: Path) -> frozenset[Path] | None:
    """None if Git cannot tell."""
    command = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    try:
        listed = subprocess.run(command, cwd=repository, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    return frozenset(repository / os.fsdecode(name) for name in listed.split(b"\0") if name)


@functools.cache
def _git_rules(folder: Path) -> _Rules | None:
    file = folder / ".gitignore"
    return glob_rules(file, _lines(file)) if file.is_file() else None


@functools.cache
def _airflow_rules(folder: Path) -> _Rules | None:
    """Airflow 2 reads regular expressions and Airflow 3 globs, and the file does not say which it holds."""
    if not (file := folder / ".airflowignore").is_file():
        return None
    lines = tuple(text for line in _lines(file) if (text := re.sub(r"\s*#.*", "", line).strip()))
    syntax = os.environ.get(_SYNTAX)
    if syntax not in (None, "glob", "regexp"):
        raise BadInput(f"{_SYNTAX} must be glob or regexp, not {syntax!r}")
    if syntax == "glob":
        return glob_rules(file, lines)
    try:
        patterns = [re.compile(line) for line in lines]
    except re.error as error:
        if syntax:
            raise BadInput(f"{file}: {error.pattern!r} is not a regular expression: {error}") from None
        return glob_rules(file, lines)

    def as_regexps(name: str) -> bool | None:
        return any(each.search(name) or each.search(name.rstrip("/")) for each in patterns) or None

    if syntax or any(map(_REGEXP_SIGNS.search, lines)):
        return as_regexps
    as_globs = glob_rules(file, lines)

    def as_globs_with_doubt(name: str) -> bool | None:
        if (verdict := as_globs(name)) is None and name.endswith(".py") and ".*" not in lines and as_regexps(name):
            note(
                f"warning: {file} is read as globs. Airflow 2 would also ignore {name}: for that, set {_SYNTAX}=regexp"
            )
        return verdict

    return as_globs_with_doubt


def _lines(file: Path) -> tuple[str, ...]:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise BadInput(f"{file} is not saved as UTF-8")
    return tuple(text.splitlines())
