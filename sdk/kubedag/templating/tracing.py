"""Renders a template piece by piece, noting which part of its source gave each, and then again from stand-ins."""

from __future__ import annotations

import contextlib
import itertools
import json
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, MutableMapping
from datetime import datetime
from typing import Any, Final, NamedTuple

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.visitor import NodeTransformer

from kubedag.templating.environment import pieces_of
from kubedag.templating.macros import ds_format, ds_format_locale
from kubedag.templating.marks import quote, without_twins
from kubedag.templating.outside import Unexpected, harmless

_DATE_PARSERS: Final = (datetime.strptime, datetime.fromisoformat, ds_format, ds_format_locale)
_PARSER_NAMES: Final = frozenset({"parse", "isoparse", *(parser.__name__ for parser in _DATE_PARSERS)})


class Piece(NamedTuple):
    site: str
    value: Any
    is_written: bool
    """It stands in the template as it is."""


class Trace:
    def __init__(self, env: jinja2.Environment, source: str) -> None:
        self.quoted: dict[str, str] = {}
        """Each result of `quote`, with what it was given."""
        self._env = env = env.overlay(cache_size=0, bytecode_cache=None)
        env.code_generator_class = type("Generator", (_Generator, env.code_generator_class), {})
        env.extend(trace=self)
        if env.filters.get("quote") is quote:
            env.filters = env.filters | {"quote": self._quote}
        self._template = env.from_string(source)
        self._is_second = False
        self._site = ""
        self._written: str | None = None
        self._choices: defaultdict[str, deque[Any]] = defaultdict(deque)

    def first(self, context: MutableMapping[str, Any]) -> list[Piece]:
        try:
            return list(self._pieces(context))
        except Exception:
            self._env.handle_exception()

    def second(self, context: MutableMapping[str, Any]) -> list[Piece]:
        """Takes the branches that the first took. Stand-ins may not suit an expression, which then gives nothing."""
        self._is_second = True
        dumps = self._env.policies["json.dumps_function"] or json.dumps

        def to_json(value: Any, **options: Any) -> Any:
            return harmless(dumps(value, **options)) if isinstance(value, Unexpected) else dumps(value, **options)

        self._env.policies = self._env.policies | {"json.dumps_function": to_json}
        pieces: list[Piece] = []
        with contextlib.suppress(Exception):
            pieces.extend(self._pieces(context))
        return pieces

    def _pieces(self, context: MutableMapping[str, Any]) -> Iterator[Piece]:
        for value in pieces_of(self._template, context):
            yield Piece(self._site, value, isinstance(value, str) and value == self._written)
            self._site, self._written = "", None

    def _quote(self, value: object) -> str:
        self.quoted[without_twins(quote(value))] = without_twins(str(value))
        return quote(value)

    # The compiled template calls the rest.

    def written(self, site: str, text: Callable[[], str]) -> None:
        self._site, self._written = site, text()

    def value(self, site: str, evaluate: Callable[[], Any]) -> Any:
        if not self._is_second:
            return evaluate()
        try:
            value = evaluate()
        except Exception:
            return jinja2.ChainableUndefined()
        return jinja2.ChainableUndefined() if isinstance(value, jinja2.StrictUndefined) else value

    def output(self, site: str, evaluate: Callable[[], Any]) -> Any:
        value = self.value(site, evaluate)
        self._site, self._written = site, None
        return value

    def branch(self, site: str, evaluate: Callable[[], Any]) -> Any:
        return self.trusted(site, lambda: bool(evaluate()))

    def parser(self, site: str, evaluate: Callable[[], Any]) -> Any:
        """A stand-in is no date. These functions keep only the date in a text, so they may have the real one."""
        function = evaluate()
        if function not in _DATE_PARSERS and not str(getattr(function, "__module__", "")).startswith("dateutil.parser"):
            return function

        def parse(*arguments: Any, **options: Any) -> Any:
            if arguments and not options.get("fuzzy_with_tokens"):  # That option gives back the rest of the text.
                return function(self.trusted(site, lambda: arguments[0]), *arguments[1:], **options)
            return function(*arguments, **options)

        return parse

    def trusted(self, site: str, evaluate: Callable[[], Any]) -> Any:
        value = self.value(site, evaluate)
        if self._is_second:
            return self._choices[site].popleft() if self._choices[site] else value
        self._choices[site].append(list(value) if isinstance(value, Iterator) else value)
        return self._choices[site][-1]


class _Instrumenter(NodeTransformer):
    """Puts a call to the trace around each expression that is written out, assigned, looped over or tested."""

    def __init__(self, template: str | None) -> None:
        self._sites = (f"{template}:{number}" for number in itertools.count())

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        node = super().generic_visit(node)
        match node:
            case nodes.Output():
                return [statement for child in node.nodes for statement in self._output(child)]
            case nodes.Filter(name="trusted") if node.node:
                return self._call("trusted", node)
            case nodes.Call(node=nodes.Getattr(attr=name)) if name in _PARSER_NAMES:
                node.node = self._call("parser", node.node)
            case nodes.If() | nodes.CondExpr():
                node.test = self._call("branch", node.test)
            case nodes.For():
                node.iter = self._call("value", node.iter)
            case nodes.Assign() | nodes.ExprStmt():
                node.node = self._call("value", node.node)
        return node

    def _output(self, child: nodes.Expr) -> list[nodes.Node]:
        if isinstance(child, nodes.TemplateData):
            note = nodes.ExprStmt(self._call("written", nodes.Const(child.data)), lineno=child.lineno)
            return [note, nodes.Output([child], lineno=child.lineno)]
        return [nodes.Output([self._call("output", child)], lineno=child.lineno)]

    def _call(self, method: str, expression: nodes.Node) -> nodes.Expr:
        arguments = [nodes.Const(method), nodes.Const(next(self._sites)), expression]
        return nodes.Call(nodes.EnvironmentAttribute("trace"), arguments, [], None, None, lineno=expression.lineno)


class _Generator(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        node = _Instrumenter(self.name).visit(node)
        node.set_environment(self.environment)
        super().visit_Template(node, frame)

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        if not (isinstance(node.node, nodes.EnvironmentAttribute) and node.node.name == "trace"):
            super().visit_Call(node, frame, forward_caller=forward_caller)
            return
        method, site, expression = node.args
        self.write(f"environment.trace.{method.as_const()}({site.as_const()!r}, lambda: ")
        self.visit(expression, frame)
        self.write(")")
