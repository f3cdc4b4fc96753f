"""Keeps text from outside the DAG from being read as code on its way into a container."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Final

from kubedag.containers.manifests import Manifest
from kubedag.templating.guard import Guard, judge
from kubedag.templating.marks import MARK, Active, mark, unmark
from kubedag.templating.shell import check_arguments

_DOLLAR: Final = mark("$")
# The author's own dollars count too where they would join with what follows.
_TO_DOUBLE: Final = re.compile(rf"(?P<outside>{_DOLLAR}|\$(?=\$*[{_DOLLAR}{mark('(')}]))|\$")


def guard_container(container: Manifest, guard: Guard, *, has_plain_env: bool) -> None:
    """Judges its command as the kubelet will expand it, and stops the kubelet from expanding text from outside."""
    variables: dict[str, str] = {}
    for each in container.get("env", ()):
        if isinstance(value := each.get("value"), str):
            value = value.replace("$$", "$") if has_plain_env else value
            marked = guard.most_marked(value)
            variables[each["name"]] = marked if has_plain_env else _expanded(marked, variables)
            if not has_plain_env:
                each["value"] = _unexpandable(value, marked)
    words = []
    for name in filter(container.get, ("command", "args")):
        pairs = [(str(word), guard.most_marked(str(word))) for word in container[name]]
        words += [_expanded(marked, variables) for _, marked in pairs]
        container[name] = [_unexpandable(*pair) for pair in pairs]
    check_command(words)


def check_command(words: Sequence[str]) -> None:
    # With no program named, `-c` is most likely for a shell that is the image's entrypoint.
    shell = ["sh"] if words and words[0].startswith("-") else []
    judge("the container's command", partial(check_arguments, [*shell, *words]))


def marked_words(command: Any, split: Callable[[Any], list[str]], guard: Guard) -> list[str]:
    """For a command that may be one text. Text from outside must have no say in how that is split."""
    if not isinstance(command, str):
        return [guard.most_marked(word) for word in split(command)]
    marked = guard.most_marked(command)

    def check() -> None:
        try:
            is_same = [unmark(word) for word in split(marked)] == split(command)
        except (ValueError, SyntaxError):
            is_same = False
        if not is_same and (found := MARK.findall(marked)):
            culprit = next((each for each in found if unmark(each) in "'\"\\ \t\n"), found[0])
            raise Active(culprit, "unquoted", "arguments")

    judge("the container's command", check)
    return split(marked)


def check_env_file(text: str, read: Callable[[str], dict[str, str]], guard: Guard) -> None:
    """Text from outside must begin neither another variable nor a comment."""
    marked = guard.most_marked(text)

    def check() -> None:
        if mark("\n") in marked:
            raise Active("\n", "between variables", "variables")
        if mark("#") in marked and list(map(unmark, read(marked).values())) != list(read(text).values()):
            raise Active("#", "at the start of a comment", "variables")

    judge("env_file", check)


def _expanded(marked: str, variables: dict[str, str]) -> str:
    return re.sub(r"\$\$|\$\(([^)]*)\)", lambda at: "$" if at[1] is None else variables.get(at[1], at[0]), marked)


def _unexpandable(text: str, marked: str) -> str:
    dollars = ("$$" if found["outside"] else "$" for found in _TO_DOUBLE.finditer(marked))
    return re.sub(r"\$", lambda _: next(dollars), text)
