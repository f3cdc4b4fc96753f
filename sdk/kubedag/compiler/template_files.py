"""The template files that a DAG's tasks name, and those that they include."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kubedag.compiler.reading import SHELL_ENDINGS
from kubedag.compiler.written_paths import normalized
from kubedag.definitions.dag import DAG
from kubedag.definitions.nesting import contents
from kubedag.definitions.references import Collection


class Templates(NamedTuple):
    found: set[Path]
    absent: set[str]
    open_ended: bool
    """Whether the name of any is computed."""


def templates_of(dag: DAG) -> Templates:
    pending = list(_named_templates(dag))
    found: set[Path] = set()
    absent: set[str] = set()
    for name in pending:
        file = _template_file(name, dag)
        if name and not file:
            absent.add(name)
        elif name and file and file not in found:
            found.add(file)
            pending += _included_by(file.read_text(encoding="utf-8-sig", errors="replace"), dag)
    return Templates(found, absent, open_ended=None in pending)


def _template_file(name: str | None, dag: DAG) -> Path | None:
    # `os.path.isfile`, unlike `Path.is_file`, takes a script too long to be a name as simply no file.
    return next(filter(os.path.isfile, (normalized(f"{base}/{name}") for base in dag.template_folders)), None)


def _named_templates(dag: DAG) -> Iterator[str | None]:
    for task in dag.tasks:
        sources = task.expansion.sources if task.expansion else []
        written = [list(source.written) for source in sources if isinstance(source, Collection)]
        endings = tuple(task.template_ext)
        if endings and len(written) < len(sources):
            yield None
        if task.operator_name == "@task.bash":
            # The function gives its script only when it runs, but a file's name is likely among its constants.
            texts = (each for each in vars(task)["python_callable"].__code__.co_consts if isinstance(each, str))
            for text in texts:
                yield from filter(
                    lambda name: _template_file(name, dag),
                    [text] if text.endswith(SHELL_ENDINGS) else _included_by(text, dag),
                )
        for text in contents([task.templated_values(), written]):
            if isinstance(text, str):
                yield from [text] if text.endswith(endings) else _included_by(text, dag)


def _included_by(template: str, dag: DAG) -> list[str | None]:
    """None for a name that is computed."""
    if "{%" not in template:
        return []
    import jinja2.meta

    try:
        return list(jinja2.meta.find_referenced_templates(dag.get_template_env().parse(template)))
    except jinja2.TemplateSyntaxError:  # The task that renders it will say so.
        return []
