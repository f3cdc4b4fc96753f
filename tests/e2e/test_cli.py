"""`kubedag run --cluster`: the examples, and a spread of the conformance cases."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.dags import dag_resource
from tests.support import EXAMPLES, ROOT, Report, check_case, check_example

SPREAD = [
    "ext_nested_mapping",
    "ext_tuple_unpacking",
    "flow_params_conf",
    "flow_pass_dataclass",
    "flow_xcom_survives_failure",
    "map_group_failure_inside",
    "map_over_dict",
    "ops_bash_env",
    "ops_connections_legacy",
    "ops_sql_select",
    "rule_branch_join",
    "rule_teardown_after_failure",
    "rule_timeout_retries",
    "tmpl_dates",
]


def test_the_examples(kubedag):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: check_example(kubedag, name, "--cluster"), EXAMPLES))


@pytest.mark.parametrize("flags", [[], ["--reuse-pods"]], ids=["a pod each", "reused pods"])
def test_a_spread_of_the_conformance_cases(kubedag, flags):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: check_case(kubedag, name, "--cluster", *flags), SPREAD))


def test_trying_a_file_leaves_the_deployed_dag_of_that_name_alone(kubedag, kubectl):
    kubectl.apply(dag_resource("etl", {"id": "deployed", "empty": True}))
    assert Report(kubedag("run", ROOT / "examples/etl.py", "--cluster", "--json")).whole["state"] == "success"
    assert [task["id"] for task in kubectl.get("dag/etl")["spec"]["tasks"]] == ["deployed"]
    assert kubectl.list("dags", "kubedag.io/dag=etl") == []


def test_a_failure_shows_its_traceback_and_large_values_come_whole(kubedag, write):
    path = write("""
        from kubedag import DAG, task

        with DAG("mixed", on_failure_callback=lambda context: {}["no channel"]):
            task(task_id="large")(lambda params: [params["number"], "x" * 9_000_000])()

            @task
            def broken():
                raise ValueError("no luck")

            broken()
    """)
    report = Report(kubedag("run", path, "--cluster", "--json", '--conf={"number": 1.0}'))
    assert repr(report.value("large")) == repr([1.0, "x" * 9_000_000])
    assert 'pipeline.py", line 8, in broken\n    raise ValueError("no luck")' in report.stderr
    assert "the failure callback of the DAG failed: KeyError: 'no channel'" in report.stderr
