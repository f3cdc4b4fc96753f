"""The reference of the `kubedag` command, from what its --help says."""

import re
from collections.abc import Iterator
from typing import Any

import typer

from generate.markdown import link, prose, table

INTRODUCTION = """\
`kubedag VERB --help` gives the same text. [The command](../cli.md) explains names, output, exit statuses and the larger
verbs."""


def page(app: typer.Typer) -> Iterator[str]:
    root: Any = typer.main.get_command(app)
    context = typer.Context(root)
    verbs = dict(_verbs(root, ""))

    def rows(parameters: list[Any]) -> list[tuple[str, str]]:
        found = []
        for parameter in parameters:
            form, meaning = parameter.get_help_record(context)
            repeats = " It may be repeated." * parameter.multiple
            found.append(
                (f"`{_word(parameter, context) if _is_argument(parameter) else form}`", _sentences(meaning) + repeats)
            )
        return found

    yield from ("# Command reference", INTRODUCTION)
    summaries = [
        (link(name, f"`{name}`"), prose(verb.help.partition(". ")[0].rstrip("."))) for name, verb in verbs.items()
    ]
    yield table(("Verb", "Does"), summaries)
    yield "## Before the verb"
    yield "The flags that choose a cluster may also follow a verb that shows `[CLUSTER]`."
    yield table(("Flag", "Meaning"), rows(root.params))
    common = {parameter.name for parameter in root.params}
    for name, verb in verbs.items():
        own = [parameter for parameter in verb.params if parameter.name not in common]
        words = [_word(parameter, context) for parameter in own if _is_argument(parameter)]
        words += ["[FLAGS]"] * (len(own) > len(words)) + ["[CLUSTER]"] * (len(own) < len(verb.params))
        yield from (f"## {name}", f"`kubedag {' '.join([name, *words])}`", prose(verb.help))
        if own:
            yield table(("Argument or flag", "Meaning"), rows(own))


def _verbs(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, verb in group.commands.items():
        if hasattr(verb, "commands"):
            yield from _verbs(verb, f"{prefix}{name} ")
        elif not verb.hidden:
            yield prefix + name, verb


def _is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")


def _word(argument: Any, context: typer.Context) -> str:
    form, _ = argument.get_help_record(context)
    word = choices[1] if (choices := re.search(r"<(.*\|.*)>", form)) else argument.name.upper()
    return word if argument.required else f"[{word}]"


def _sentences(meaning: str) -> str:
    """Typer ends a help text with notes such as [default: 4; x>=1]."""
    text, _, notes = meaning.partition("  [")
    words = [note.replace("x>=", "at least ") for note in notes[:-1].split("; ") if note]
    return prose(" ".join([text, *(f"{note[0].upper()}{note[1:]}." for note in words)]))
