"""Rendering an object's `template_fields`: references become values, and text goes through Jinja."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any

from kubedag.definitions.context import attempt_context
from kubedag.definitions.nesting import rebuild
from kubedag.definitions.references import XComArg
from kubedag.templating.languages import code_in
from kubedag.wire import JINJA

if TYPE_CHECKING:
    import jinja2

    from kubedag.definitions.context import Context
    from kubedag.definitions.dag import DAG
    from kubedag.execution.dag_run import DagRun
    from kubedag.templating.outside import StandIns

_LINE_END = re.compile(r"\r\n?")


class _Field:
    """The field that is being rendered."""

    def __init__(self, owner: Any, name: str) -> None:
        self.owner = owner
        self.name = name
        self.is_guarded = False
        """Text from outside may be in it, so it is to be judged."""

    def code(self) -> list[tuple[list[str], str]]:
        return list(code_in(self.owner, self.name))

    def stand_ins(self, run: DagRun, source: str = "") -> StandIns | None:
        if not (getattr(self.owner, "traces_fields", False) or self.code()):
            return None
        has_own_code = bool(run.dag.user_defined_filters or run.dag.user_defined_macros)
        found = run.outside.stand_ins(source, may_decode=has_own_code)
        self.is_guarded |= found is not None
        return found


_field: ContextVar[_Field | None] = ContextVar("field", default=None)


class Templater:
    template_fields: Collection[str] = ()
    template_ext: Sequence[str] = ()
    """Text that ends in one of these names a template file."""
    render_template_as_native_obj: bool | None = None

    traces_fields = False
    """The operator itself judges the text from outside in its fields, as only it can tell which parts are code."""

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
                return _noted(item.resolve(context))
            if isinstance(item, str):
                return _noted(item) if id(item) in self._verbatim else self._render_text(item, context, jinja_env)
            return item

        # Some operators render a field only as they execute, and do not say which it is.
        names = () if _field.get() else (name for name, value in vars(self).items() if value is content)
        for field in [_Field(self, name) for name in names]:
            if field.code():
                return _judged(field, lambda: rebuild(content, render))
        return rebuild(content, render)

    def names_file(self, value: object) -> bool:
        endings = tuple(self.template_ext)
        if not isinstance(value, str) or not value.endswith(endings) or id(value) in self._verbatim:
            return False
        if (run := running()) and any(text.strip().endswith(endings) for text in run.outside.texts):
            from kubedag.templating.second_hand import chose_file

            return not chose_file(value, run)
        return True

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
                rendered = _judged(_Field(parent, name), partial(self.render_template, value, context, jinja_env))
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
        if not (is_custom or JINJA.search(text) or self.names_file(text)):
            return _without_jinja(text, native=self._is_native())
        from kubedag.templating.environment import read_template, render

        env = env or self.get_template_env()
        run, field = running(), _field.get()
        source = read_template(env, text) if self.names_file(text) else protected(text, env, run)
        if run is None or field is None:
            return render(env, source, context)
        if not (stand_ins := field.stand_ins(run, source)):
            value = render(env, source, context)
            # The template may have fetched more, such as the events of an inlet.
            if not (stand_ins := field.stand_ins(run, source)):
                if isinstance(value, str):
                    run.rendered[value] = env, source
                return value
        return run.guard.render(env, source, context, stand_ins, run)


def running() -> DagRun | None:
    context = attempt_context()
    return getattr(context.get("ti"), "dag_run", None) if context else None


def protected(source: str, env: jinja2.Environment, run: DagRun | None) -> str:
    """The template, in a form in which no text from outside is read as Jinja."""
    if run is None or not run.outside.unplain:
        return source
    from kubedag.templating.second_hand import protect

    return protect(source, env, run)


def _judged(field: _Field, render: Callable[[], Any]) -> Any:
    token = _field.set(field)
    try:
        rendered = render()
    finally:
        _field.reset(token)
    if field.is_guarded and (run := running()):
        for keys, language in field.code():
            part = rendered
            for key in keys:
                part = part.get(key) if isinstance(part, Mapping) else None
            has_parameters = bool(getattr(field.owner, "parameters", None))
            run.guard.check_field(".".join([field.name, *keys]), part, language, has_parameters=has_parameters)
    return rendered


def _noted(value: Any) -> Any:
    """The value of a reference is not rendered, but it may itself be text from outside."""
    field, run = _field.get(), running()
    if field and run and run.has_input and (stand_ins := field.stand_ins(run)):
        run.guard.note_reference(value, stand_ins)
    return value


def _without_jinja(text: str, *, native: bool) -> Any:
    """What Jinja makes of text that has none of its markers."""
    plain = _LINE_END.sub("\n", text).removesuffix("\n")
    if native:
        with contextlib.suppress(ValueError, SyntaxError, MemoryError):
            return ast.literal_eval(ast.parse(plain, mode="eval")) if plain else None
    return text if plain == text else plain
