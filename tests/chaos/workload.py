"""The DAGs that chaos runs, each with and without Pod reuse. No task but `flaky` has a retry to hide a fault behind."""

import random
import time
import zlib
from datetime import timedelta

from kubedag import DAG, TriggerDagRunOperator, task, task_group


def note(context):
    import ledger

    ledger.began(context)
    # So that kills find tasks at work.
    time.sleep(0.3)


@task
def number(params):
    return params["n"]


@task
def numbers(params):
    return [params["n"], params["n"] + 1, params["n"] + 2]


@task
def double(value):
    return 2 * value


@task
def increment(value):
    return value + 1


@task(trigger_rule="none_failed")
def result(values):
    return sum(value for value in values if value is not None)


def chain():
    result([increment(double(number()))])


def fan():
    result(double.expand(value=numbers()))


def groups():
    @task_group(prefix_group_id=False)
    def each(value):
        return increment(double(value))

    result(each.expand(value=numbers()))


def branch():
    @task.branch
    def choose(value):
        return "increment" if value % 2 else "double"

    value = number()
    ways = [increment(value), double(value)]
    choose(value) >> ways
    result(ways)


def retry():
    @task(retries=1, retry_delay=timedelta(seconds=1))
    def flaky(params, ti):
        if ti.try_number == 1:
            raise RuntimeError("the first try fails")
        return params["n"] + ti.try_number

    result([flaky()])


def pool():
    @task(pool="chaos")
    def increment(value, **context):
        import ledger

        ledger.note("entered", context)
        time.sleep(1)
        ledger.note("left", context)
        return value + 1

    result(increment.expand(value=numbers()))


def large():
    @task
    def blobs(params):
        print("a log that goes to the bucket " * 1000)
        return [random.Random(params["n"] + position).randbytes(2**20) for position in range(2)]

    @task
    def checksum(blob):
        return zlib.crc32(blob)

    result(checksum.expand(blob=blobs()))


def wait():
    @task.sensor(mode="reschedule", poke_interval=1)
    def later(dag_run):
        return time.time() > dag_run.logical_date.timestamp() + 3

    child = TriggerDagRunOperator(
        task_id="child", trigger_dag_id="child", trigger_run_id="{{ run_id }}-child", wait_for_completion=True
    )
    [later(), child] >> result([number()])


def child():
    number()


def define(name, shape, *, reuse):
    with DAG(name, params={"n": 0}, reuse_pods=reuse, disruption_retries=50, default_args={"pre_execute": note}) as dag:
        shape()
    return dag


DAGS = [
    define("child", child, reuse=False),
    *(
        define(f"{shape.__name__}-{mode}", shape, reuse=mode == "reused")
        for shape in (chain, fan, groups, branch, retry, pool, large, wait)
        for mode in ("fresh", "reused")
    ),
]
