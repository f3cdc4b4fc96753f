"""Too many boxes for the fine layout. Its first task fails, so that it ends at once."""

from kubedag import DAG, Label, TaskGroup, task


@task
def step(before=None):
    raise ValueError


with DAG("tables", schedule=None):
    start, checks = step.override(task_id="start")(), []
    for number in range(32):
        with TaskGroup(f"table_{number:02}"):
            first = step(start)
            with TaskGroup("checks"):
                checks.append(step(step(first)))
    checks[-1] >> Label("last") >> step.override(task_id="end")(checks)
