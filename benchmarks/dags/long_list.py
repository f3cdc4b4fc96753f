"""A map over a list of much text."""

import os

from kubedag import DAG, task


@task
def texts(params):
    return [os.urandom(params["length"] // 2).hex() for _ in range(params["count"])]


@task
def measure(text):
    return len(text)


@task
def expect(lengths, params):
    assert list(lengths) == [params["length"]] * params["count"]


with DAG("long_list", params={"count": 2, "length": 2}):
    expect(measure.expand(text=texts()))
