import time
from datetime import UTC, datetime, timedelta

import pytest

from kubedag import DAG, BaseOperator, DateTimeSensor, ExternalTaskSensor, TriggerDagRunOperator, WaitSensor, task
from kubedag.airflow_compat.triggers import TimeDeltaTrigger
from tests.sdk.support import Recorder, attempt


def one(kind, **arguments):
    with DAG("d") as dag:
        kind(task_id="t", **arguments)
    return dag


def seeing(*states, **more):
    channel = Recorder()
    channel.sighting = {"states": list(states), **more}
    return channel


def trigger(**arguments):
    return one(TriggerDagRunOperator, trigger_dag_id="other", **arguments)


def test_a_trigger_sends_its_rendered_arguments():
    channel = Recorder()
    dag = trigger(conf={"day": "{{ ds }}"}, execution_date="{{ ds }}", reset_dag_run=True, fail_when_dag_is_paused=True)
    assert attempt(dag, "t", channel)["outcome"] == "success"
    date = "2026-01-02T00:00:00+00:00"
    request = {"dag_id": "other", "run_id": f"manual__{date}", "conf": {"day": "2026-01-02"}, "logical_date": date}
    assert channel.asked == [("trigger", request | {"reset": True, "unless_paused": True})]
    assert channel.pushed == {"trigger_run_id": f"manual__{date}"}


def test_the_default_run_id_belongs_to_one_try():
    with DAG("d") as dag:
        TriggerDagRunOperator.partial(task_id="t", trigger_dag_id="other").expand(conf=[{}, {}])

    def run_id(**changes):
        attempt(dag, "t", channel := Recorder(), **{"index": [0], **changes})
        return channel.pushed["trigger_run_id"]

    assert run_id() == run_id(attempt=2, first_started=5)
    assert len({run_id(), run_id(try_number=2), run_id(index=[1]), run_id(run={"run_id": "next"})}) == 4


@pytest.mark.parametrize(
    ("reply", "arguments", "outcome", "message"),
    [
        ("exists", {}, "aborted", "already has a run"),
        ("exists", {"skip_when_already_exists": True}, "skipped", "already has a run"),
        ("refused", {}, "failed", "it is paused"),
        ("local", {"wait_for_completion": "{{ 1 > 2 }}"}, "success", ""),
        ("local", {"wait_for_completion": True}, "aborted", "A local run starts no other DAG"),
        ("started", {"conf": {"x": {1}}}, "failed", "conf is not JSON"),
        ("started", {"logical_date": "soon"}, "failed", "logical_date must be"),
    ],
)
def test_a_trigger_that_starts_nothing(reply, arguments, outcome, message):
    channel = Recorder()
    channel.trigger_reply = {"outcome": reply, "message": "it is paused"}
    result = attempt(trigger(**arguments), "t", channel)
    assert (result["outcome"], channel.pushed) == (outcome, {})
    assert message in result.get("error", "")


@pytest.mark.parametrize(("state", "outcome"), [("success", "success"), ("failed", "failed"), ("running", "waiting")])
def test_a_trigger_waits_without_a_pod_and_starts_one_run(state, outcome):
    dag = trigger(trigger_run_id="x", wait_for_completion=True, reset_dag_run=True)
    first = attempt(dag, "t")
    query = {"dag_id": "other", "run_ids": ["x"], "tasks": []}
    assert first["awaits"] == query | {"allowed": ["success"], "decisive": ["failed"]}
    channel = seeing([state])
    assert attempt(dag, "t", channel, memo=first["memo"])["outcome"] == outcome
    assert (channel.asked, channel.pushed) == ([("look", query)], {"trigger_run_id": "x"})


def test_triggers_inside_another_task_wait_in_its_pod():
    class Finishing(Recorder):
        def look(self, query):
            super().look(query)
            return {"states": [["running" if self.asked[-2][0] == "trigger" else "success"]]}

    def start(**context):
        for _ in range(2):
            options = {"trigger_dag_id": "other", "wait_for_completion": True, "poke_interval": 0}
            TriggerDagRunOperator(task_id="inner", **options).execute(context)

    with DAG("d") as dag:
        task(start)()
    assert attempt(dag, "start", channel := Finishing())["outcome"] == "success"
    assert len({request["run_id"] for kind, request in channel.asked if kind == "trigger"}) == 2


def test_execution_timeout_bounds_the_whole_wait():
    failures = []
    dag, began = trigger(wait_for_completion=True, on_failure_callback=failures.append), time.time()
    first = attempt(dag, "t", timeout=100, first_started=began)
    assert first["until"] == began + 100
    second = attempt(dag, "t", timeout=100, first_started=began - 101, memo=first["memo"])
    assert "timeout of 100s" in second["error"]
    assert len(failures) == 1


def sensor(kind=ExternalTaskSensor, **arguments):
    return one(kind, external_dag_id="other", **arguments)


