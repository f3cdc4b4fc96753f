"""One large value from one task to the next. Each logs when it held the value, and its process's peak memory."""

import resource
import time

import numpy
import pandas

from kubedag import DAG, task

COLUMNS = 10


def log_peak(_context):
    print("peak:", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)


@task(on_success_callback=log_peak)
def make(kind, params):
    # Random, so that compression cannot flatter the result.
    random = numpy.random.default_rng()
    if kind == "bytes":
        value = b"".join([random.bytes(params["size"] // 1000)] * 1000)
    else:
        rows = params["size"] // 8 // COLUMNS
        value = pandas.DataFrame({f"c{number}": random.random(rows) for number in range(COLUMNS)}, copy=False)
    print("held:", time.time())
    return value


@task(on_success_callback=log_peak)
def take(value, params):
    print("held:", time.time())
    assert (len(value) if isinstance(value, bytes) else value.size * 8) == params["size"]


for kind in ("bytes", "frame"):
    with DAG(kind, params={"size": 80_000}):
        take(make(kind))
