"""What the UI is timed on."""

import random

from airflow.sdk import DAG, task


@task
def numbers(params=None):
    return list(range(params["width"]))


@task
def increment(value):
    print(f"adding one to {value}")
    if value % 100 == 99:
        raise ValueError(f"{value} is unlucky")
    return value + 1


@task
def total(values):
    return sum(values)


@task
def step(left=0, right=0):
    return max(left, right) + 1


@task
def talk(params=None):
    for number in range(params["megabytes"] * 1000):
        print(f"batch {number:08} ".ljust(999, "."))


with DAG("wide", schedule=None, params={"width": 100}):
    total(increment.expand(value=numbers()))

with DAG("talkative", schedule=None, params={"megabytes": 1}):
    talk()

with DAG("mesh", schedule=None):
    # 20 layers of 25 tasks. Each takes the value before it, and another from up to three layers back.
    chance, layers = random.Random(0), [[step() for _ in range(25)]]
    for _ in range(19):
        others = [chance.choice(layers[-3:])[(at + chance.randint(1, 3)) % 25] for at in range(25)]
        layers.append([step(before, other) for before, other in zip(layers[-1], others, strict=True)])
