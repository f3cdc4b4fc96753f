"""Templates that are put together while a task runs, such as the script that a `@task.bash` function returns.

Python may have put text from outside into one. Jinja in that text must stay text, while the author's is rendered.
"""

from __future__ import annotations

import ast
import contextlib
import re
import sys
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from kubedag.definitions.nesting import contents
from kubedag.exceptions import UnsafeText
from kubedag.templating.environment import read_template
from kubedag.templating.outside import parts_of

if TYPE_CHECKING:
    import jinja2

    from kubedag.definitions.dag import DAG
    from kubedag.definitions.node import TaskNode
    from kubedag.execution.dag_run import DagRun


def protect(source: str, env: jinja2.Environment, run: DagRun) -> str:
    """The template, with text from outside written as constants. Fails if it cannot tell whose a tag is."""
    pairs = [
        (env.variable_start_string, env.variable_end_string),
        (env.block_start_string, env.block_end_string),
        (env.comment_start_string, env.comment_end_string),
    ]
    tag = re.compile("|".join(rf"{re.escape(start)}.*?(?:{re.escape(end)}|\Z)" for start, end in pairs), re.DOTALL)
    unplain = run.outside.unplain
    could_open = any(start[0] in text or text.startswith(start[1:2] or start) for start, _ in pairs for text in unplain)
    if not (could_open or any(text in found for found in tag.findall(source) for text in unplain)):
        return source

    arguments = arguments_of(run.ti.node)
    for name in [text for text in arguments if text.endswith(tuple(getattr(run.ti.task, "template_ext", ())))]:
        with contextlib.suppress(OSError, ValueError):
            arguments.add(read_template(env, name))
    if source in arguments:
        return source
    written = "\0".join([*arguments, *_constants(run.dag)])
    present = sorted((text for text in unplain if text in source and tag.search(text)), key=len, reverse=True)
    parts = re.split(f"({'|'.join(map(re.escape, present))})", source) if present else [source]
    for at, part in enumerate(parts):
        is_outside = at % 2 == 1
        for found in tag.findall(part):
            is_whole = found.endswith(tuple(end for _, end in pairs))
            if (found in written) if is_outside else not (is_whole and found in written):
                raise UnsafeText(
                    f"This template was put together as the task ran, and {found[:60]!r} in it may come from whoever "
                    "started the run. Let the template read the value, as in {{ params.name | quote }}, "
                    "or pass it in `env` or `parameters`"
                )
        if is_outside:
            parts[at] = f"{env.variable_start_string} {part!a} {env.variable_end_string}"
    return "".join(parts)


def chose_file(name: str, run: DagRun) -> bool:
    """Whether it is text from outside that makes this look like the name of a template file."""
    is_given = any(Path(name).suffix in text and (text in name or name in text) for text in run.outside.texts)
    function = getattr(run.ti.node, "python_callable", None)
    constants = getattr(getattr(function, "__code__", None), "co_consts", ())
    return is_given and name not in constants and name not in arguments_of(run.ti.node)


def arguments_of(node: TaskNode) -> set[str]:
    """The texts that the DAG gave the task, with the keys of its dicts."""
    given = [getattr(node, name, None) for name in ("partial_kwargs", "map_index_template")]
    given += [getattr(source, "written", None) for each in node.expansion_path for source in each.sources]
    templated = node.templated_values()
    return {text for text in chain(contents([given, templated]), parts_of([given, templated])) if isinstance(text, str)}


def _constants(dag: DAG) -> list[str]:
    """All the text that stands in the DAG's file and the loaded modules beside it."""
    loaded = (vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__"))
    beside = (file for file in loaded if file and Path(file).is_relative_to(dag.folder) and "site-packages" not in file)
    texts: list[str] = []
    for file in {dag.fileloc, *beside}:
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            constants = (node for node in ast.walk(ast.parse(Path(file).read_bytes())) if type(node) is ast.Constant)
            texts += (node.value for node in constants if isinstance(node.value, str))
    return texts
