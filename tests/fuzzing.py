"""Seeded changes to JSON. FUZZ_SEED and FUZZ_SCALE give other and longer searches than the usual one."""

import copy
import os
import random

SEED = int(os.environ.get("FUZZ_SEED", 1))
SCALE = float(os.environ.get("FUZZ_SCALE", 1))

NUMBERS = [0, 1, 2, 3, -1, 0.5, 2**31, 2**63 - 1, 2**63, 10**30, 10**400, 1e300, -1e300, float("inf"), float("nan")]
TEXTS = ["", "a", "/", "..", "../../x", "\0", "\n", "\ud800", "\udcff", "é", "x" * 300, "9" * 300, "{0}", "%s"]
DATES = ["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "2026-01-02", "2026-01-02T00:00:00+00:00:01.5"]
ODDITIES = [None, True, False, [], {}, [[]], [None], {"": None}, *NUMBERS, *TEXTS, *DATES]


def rounds(count):
    """The same generator, this many times."""
    return [random.Random(SEED)] * int(count * SCALE)


def mutated(value, rng, extras=()):
    """A copy with a few parts replaced, removed, repeated or renamed. Most new parts have the type of the old."""
    root = [copy.deepcopy(value)]
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        places = list(_places(root))
        parent, key = rng.choice(places)
        old, choice = parent[key], rng.random()
        candidates = rng.choice([ODDITIES, extras or ODDITIES, [each[at] for each, at in places]])
        if choice < 0.1 and parent is not root:
            del parent[key]
        elif choice < 0.2 and isinstance(parent, dict):
            parent[rng.choice(TEXTS)] = parent.pop(key)
        elif choice < 0.2 and parent is not root:
            parent.insert(key, copy.deepcopy(old))
        else:
            alike = [each for each in candidates if _kind(each) is _kind(old)] if choice < 0.75 else []
            parent[key] = copy.deepcopy(rng.choice(alike or candidates))
    return root[0]


def _kind(value):
    return float if type(value) is int else type(value)


def _places(container):
    for key in container if isinstance(container, dict) else range(len(container)):
        yield container, key
        if isinstance(container[key], dict | list):
            yield from _places(container[key])
