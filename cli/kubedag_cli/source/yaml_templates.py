"""Finds the Jinja in a YAML DAG that no run could render, such as Bash's `${#name}`."""

from collections.abc import Iterator
from typing import Any

from kubedag.wire import JINJA
from kubedag_controller.resources.dag import DagSpec


def template_problems(spec: DagSpec) -> Iterator[str]:
    for task in spec.tasks:
        # Only an operator's class knows which of its arguments are templates.
        fields = {"bash", "sql", "container"} | (set() if task.operator else {"args"})
        for field, value in task.model_dump(include=fields, exclude_defaults=True).items():
            for problem in filter(None, map(_syntax_problem, _templates(value))):
                yield f"task {task.id!r}: in its {field}, {problem}"


def _templates(value: Any) -> Iterator[str]:
    if isinstance(value, str) and JINJA.search(value):
        yield value
    elif isinstance(value, dict) and value.keys() != {"literal"} and "fromTask" not in value:
        yield from _templates(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _templates(item)


def _syntax_problem(text: str) -> str | None:
    import jinja2

    from kubedag.templating.environment import environment

    try:
        environment(None, native=False).parse(text)
    except jinja2.TemplateSyntaxError as error:
        line = "".join(text.splitlines()[error.lineno - 1 : error.lineno]).strip()
        advice = "Put text that is not Jinja between {% raw %} and {% endraw %}"
        return f"{line[:80]!r} is not a valid Jinja template: {str(error.message).rstrip('.')}. {advice}"
    except RecursionError:
        return "a template is nested too deep"
    return None
