"""What each run of the workload should give, and the checks on what it did."""

import random
import zlib
from collections import defaultdict
from typing import NamedTuple


def _each(task, count):
    return " ".join(f"{task}[{position}]" for position in range(count))


# From a run's `n` to its result, and the instances before `result` that run.
SHAPES = {
    "wait": lambda n: (n, "later child number"),
    "groups": lambda n: (6 * n + 9, f"numbers {_each('double', 3)} {_each('increment', 3)}"),
    "chain": lambda n: (2 * n + 1, "number double increment"),
    "fan": lambda n: (6 * n + 6, f"numbers {_each('double', 3)}"),
    "retry": lambda n: (n + 2, "flaky"),
    "branch": lambda n: (n + 1, "number choose increment") if n % 2 else (2 * n, "number choose double"),
    "pool": lambda n: (3 * n + 6, f"numbers {_each('increment', 3)}"),
    "large": lambda n: (
        sum(zlib.crc32(random.Random(seed).randbytes(2**20)) for seed in (n, n + 1)),
        f"blobs {_each('checksum', 2)}",
    ),
}


class Planned(NamedTuple):
    name: str
    dag: str
    n: int
    value: int
    instances: frozenset[tuple[str, str]]
    """Those that must run, each as a run id and a title."""


def plan(count, rng):
    """Shapes in turn. Each has Pod reuse in every other round."""
    runs = []
    for position in range(count):
        lap, place = divmod(position, len(SHAPES))
        shape, n = [*SHAPES][place], rng.randrange(10**6)
        dag = f"{shape}-{'reused' if (lap + place) % 2 else 'fresh'}"
        name, (value, titles) = f"{dag}-{position}", SHAPES[shape](n)
        instances = {(name, title) for title in (*titles.split(), "result")}
        runs.append(Planned(name, dag, n, value, frozenset(instances | _child(name, shape))))
    return runs


def _child(name, shape):
    return {(f"{name}-child", "number")} if shape == "wait" else set()


def instance_of(entry):
    return entry["run"], entry["task"] + "".join(f"[{position}]" for position in entry["index"])


def executed(ledger):
    return {instance_of(entry) for entry in ledger if entry["event"] == "began"}


def wrong_values(runs, statuses, values):
    for run in runs:
        if (status := statuses[run.name]).get("phase") != "Succeeded":
            yield f"{run.name} did not succeed: {status.get('phase')}, {status.get('message')}"
        elif values[run.name] != [run.value]:
            yield f"{run.name} gave {values[run.name]} instead of {run.value}"


def wrong_instances(runs, ledger):
    wanted, found = {each for run in runs for each in run.instances}, executed(ledger)
    yield from (f"{title} of {run} never ran" for run, title in sorted(wanted - found))
    yield from (f"{title} of {run} ran, and should not have" for run, title in sorted(found - wanted))


def repeats(ledger):
    """An execution may be repeated only if its result was never acknowledged.

    Attempts are compared by number and not by their place in the ledger, since one that was given up may be slow to
    write there. An acknowledged failure ends its try, and an acknowledged success its instance.
    """
    executions = defaultdict(list)
    for entry in ledger:
        if entry["event"] == "began":
            executions[instance_of(entry)].append(entry)
    for (run, title), entries in executions.items():
        if len({entry["attempt"] for entry in entries}) < len(entries):
            yield f"an attempt of {title} of {run} ran twice: {entries}"
    successes = defaultdict(set)
    for end in (entry for entry in ledger if entry["event"] == "acknowledged"):
        run, title = instance = instance_of(end)
        later = [entry for entry in executions[instance] if entry["attempt"] > end["attempt"]]
        if end["outcome"] == "success":
            successes[instance].add(end["attempt"])
            if later or len(successes[instance]) > 1:
                yield f"{title} of {run} ran again after its success was acknowledged: {executions[instance]}"
        elif end["outcome"] == "failed" and any(entry["try_number"] <= end["try_number"] for entry in later):
            yield f"{title} of {run} repeated a try after its failure was acknowledged: {executions[instance]}"


def wrong_authors(ledger, authors):
    """`authors` has the attempt that each instance's stored values came from. Any but the last was given up."""
    last = defaultdict(int)
    for entry in (entry for entry in ledger if entry["event"] == "began"):
        last[instance_of(entry)] = max(last[instance_of(entry)], entry["attempt"])
    for (run, title), attempt in authors.items():
        if attempt != last[run, title]:
            yield f"{title} of {run} has the values of attempt {attempt}, and its last was {last[run, title]}"


def crowding(ledger, authors, slots):
    """An attempt that was given up may run on beside others, so only those count whose values were kept."""
    inside = set()
    for entry in (entry for entry in ledger if entry["event"] in ("entered", "left")):
        if authors.get(instance := instance_of(entry)) == entry["attempt"]:
            inside ^= {instance}
            if len(inside) > slots:
                yield f"a pool of {slots} had {sorted(inside)} at once"


def leftovers(pods, pool):
    yield from (f"the Pod {pod['metadata']['name']} is left over" for pod in pods)
    if (status := pool.get("status")) != {"used": 0, "waiting": 0}:
        yield f"the pool is not free: {status}"
