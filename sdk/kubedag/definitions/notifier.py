"""Notifiers: callbacks with templated fields, which providers subclass to send mail and chat messages."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

from kubedag.definitions.context import Context
from kubedag.logs import LoggingMixin
from kubedag.templating.templater import Templater

if TYPE_CHECKING:
    from kubedag.definitions.dag import DAG


class BaseNotifier(LoggingMixin, Templater):
    _dag: DAG | None = None

    def __init__(self, context: Context | None = None) -> None:
        super().__init__()

    def notify(self, context: Context) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define notify()")

    def get_dag(self) -> DAG | None:
        return self._dag

    def __call__(self, context: Any, *missed: Any) -> None:
        if missed:  # An sla_miss_callback gets the DAG and four more arguments, and no context.
            names = ("task_list", "blocking_task_list", "slas", "blocking_tis")
            context = Context(dict(zip(names, missed, strict=True)), dag=context)
        # One notifier often serves a whole DAG, so its own fields must stay templates.
        twin = copy.copy(self)
        twin._dag = context.get("dag")
        context = context.copy()
        context.update((name, getattr(self, name)) for name in self.template_fields)
        twin.render_template_fields(context)
        twin.notify(context)
