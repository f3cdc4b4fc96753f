"""An operator that starts a run of another DAG in the same namespace."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from kubedag.definitions.arguments import ArgNotSet, as_duration, as_list, as_moment
from kubedag.definitions.context import Context
from kubedag.definitions.operator import BaseOperator
from kubedag.definitions.states import DagRunState
from kubedag.exceptions import AirflowException, AirflowFailException, AirflowSkipException, DagRunAlreadyExists
from kubedag.execution.waiting import TaskWaiting, may_leave_pod
from kubedag.wire import Awaited, TriggerRequest, is_settled
from kubedag.xcom import LazySequence

if TYPE_CHECKING:
    from kubedag.execution.task_instance import TaskInstance

_LOOK_AGAIN = 86400
"""The wait has no timeout of its own, but a waiting attempt must name a time."""


class TriggerDagRunOperator(BaseOperator):
    """Its XCom `trigger_run_id` names the run. Waiting for that run holds no Pod, `deferrable` or not."""

    template_fields: Collection[str] = (
        *("trigger_dag_id", "trigger_run_id", "logical_date", "conf"),
        *("wait_for_completion", "skip_when_already_exists"),
    )

    def __init__(
        self,
        *,
        trigger_dag_id: str,
        trigger_run_id: str | None = None,
        conf: Any = None,
        logical_date: str | datetime | None = None,
        execution_date: str | datetime | None = None,
        reset_dag_run: bool = False,
        wait_for_completion: bool | str = False,
        poke_interval: float = 60,
        allowed_states: Iterable[str] | None = None,
        failed_states: Iterable[str] | None = None,
        skip_when_already_exists: bool | str = False,
        fail_when_dag_is_paused: bool = False,
        deferrable: bool = False,
        note: str | None = None,
        openlineage_inject_parent_info: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.trigger_dag_id = trigger_dag_id
        self.trigger_run_id = trigger_run_id
        self.conf = conf
        self.logical_date = execution_date if logical_date is None else logical_date
        self.reset_dag_run = reset_dag_run
        self.wait_for_completion = wait_for_completion
        self.poke_interval = as_duration(poke_interval).total_seconds()
        self.allowed_states = [DagRunState(each) for each in as_list(allowed_states) or ["success"]]
        failed = ["failed"] if failed_states is None else as_list(failed_states)
        self.failed_states = [DagRunState(each) for each in failed]
        self.skip_when_already_exists = skip_when_already_exists
        self.fail_when_dag_is_paused = fail_when_dag_is_paused
        self.deferrable = deferrable
        self.note = note

    def execute(self, context: Context) -> None:
        ti: TaskInstance = context["ti"]
        leaves = may_leave_pod(self, TriggerDagRunOperator, context, asked=self.deferrable)
        run_id = ti.memo.get("triggered") or self._trigger(ti)
        if run_id is None:
            return
        ti.xcom_push("trigger_run_id", run_id)
        if not self._flag("wait_for_completion"):
            return
        allowed, failed = list(map(str, self.allowed_states)), list(map(str, self.failed_states))
        awaits = Awaited(dag_id=self.trigger_dag_id, run_ids=[run_id], tasks=[], allowed=allowed, decisive=failed)
        while not is_settled(states := ti.look(awaits)["states"], allowed=allowed, decisive=failed):
            self.log.info("Waiting for the run %s of %s", run_id, self.trigger_dag_id)
            if leaves:
                raise TaskWaiting(time.time() + _LOOK_AGAIN, awaits, triggered=run_id)
            time.sleep(self.poke_interval)
        if (state := states[0][0]) in failed:
            raise AirflowException(f"The run {run_id!r} of the DAG {self.trigger_dag_id!r} is in the state {state}")

    def _trigger(self, ti: TaskInstance) -> str | None:
        """The id of the run that it started, if it started one."""
        date = self._date()
        run_id = str(self.trigger_run_id or self._default_run_id(ti, date))
        request = TriggerRequest(dag_id=self.trigger_dag_id, run_id=run_id, conf=self._conf())
        if date:
            request["logical_date"] = date
        if self.reset_dag_run:
            request["reset"] = True
        if self.fail_when_dag_is_paused:
            request["unless_paused"] = True
        reply = ti.channel.trigger(request)
        match reply["outcome"]:
            case "exists":
                message = f"The DAG {self.trigger_dag_id!r} already has a run {run_id!r}"
                if self._flag("skip_when_already_exists"):
                    raise AirflowSkipException(message)
                raise DagRunAlreadyExists(f"{message}: set reset_dag_run or skip_when_already_exists")
            case "refused":
                raise AirflowException(f"Could not start the DAG {self.trigger_dag_id!r}: {reply.get('message')}")
            case "local" if self._flag("wait_for_completion"):
                raise AirflowFailException(
                    f"A local run starts no other DAG, so it cannot wait for {self.trigger_dag_id!r}. "
                    "Run it on a cluster, or without wait_for_completion."
                )
            case "local":
                self.log.warning("A local run starts no other DAG, so %s was not started", self.trigger_dag_id)
                return None
        self.log.info("Started the run %s of %s", run_id, self.trigger_dag_id)
        return run_id

    def _default_run_id(self, ti: TaskInstance, date: str | None) -> str:
        if date and (self.reset_dag_run or self._flag("skip_when_already_exists")):
            return f"manual__{date}"  # Both options are about meeting the same date's run again.
        # The same in each attempt of a try, so that a lost Pod starts no second run. One task may start several.
        ti.triggered += 1
        run = ti.dag_run
        origin = [ti.dag_id, ti.run_id, run.created, ti.task_id, ti.map_indexes, ti.try_number, ti.triggered]
        return f"triggered__{hashlib.sha256(json.dumps(origin).encode()).hexdigest()[:20]}"

    def _date(self) -> str | None:
        if self.logical_date is None or isinstance(self.logical_date, ArgNotSet):
            return None
        try:
            return datetime.fromisoformat(as_moment(self.logical_date).isoformat()).astimezone(UTC).isoformat()
        except (TypeError, ValueError):
            raise ValueError(f"logical_date must be a datetime or ISO 8601 text, not {self.logical_date!r}") from None

    def _conf(self) -> dict[str, Any]:
        try:
            text = self.conf if isinstance(self.conf, str) else json.dumps(self.conf, allow_nan=False, default=_plain)
            conf = json.loads(text)
        except (TypeError, ValueError) as error:
            raise ValueError(f"conf is not JSON: {error}") from None
        if not isinstance(conf, dict | None):
            raise ValueError(f"conf must be a dict, not {type(conf).__name__}")
        return conf or {}

    def _flag(self, name: str) -> bool:
        """A template gives text, and "False" would count as true."""
        value = getattr(self, name)
        if not isinstance(value, str):
            return bool(value)
        if (word := value.strip().lower()) not in ("true", "1", "false", "0", "none", ""):
            raise ValueError(f"{name} must be true or false, not {value!r}")
        return word in ("true", "1")


def _plain(value: object) -> Any:
    if isinstance(value, LazySequence):
        return list(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a {type(value).__name__}")
