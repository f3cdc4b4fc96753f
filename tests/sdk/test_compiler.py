"""The spec that a DAG compiles to, the warnings beside it, and the files that travel with it."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from kubedag import DAG, Asset, BashOperator, EmptyOperator, Param, task, task_group
from kubedag.compiler import compile_dag, sources_of
from kubedag.compiler.options import duration
from kubedag.definitions.deadlines import AsyncCallback, DeadlineAlert, DeadlineReference, SyncCallback
from kubedag.loading import load_file
from kubedag_controller.resources.dag import DagSpec


@task
def give(value=None):
    return value


def tasks_of(dag):
    return {each.pop("id"): each for each in compile_dag(dag).spec["tasks"]}


def test_a_whole_spec():
    shared = {"retries": 2, "retry_delay": timedelta(seconds=90), "pod": {"image": "team"}}
    params = {"n": Param(1, "How many", type="integer"), "who": Param(None, type="string"), "maybe": None}
    with DAG("d", schedule="@once", tags=["b", "a"], default_args=shared, params=params, reuse_pods=True) as dag:
        start = EmptyOperator(task_id="start", doc_md="## Begins\nit all.\n\nMore.")
        work = give.override(task_id="work", retry_exponential_backoff=True, on_retry_callback=print, reuse_pods=False)
        start >> work("secret") >> give().as_teardown(setups=start, on_failure_fail_dagrun=True)
    spec, warnings, _ = compile_dag(dag)
    assert spec == {
        "tags": ["a", "b"],
        "schedule": "@once",
        "params": [
            {"name": "n", "default": 1, "description": "How many", "schema": {"type": "integer"}},
            {"name": "who", "required": True, "schema": {"type": "string"}},
            {"name": "maybe"},
        ],
        "defaults": {"reusePods": True, "retries": 2, "retryDelay": "90s", "image": "team"},
        "tasks": [
            {"id": "start", "description": "Begins it all.", "doc": start.doc_md, "empty": True, "role": "setup"},
            {"id": "work", "after": ["start"], "callbacks": ["retry"], "retryBackoff": 2, "reusePods": False},
            {"id": "give", "after": ["start", "work"], "role": "teardown", "failsRun": True},
        ],
    }
    assert warnings == []
    DagSpec.model_validate(spec)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (lambda one, many, param: {"a": 1, "b": one}, {"length": 2}),
        (lambda one, many, param: one["k"][0].map(str), {"fromTask": "one", "path": ["k", 0]}),
        (lambda one, many, param: many["k"].flatten(), {"fromTask": "many", "path": ["k"], "flatten": True}),
        (lambda one, many, param: one.zip(param), {"zip": [{"fromTask": "one"}, {"fromParam": "p"}]}),
        (
            lambda one, many, param: one.zip([1], fillvalue=9),
            {"zip": [{"fromTask": "one"}, {"length": 1}], "fill": None},
        ),
        (lambda one, many, param: many.concat(many[0]), {"concat": [{"fromTask": "many"}, {"computed": ["many"]}]}),
        (lambda one, many, param: many.map(list).flatten(), {"computed": ["many"]}),
        (lambda one, many, param: param["k"], {"computed": []}),
    ],
)
def test_length_sources(source, expected):
    with DAG("d") as dag:
        one, many = give.override(task_id="one")(), give.override(task_id="many").expand(value=[1])
        give.expand(value=source(one, many, dag.param("p", [1])))
    assert tasks_of(dag)["give"]["expand"] == {"value": expected}


def test_groups():
    @task_group
    def each(items):
        """Per region."""
        task_group(lambda: give.expand(value=items), group_id="inner")()

    with DAG("d") as dag:
        each.expand(items=give())
    assert compile_dag(dag).spec["groups"] == [
        {"id": "each", "description": "Per region.", "expand": {"items": {"fromTask": "give"}}},
        {"id": "each.inner", "group": "each"},
    ]
    inner = {"group": "each.inner", "after": ["give"], "expand": {"value": {"computed": ["give"]}}}
    assert tasks_of(dag)["each.inner.give"] == inner | {"inputs": {"give": ["value"]}}


def test_what_leads_to_urgent_work_is_urgent():
    with DAG("d") as dag:
        give.override(task_id="urgent", priority_weight=10)(give(give.override(weight_rule="absolute")()))
    assert [each.get("priority") for each in tasks_of(dag).values()] == [None, 10, 10]


def test_an_empty_operator_with_a_callback_needs_a_pod():
    with DAG("d") as dag:
        EmptyOperator(task_id="t", on_success_callback=print)
    assert tasks_of(dag) == {"t": {}}


def test_limits_across_runs():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    own = {"pool": "db_main", "pool_slots": 2, "max_active_tis_per_dag": 3, "max_active_tis_per_dagrun": 4}
    with DAG(
        "d",
        schedule="@daily",
        default_args={"start_date": start, "sla": timedelta(hours=1)},
        max_active_runs=1,
        max_consecutive_failed_dag_runs=3,
        is_paused_upon_creation=True,
        sla_miss_callback=print,
        retention={"runs": 5, "age": timedelta(days=7)},
    ) as dag:
        give.override(task_id="a", cache=90, outlets=[Asset("z"), Asset("y"), "a table"], **own)()
        give.override(task_id="b", wait_for_downstream=True, pool_slots=2, start_date=start - timedelta(1))()
        give.override(task_id="c", start_date="2026-02-01", end_date="2026-03-01", cache=False)()
    spec, warnings, refusals = compile_dag(dag)
    assert spec == {
        "schedule": "@daily",
        "startDate": "2026-01-01T00:00:00+00:00",
        "maxActiveRuns": 1,
        "maxFailedRuns": 3,
        "startPaused": True,
        "retention": {"runs": 5, "age": "7d"},
        "callbacks": ["sla"],
        "defaults": {"sla": "1h"},
        "tasks": [
            {"id": "a", "cache": "90s", "outlets": ["y", "z"]}
            | {"pool": "db_main", "poolSlots": 2, "maxActiveAcrossRuns": 3, "maxActive": 4},
            {"id": "b", "dependsOnPast": True, "waitForDownstream": True},
            {"id": "c", "startDate": "2026-02-01T00:00:00+00:00", "endDate": "2026-03-01T00:00:00+00:00"},
        ],
    }
    assert warnings == refusals == []
    DagSpec.model_validate(spec)


def test_deadlines():
    async def greet(text, context):
        return f"{text} {context['run_id']}"

    hour = timedelta(hours=1)
    dag = DAG(
        "d",
        deadline=[
            DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, hour, AsyncCallback(greet, {"text": "late"})),
            DeadlineAlert(DeadlineReference.DAGRUN_LOGICAL_DATE, hour, SyncCallback("textwrap.dedent", {"text": " b"})),
            DeadlineAlert(DeadlineReference.FIXED_DATETIME(datetime(2026, 1, 1, 9)), -hour, SyncCallback(lambda: 3)),
        ],
    )
    spec = compile_dag(dag).spec
    assert spec["callbacks"] == ["deadline"]
    assert spec["deadlines"] == [
        {"after": "1h"},
        {"after": "1h", "since": "logicalDate"},
        {"after": "0s", "at": "2026-01-01T08:00:00+00:00"},
    ]
    assert [each.call({"run_id": "r"}) for each in dag.deadlines] == ["late r", "b", 3]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: DAG("d", schedule=5), "5 is not a schedule"),
        (lambda: DAG("d", schedule=["s3://a"]), "must hold assets"),
        (lambda: DAG("d", retention={"run": 1}), "did you mean 'runs'"),
        (lambda: DAG("d", deadline=timedelta(1)), "deadline is a DeadlineAlert"),
        (lambda: EmptyOperator(task_id="t", cache=True), "how long a result stays good"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


def test_durations():
    assert [duration(each) for each in (0, 1.5, 10, 300, 7200, 86400)] == ["0s", "1.5s", "10s", "5m", "2h", "1d"]


def test_a_dag_without_tasks_gets_a_warning():
    assert "only when it is called" in compile_dag(DAG("d")).warnings[0]


def test_warnings():
    @task
    def pulls(ti=None):
        # ti.xcom_pull("commented")
        return ti.xcom_pull(task_ids=["far", "beside"])

    harmless = {"email_on_failure": True, "depends_on_past": False}
    with DAG("d", schedule="@daily", allowed_run_types=["manual"], default_args=harmless) as dag:
        EmptyOperator(task_id="far", executor="x") >> EmptyOperator(task_id="near", outlets=[Asset("a")]) >> pulls()
        BashOperator(task_id="beside", bash_command="echo {{ ti.xcom_pull('typo') }}")
    assert compile_dag(dag).warnings == [
        "allowed_run_types is not acted on yet",
        "executor is not acted on yet (task far)",
        "task beside pulls from 'typo', and the DAG has no such task",
        "task pulls pulls from 'beside', which is not upstream of it and may not have run",
    ]


def test_the_spec_does_not_depend_on_the_hash_seed():
    script = """
