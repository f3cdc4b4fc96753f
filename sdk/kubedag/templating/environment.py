"""The Jinja environment of a DAG. Importing this imports jinja2, so only tasks with templates do."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from datetime import date
from typing import TYPE_CHECKING, Any

import jinja2
from jinja2.nativetypes import NativeEnvironment
from jinja2.sandbox import SandboxedEnvironment, is_internal_attribute

from kubedag.templating.dates import FORMATS
from kubedag.templating.marks import quote

if TYPE_CHECKING:
    from kubedag.definitions.dag import DAG


class _TextEnvironment(SandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Templates may read attributes such as `ti._something`, but none of Python's own."""
        return not is_internal_attribute(obj, attr)


def environment(dag: DAG | None, *, native: bool) -> jinja2.Environment:
    options: dict[str, Any] = {"undefined": jinja2.StrictUndefined, "extensions": ["jinja2.ext.do"]}
    if dag is not None:
        options["loader"] = jinja2.FileSystemLoader(dag.template_folders, encoding="utf-8-sig")
        options["undefined"] = dag.template_undefined or jinja2.StrictUndefined
        options.update(dag.jinja_environment_kwargs or {})
    env = (NativeEnvironment if native else _TextEnvironment)(**options)
    env.filters.update({name: _date_filter(form) for name, form in FORMATS.items()})
    env.filters.update(quote=quote, trusted=lambda value: value)
    if dag is not None:
        env.globals.update(dag.user_defined_macros or {})
        env.filters.update(dag.user_defined_filters or {})
    return env


def read_template(env: jinja2.Environment, name: str) -> str:
    try:
        return (env.loader or jinja2.DictLoader({})).get_source(env, name)[0]
    except UnicodeError:
        raise ValueError(f"The template file {name!r} is not saved as UTF-8") from None
    except jinja2.TemplateNotFound as error:
        error.add_note("Its ending makes it the name of a template file. If it is none, wrap it in literal().")
        raise


def render(env: jinja2.Environment, source: str, context: MutableMapping[str, Any]) -> Any:
    template = env.from_string(source)
    try:
        return joined(env, pieces_of(template, context))
    except Exception:
        env.handle_exception()


def pieces_of(template: jinja2.Template, context: MutableMapping[str, Any]) -> Iterator[Any]:
    # `Template.render` would copy the context, and so compute every value in it.
    names: Any = ChainMap(context, template.globals)
    return template.root_render_func(template.new_context(names, shared=True))


def joined(env: jinja2.Environment, pieces: Iterable[Any]) -> Any:
    result = env.concat(pieces)
    if isinstance(result, jinja2.Undefined):
        return str(result)  # A native template hands over an undefined name, which must fail as it does in text.
    return result


def _date_filter(form: Callable[[date], str]) -> Callable[[date | None], str | None]:
    return lambda moment: None if moment is None else form(moment)
