"""Reads a command's words: which programs they start, and which of them those take as a script or as SQL."""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from kubedag.templating.marks import unmark

KEYWORDS: Final = frozenset({"if", "then", "elif", "else", "while", "until", "do", "time", "!", "{"})
_BEFORE_PROGRAM: Final = re.compile(r"\w+=.*|-.*|\d+\w?|sudo|env|exec|command|builtin|nohup|timeout|sshpass", re.DOTALL)
SHELLS: Final = frozenset({"sh", "bash", "dash", "ash", "ksh", "zsh", "su", "runuser"})
_ENGINES: Final = frozenset({"docker", "docker-compose", "podman", "nerdctl", "kubectl", "oc"})


def scripts_in(words: Sequence[str]) -> Iterator[str]:
    """What follows the `-c` of a shell or of `flock`."""
    names = [unmark(word) for word in words]
    for at, name in enumerate(names):
        program = name.rpartition("/")[2]
        if program in SHELLS:
            flag = next((n for n in range(at, len(names)) if re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", names[n])), None)
            yield from words[flag + 1 : _first_operand(names, flag) + 1] if flag else ()
        elif program == "flock":
            start = _after_lock(names, at + 1)
            if names[start : start + 1] in (["-c"], ["--command"]):
                yield from words[start + 1 : start + 2]


def statements_in(client: str, rest: Sequence[str]) -> Iterator[str]:
    """The option may come last in a group, as in `-tAc`, and its value may be joined to it."""
    option = r"--command=?|--execute=?|" + ("-[aAbeEHnqStwxXz01]*c" if client == "psql" else "-[ABEfHnNqrstvX]*e")
    for before, word in zip(["", *rest], rest, strict=False):
        if re.fullmatch(option, unmark(before)) or (client == "sqlite3" and before):
            yield word
        elif found := re.match(option, unmark(word)):
            yield word[found.end() :]


def _after_lock(names: Sequence[str], at: int) -> int:
    """The place of the word after the options and the file of `flock`, which begin here."""
    while at < len(names) and names[at].startswith("-"):
        at += 2 if re.fullmatch(r"-[a-z]*[wE]|--(wait|timeout|conflict-exit-code)", names[at]) else 1
    return at + 1


def _first_operand(names: Sequence[str], start: int) -> int:
    """The place of the first word after `start` that is neither a shell's option nor an option's value."""
    for at in range(start + 1, len(names)):
        if not names[at].startswith(("-", "+")) and not re.fullmatch(r"[-+][a-zA-Z]*[oO][a-zA-Z]*", names[at - 1]):
            return at
    return len(names)


def program_of(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    names = [unmark(word) for word in words]
    for at, word in enumerate(names):
        is_user = at > 1 and names[at - 1] in ("-u", "--user") and "sudo" in names[:at]
        if word not in KEYWORDS and not _BEFORE_PROGRAM.fullmatch(word) and not is_user:
            return word.rpartition("/")[2], words[at + 1 :]
    return "", ()


def programs_of(words: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """The program and those that it may start, each with its arguments."""
    program, rest = program_of(words)
    yield program, rest
    names = [unmark(word) for word in rest]
    if program == "flock":
        yield from programs_of(rest[_after_lock(names, 0) :])
    elif program in _ENGINES and "exec" in names:
        # Which options take a value is not known. So any operand may be the program, except for the first.
        operands = [at for at in range(names.index("exec") + 1, len(names)) if not names[at].startswith("-")]
        for at in operands[1:]:
            yield names[at].rpartition("/")[2], rest[at + 1 :]


def runs_its_input(shell: str, rest: Sequence[str]) -> bool:
    names = [shell, *map(unmark, rest)]
    operand = _first_operand(names, 0)
    if shell in ("su", "runuser"):  # Their operand is a user.
        return "-c" not in names
    return operand == len(names) or any(re.fullmatch(r"-[a-zA-Z]*s[a-zA-Z]*", name) for name in names[:operand])