from kubedag import DAG, EmptyOperator
from kubedag.compiler import compile_dag
with DAG("d", tags=list("abcdef")) as dag:
    [EmptyOperator(task_id=name) for name in set("abcdef")] >> EmptyOperator(task_id="end")
print(compile_dag(dag))
"""
    printed = {subprocess.check_output([sys.executable, "-c", script], env={"PYTHONHASHSEED": seed}) for seed in "123"}
    assert len(printed) == 1


def test_sources_hold_what_the_dag_needs_and_no_more(tmp_path):
    needed = {
        "shipping.py": (
            "from kubedag import DAG, BashOperator\n"
            "from shipped.first import NAME\n"
            "def later():\n    import lazily, json\n"
            "with DAG('d', template_searchpath='scripts'):\n"
            "    BashOperator.partial(task_id='t').expand(bash_command=['run.sh'])\n"
        ),
        "shipped/__init__.py": "",
        "shipped/first.py": "from . import second\nNAME = 1\n",
        "shipped/second.py": "",
        "lazily.py": "",
        "scripts/run.sh": "{% include 'part.sh' %}",
        "scripts/part.sh": "echo é",
    }
    for name, text in {**needed, "shipped/unused.py": "", "other.sh": "", ".env": ""}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (dag,) = load_file(tmp_path / "shipping.py")
    assert sources_of(dag) == needed
    assert dag.test().xcom_pull("t") == "é"


def test_each_edge_tells_which_arguments_take_which_values():
    @task
    def use(first, *rest, named=None, ti=None):
        ti.xcom_pull(task_ids="c", key="extra")

    with DAG("d") as dag:
        a, b, c = (give.override(task_id=name)() for name in "abc")
        c >> use(a, b["rows"][0], named={"deep": [a[1].map(str)]})
        give.override(task_id="each").expand(value=a.zip(b["ids"]))
    assert tasks_of(dag)["use"]["inputs"] == {
        "a": ["first", "named=return_value[1]"],
        "b": ["rest=rows[0]"],
        "c": ["xcom_pull=extra"],
    }
    assert tasks_of(dag)["each"]["inputs"] == {"a": ["value"], "b": ["value=ids"]}


def test_docs_are_written_once_and_within_a_budget(tmp_path):
    (tmp_path / "about.md").write_text("# About\n\nAll of it.")
    with DAG("d", doc_md="about.md") as dag:
        for name, doc in {"a": "One.\n\nTwo.", "b": "One.\n\nTwo.", "c": "é" * 40_000, "d": "Late.\n\nMore."}.items():
            EmptyOperator(task_id=name, doc_md=doc)
    dag.fileloc = str(tmp_path / "d.py")
    tasks = tasks_of(dag)
    assert compile_dag(dag).spec["doc"] == "# About\n\nAll of it."
    assert (tasks["a"]["doc"], tasks["b"]["sameDocAs"], "doc" in tasks["b"]) == ("One.\n\nTwo.", "a", False)
    assert len(tasks["c"]["doc"].encode()) < 50_000 and tasks["c"]["doc"].endswith("pass 48 KiB.*")
    assert (tasks["d"]["description"], "doc" in tasks["d"]) == ("Late.", False)
