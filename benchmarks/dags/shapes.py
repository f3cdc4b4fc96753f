"""One DAG of the shape in $SHAPE, of about $SIZE instances or lines. yaml_shapes.py has the same ones in YAML."""

import os

from kubedag import DAG, task, task_group

SIZE = int(os.environ["SIZE"])


@task
def numbers(count):
    return list(range(count))


@task
def add(a, b=1):
    return a + b


@task
def expect(values, count):
    assert len(list(values)) == count


@task
def talk(count):
    for number in range(count):
        print("this is line", number, "of a task that has much to say")


def tasks():
    expect([add.override(task_id=f"add_{number}")(number) for number in range(SIZE)], SIZE)


def chain():
    value = 0
    for number in range(SIZE):
        value = add.override(task_id=f"add_{number}")(value)


def group():
    @task_group
    def twice(a):
        return add(add(a))

    expect(twice.expand(a=numbers(SIZE // 2)), SIZE // 2)


def cross():
    expect(add.expand(a=numbers(SIZE // 2), b=numbers(2)), SIZE // 2 * 2)


def maps():
    expect(add.expand(a=add.expand(a=numbers(SIZE // 2))), SIZE // 2)


def flatten():
    expect(add.expand(a=numbers.expand(count=[1] * (SIZE // 2)).flatten()), SIZE // 2)


def logs():
    talk(SIZE)


with DAG(os.environ["DAG_ID"]):
    globals()[os.environ["SHAPE"]]()