@pytest.mark.parametrize(
    ("arguments", "tasks", "days"),
    [
        ({}, [], [2]),
        ({"external_task_id": "{{ 'a' }}", "execution_delta": timedelta(1)}, ["a"], [1]),
        ({"external_task_ids": ["a", "b"], "deferrable": True}, ["a", "b"], [2]),
        ({"external_task_group_id": "g", "execution_date_fn": lambda at, ds: [at, at.add(days=3)]}, ["g"], [2, 5]),
    ],
)
def test_a_sensor_tells_the_controller_what_it_waits_for(arguments, tasks, days):
    began = time.time() - 10
    result = attempt(sensor(timeout=60, failed_states=["failed"], **arguments), "t", first_started=began)
    dates = [f"2026-01-0{day}T00:00:00+00:00" for day in days]
    assert result["until"] == began + 60
    assert result["awaits"] == {
        "dag_id": "other",
        "dates": dates,
        "tasks": tasks,
        "allowed": ["success"],
        "decisive": ["failed"],
    }


@pytest.mark.parametrize(
    ("arguments", "channel", "outcome"),
    [
        ({}, seeing(["success"], ["success"]), "success"),
        ({}, seeing(["success"], ["success", "failed"]), "waiting"),
        ({"failed_states": ["failed"]}, seeing([], ["success", "failed"]), "failed"),
        ({"failed_states": ["failed"], "soft_fail": True}, seeing([], ["failed"]), "skipped"),
        ({"skipped_states": ["skipped"]}, seeing(["skipped"], []), "skipped"),
        ({}, seeing(missing="No such DAG"), "waiting"),
        ({"check_existence": True}, seeing(missing="No such DAG"), "failed"),
        ({"timeout": 5}, seeing([], []), "aborted"),
        ({"timeout": 5, "soft_fail": True}, seeing([], []), "skipped"),
    ],
)
def test_what_a_sensor_makes_of_the_states(arguments, channel, outcome):
    dag = sensor(external_task_ids=["a", "b"], **arguments)
    assert attempt(dag, "t", channel, first_started=time.time() - 10)["outcome"] == outcome


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"external_task_id": "a", "external_task_group_id": "g"}, "only one of"),
        ({"allowed_states": ["skipped"]}, "'skipped' is not a state"),
        ({"failed_states": ["success"]}, "more than one of"),
        ({"execution_delta": timedelta(1), "execution_date_fn": print}, "not both"),
    ],
)
def test_bad_sensors_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        sensor(**arguments)


def test_a_subclass_with_its_own_poke_polls():
    class Second(ExternalTaskSensor):
        def poke(self, context):
            return super().poke(context) or len(channel.asked) == 2

    channel = Recorder()
    assert attempt(sensor(Second, poke_interval=0), "t", channel)["outcome"] == "success"


def test_a_time_sensor_keeps_its_pod_only_for_a_short_wait():
    moment = datetime.now(UTC) + timedelta(hours=1)
    assert attempt(one(DateTimeSensor, target_time=moment), "t")["until"] == pytest.approx(moment.timestamp(), abs=1)
    began = time.time() - 3599.8
    assert attempt(one(WaitSensor, time_to_wait=60), "t", first_started=began)["outcome"] == "success"
    assert time.time() >= began + 3600


class Napping(BaseOperator):
    def __init__(self, *, luggage, nap=0.3, patience=None, **kwargs):
        super().__init__(**kwargs)
        self.luggage, self.nap, self.patience = luggage, nap, patience

    def execute(self, context):
        context["ti"].xcom_push("before", time.time())
        trigger = TimeDeltaTrigger(timedelta(seconds=self.nap))
        self.defer(trigger=trigger, method_name="wake", kwargs={"luggage": self.luggage}, timeout=self.patience)

    def wake(self, context, event, luggage):
        return [event <= datetime.now(UTC), len(luggage), type(luggage).__name__]


@pytest.fixture
def any_wait_is_long(monkeypatch):
    monkeypatch.setattr("kubedag.execution.deferral.WORTH_A_POD", 0.05)


def test_a_deferral_to_a_moment_carries_on_in_another_attempt(monkeypatch):
    dag, first, second = one(Napping, luggage={1, 2}), Recorder(), Recorder()
    with monkeypatch.context() as patch:
        # It leaves its Pod even if this process has stood still until the moment.
        patch.setattr("kubedag.execution.deferral.WORTH_A_POD", float("-inf"))
        result = attempt(dag, "t", first)
    time.sleep(max(0, result["until"] - time.time()))
    attempt(dag, "t", second, memo=result["memo"])
    assert second.pushed == {"before": first.pushed["before"], "return_value": [True, 2, "set"]}


@pytest.mark.usefixtures("any_wait_is_long")
def test_a_deferral_keeps_its_timeout():
    dag = one(Napping, luggage=[], nap=3600, patience=0.1)
    result = attempt(dag, "t")
    time.sleep(0.4)
    assert "gave no event" in attempt(dag, "t", memo=result["memo"])["error"]


@pytest.mark.usefixtures("any_wait_is_long")
@pytest.mark.parametrize("luggage", ["x" * 70_000, '"' * 20_000, [object()]], ids=["large", "escaped", "unstorable"])
def test_a_deferral_that_does_not_fit_waits_in_its_pod(luggage):
    assert attempt(one(Napping, luggage=luggage), "t")["outcome"] == "success"
