"""The controller's own log, as text or as one JSON object a line."""

import logging
import sys
from typing import Final

from pythonjsonlogger.core import RESERVED_ATTRS
from pythonjsonlogger.json import JsonFormatter

from kubedag_controller.engine.news import AttemptNews, News
from kubedag_controller.runs.run import Run
from kubedag_controller.runs.summary import brief

logger = logging.getLogger(__name__)

_ROUTINE: Final = ("success", "skipped", "waiting")


def configure(level: str, *, as_json: bool) -> None:
    handler = logging.StreamHandler()
    if as_json:
        # kopf hangs all its settings on each record about an object.
        hidden = [*RESERVED_ATTRS, "settings", "k8s_skip"]
        names = {"levelname": "level", "name": "logger", "exc_info": "exception", "k8s_ref": "object"}
        fields = ["levelname", "name", "message"]
        handler.setFormatter(JsonFormatter(fields, rename_fields=names, reserved_attrs=hidden, timestamp="time"))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", handlers=[handler])
    # Only its own: at debug level, libraries would log credentials and signed URLs.
    logging.getLogger("kubedag_controller").setLevel(level.upper())
    logging.captureWarnings(True)
    sys.excepthook = lambda *error: logger.critical("stopping: %s", error[1], exc_info=error)


def log_attempts(run: Run, batch: list[News]) -> None:
    """Those that go well only at debug level, since a run can have 100,000."""
    for news in batch:
        if isinstance(news, AttemptNews) and news.kind in ("ended", "stopped"):
            instance, attempt, header = news.instance, news.attempt, run.header
            outcome = attempt.result["outcome"] if news.kind == "ended" and attempt.result else "stopped"
            if logger.isEnabledFor(level := logging.DEBUG if outcome in _ROUTINE else logging.INFO):
                why = brief(news.reason or (attempt.result.get("error", "") if attempt.result else ""))
                fields = {"namespace": header.namespace, "dag": header.dag, "run": header.name}
                about = {"task": instance.node.id, "index": instance.index, "try": attempt.try_number}
                said = f"{instance.title}, try {attempt.try_number}: {outcome}{': ' * bool(why)}{why}"
                extra = fields | about | {"pod": attempt.worker, "outcome": outcome}
                logger.log(level, "DAGRun %s/%s: %s", header.namespace, header.name, said, extra=extra)
