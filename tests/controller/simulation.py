"""Drives a run's engine by hand, with no workers, store or real time."""

import json

from kubedag_controller.engine.facts import Ended, Started, Woke, to_record
from kubedag_controller.engine.instance import State
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.problems import parse
from kubedag_controller.resources.resolve import resolve
from kubedag_controller.runs.run import Header, Run

CODE = {"file": "dag.py", "sources": {"dag.py": ""}}


def new_run(*tasks, conf=None, uid="uid", **spec):
    """A run of a compiled DAG with these tasks."""
    date = "2026-01-02T00:00:00+00:00"
    header = Header("ns", "run", uid, "dag", "dag", "run", "manual", date, date, conf or {})
    return Run.begin(header, resolve(parse(DagSpec, {"tasks": list(tasks), "code": CODE, **spec})), 0)


def through_json(value):
    return json.loads(json.dumps(value))


class Simulation:
    def __init__(self, *tasks, **spec):
        self.run = new_run(*tasks, **spec)
        self.engine = self.run.engine
        self.now = 0.0
        self.records = []

    def apply(self, fact):
        self.records.append(through_json(to_record(fact)))
        return self.engine.apply(fact)

    def instances(self, state):
        return [each for each in (*self.engine.table, *self.engine.callbacks) if each.state is state]

    def start(self, instance):
        self.apply(Started(self.now, *instance.key, "worker"))

    def end(self, instance, outcome="success", **result):
        return self.apply(Ended(self.now, instance.attempts[-1].id, {"outcome": outcome, **result}))

    def play(self, title, outcome="success", **result):
        """Start and end the instance with this title, such as `load[2]`."""
        (instance,) = (each for each in self.instances(State.QUEUED) if each.title == title)
        self.start(instance)
        return self.end(instance, outcome, **result)

    def wake(self):
        self.now = self.engine.wake_at
        return self.apply(Woke(self.now))

    def states(self):
        return {each.title: each.state.value for each in (*self.engine.table, *self.engine.callbacks)}


def listing(length):
    """The result of a task that returned a list."""
    return {"xcom": {"return_value": {"format": "test", "text": ""}}, "lengths": {"[]": length}}
