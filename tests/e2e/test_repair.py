"""Cancel, retry, clear and mark as DAGAction resources, and cached results."""

from tests.e2e import dags
from tests.e2e.dags import HELD, act, deploy, ended, instances, python, trigger
from tests.e2e.kubectl import eventually


def test_clearing_keeps_other_results_and_expands_afresh(release, kubectl):
    numbers = python("numbers", "def numbers(ti): return list(range(4 - ti.try_number))")
    each = python("each", "def each(n, ti): return n + 10 * ti.try_number", expand={"n": {"fromTask": "numbers"}})
    total = python("total", "def total(all): return sum(all)", args={"all": {"fromTask": "each"}})
    ended(kubectl, run := trigger(kubectl, deploy(kubectl, numbers, each, total, defaults={"reusePods": True})))
    assert act(kubectl, clear={"run": run, "task": "each", "index": [1]})["message"] == "2 instances are cleared"
    assert ended(kubectl, run)["phase"] == "Succeeded"
    assert dags.values(release, run) == {"numbers": [[0, 1, 2]], "each": [10, 21, 12], "total": [43]}
    act(kubectl, clear={"run": run, "task": "numbers"})
    ended(kubectl, run)
    assert dags.values(release, run) == {"numbers": [[0, 1]], "each": [20, 31], "total": [51]}
    assert "did you mean 'each'" in act(kubectl, clear={"run": run, "task": "eahc"})["message"]
    assert "there is no DAGRun" in act(kubectl, retry={"run": "nowhere"})["message"]
    assert "exactly one" in act(kubectl, retry={"run": run}, cancel={"run": run})["message"]


def test_a_retry_keeps_the_runs_version_unless_it_asks_for_the_latest(release, kubectl):
    good = python("good", "def good(): return 1")
    dag = deploy(kubectl, good, python("bad", "def bad(): 1 / 0", after=["good"]))
    run = trigger(kubectl, dag)
    assert ended(kubectl, run)["phase"] == "Failed"
    kubectl.apply(dags.dag_resource(dag, good, python("bad", "def bad(): return 2", after=["good"])))
    act(kubectl, retry={"run": run})
    assert ended(kubectl, run)["phase"] == "Failed"
    act(kubectl, retry={"run": run, "latest": True})
    final = kubectl.wait(f"dagrun/{run}", "Complete")
    assert dags.condition(final, "Failed") is None
    assert instances(release, run) == {"good": ("success", 1), "bad": ("success", 3)}


def test_a_running_task_can_be_cleared_cancelled_and_marked(release, kubectl):
    tidy = python("tidy", "def tidy(): pass", role="teardown", after=["next"])
    run = trigger(kubectl, deploy(kubectl, python("held", HELD), dags.empty("next", after=["held"]), tidy))
    first = dags.pod_that_logged(kubectl, run, "holding")
    act(kubectl, clear={"run": run, "task": "held"})
    dags.pod_that_logged(kubectl, run, "holding", other_than=first)
    act(kubectl, cancel={"run": run})
    assert dags.condition(kubectl.wait(f"dagrun/{run}", "Failed"), "Failed")["reason"] == "Cancelled"
    assert instances(release, run) == {"held": ("failed", 2), "next": ("skipped", 0), "tidy": ("success", 1)}
    eventually(lambda: not dags.pods(kubectl, run))
    act(kubectl, mark={"run": run, "task": "held", "state": "success"})
    act(kubectl, retry={"run": run})
    assert ended(kubectl, run)["phase"] == "Succeeded"
    assert instances(release, run)["held"] == ("success", 2)


def test_a_run_that_never_started_can_be_cancelled_and_retried(kubectl):
    run = trigger(kubectl, dag := dags.unique("absent"))
    dags.waits(kubectl, run, "there is no DAG")
    assert act(kubectl, cancel={"run": run})["phase"] == "Succeeded"
    assert dags.status(kubectl, run)["message"] == "it was cancelled"
    kubectl.apply(dags.dag_resource(dag, dags.empty("a")))
    assert act(kubectl, retry={"run": run})["phase"] == "Succeeded"
    assert ended(kubectl, run)["phase"] == "Succeeded"


def test_a_cached_result_is_reused_until_an_input_changes_or_its_data_is_missing(release, kubectl, s3):
    source = "import uuid\ndef slow(n): return [uuid.uuid4().hex] * 1000"
    slow = python("slow", source, args={"n": {"fromParam": "n"}}, cache="1h")
    pick = python("pick", "def pick(all): return all[-1]", args={"all": {"fromTask": "slow"}})
    dag = deploy(kubectl, slow, pick, params=[{"name": "n", "default": 1}], defaults={"reusePods": True})

    def run_with(n):
        ended(kubectl, run := trigger(kubectl, dag, conf={"n": n}))
        return run, dags.values(release, run)["pick"]

    origin, first = run_with(1)
    assert run_with(1)[1] == first != run_with(2)[1]
    (key,) = (key for key in dags.objects(s3, release, origin) if "/xcom/" in key)
    s3.delete_object(Bucket=release.bucket, Key=key)
    assert run_with(1)[1] != first
