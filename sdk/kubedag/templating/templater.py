"""Rendering an object's `template_fields`: references become values, and text goes through Jinja."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from kubedag.definitions.nesting import rebuild
from kubedag.definitions.references import XComArg

if TYPE_CHECKING:
    import jinja2

    from kubedag.definitions.context import Context
    from kubedag.definitions.dag import DAG

_MARKER = re.compile(r"\{[{%#]")
_LINE_END = re.compile(r"\r\n?")


class Templater:
    template_fields: Collection[str] = ()
    template_ext: Sequence[str] = ()
    """Text that ends in one of these names a template file."""
    render_template_as_native_obj: bool | None = None

    _verbatim: Mapping[int, str] = {}
    """Text, by identity, that came from a reference. It is data, however much it looks like a template."""

    def get_dag(self) -> DAG | None:
        raise NotImplementedError

    def get_template_env(self, dag: DAG | None = None) -> jinja2.Environment:
        from kubedag.templating.environment import environment

        return environment(dag or self.get_dag(), native=self._is_native())

    def prepare_template(self) -> None:
        """Runs once template files have been read into their fields, before these are rendered."""

    def resolve_template_files(self) -> None:
        for name in self.template_fields if self.template_ext else ():
            value = getattr(self, name, None)
            if isinstance(value, list):
                setattr(self, name, [self._read_if_file(item) for item in value])
            elif self.names_file(value):
                setattr(self, name, self._read_if_file(value))
        self.prepare_template()

    def render_template_fields(self, context: Context, jinja_env: jinja2.Environment | None = None) -> None:
        self._do_render_template_fields(self, self.template_fields, context, jinja_env)

    def render_template(
        self, content: Any, context: Context, jinja_env: jinja2.Environment | None = None, seen_oids: object = None
    ) -> Any:
        def render(item: Any) -> Any:
            if isinstance(item, XComArg):
                return item.resolve(context)
            if isinstance(item, str) and id(item) not in self._verbatim:
                return self._render_text(item, context, jinja_env)
            return item

        return rebuild(content, render)

    def names_file(self, value: object) -> bool:
        return isinstance(value, str) and value.endswith(tuple(self.template_ext)) and id(value) not in self._verbatim

    def _do_render_template_fields(
        self,
        parent: Any,
        template_fields: Iterable[str],
        context: Context,
        jinja_env: jinja2.Environment | None = None,
        seen_oids: object = None,
    ) -> None:
        """Providers call this by name, for objects nested in their own fields."""
        for name in template_fields:
            if not hasattr(parent, name):
                raise AttributeError(f"{type(parent).__name__} lists {name!r} in template_fields, but never sets it")
            value = getattr(parent, name)
            try:
                rendered = self.render_template(value, context, jinja_env)
            except Exception as error:
                error.add_note(f"while rendering {name}")
                raise
            if rendered is not value:
                setattr(parent, name, rendered)

    def _is_native(self) -> bool:
        if self.render_template_as_native_obj is not None:
            return self.render_template_as_native_obj
        dag = self.get_dag()
        return dag is not None and dag.render_template_as_native_obj

    def _read_if_file(self, value: Any) -> Any:
        if not self.names_file(value):
            return value
        from kubedag.templating.environment import read_template

        return read_template(self.get_template_env(), value)

    def _render_text(self, text: str, context: Context, env: jinja2.Environment | None) -> Any:
        dag = self.get_dag()
        is_custom = env is not None or (dag is not None and dag.jinja_environment_kwargs)
        if not (is_custom or _MARKER.search(text) or self.names_file(text)):
            return _without_jinja(text, native=self._is_native())
        from kubedag.templating.environment import read_template, render

        env = env or self.get_template_env()
        return render(env, read_template(env, text) if self.names_file(text) else text, context)


def _without_jinja(text: str, *, native: bool) -> Any:
    """What Jinja makes of text that has none of its markers."""
    plain = _LINE_END.sub("\n", text).removesuffix("\n")
    if native:
        with contextlib.suppress(ValueError, SyntaxError, MemoryError):
            return ast.literal_eval(ast.parse(plain, mode="eval")) if plain else None
    return text if plain == text else plain
