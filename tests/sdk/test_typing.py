"""A type checker accepts a typed DAG, and finds a wrong argument to a task."""

import re
from pathlib import Path

from mypy import api

TYPED = """
from kubedag import DAG, BashOperator, Context, EmptyOperator, TaskInstance, dag, task, task_group, teardown

@task
def numbers(count: int) -> list[int]:
    return list(range(count))

@task(retries=2)
def scale(value: int, factor: int = 2, ti: TaskInstance | None = None) -> int:
    return value * factor

@task.bash
def show(values: list[int]) -> str:
    return f"echo {len(values)}"

@teardown
def clean(name: str) -> None: ...

def alert(context: Context) -> None: ...

@task_group
def each(value: int) -> int:
    return scale(scale(value))

@dag(schedule=None, on_failure_callback=alert)
def pipeline(count: int = 3) -> None:
    values = numbers(count)
    first, second = numbers(2)
    scaled = scale.partial(factor=first).expand(value=values.map(abs).concat([1]))
    shell = BashOperator(task_id="shell", bash_command=show(scaled), env={"N": values[0]})
    [shell, each.expand(value=values)] >> EmptyOperator(task_id="end") >> clean(shell.output)
    scale.override(task_id="other")(second) >> [shell]

    scale("three")  # wrong
    scale(values, factr=2)  # wrong
    scale.override(retries=1)()  # wrong
    clean(3)  # wrong
    each("x")  # wrong

built: DAG = pipeline(count=4)
pipeline(count="4")  # wrong
"""


def test_mypy_rejects_exactly_the_wrong_lines(tmp_path):
    (file := tmp_path / "typed.py").write_text(TYPED)
    (config := tmp_path / "mypy.ini").write_text(f"[mypy]\nstrict = True\nmypy_path = {Path('sdk').absolute()}\n")
    report, _, _ = api.run([str(file), f"--config-file={config}", f"--cache-dir={tmp_path}", "--follow-imports=silent"])
    rejected = {int(line) for line in re.findall(r"typed\.py:(\d+): error", report)}
    assert rejected == {number for number, line in enumerate(TYPED.splitlines(), 1) if line.endswith("# wrong")}, report
