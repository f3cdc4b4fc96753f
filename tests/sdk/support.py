"""Two ways to run what a test has built: a whole run in this process, or one attempt against a recording channel."""

import json
import time

from kubedag.execution import run_attempt
from kubedag.xcom import decode, encode


def outcome(dag, **options):
    """By instance, such as `load[2]`: its return value if it succeeded, or else its state."""
    found = {}
    for row in dag.test(**options).report["tasks"]:
        index = row["map_index"]
        name = row["task"] + ("" if index is None else str(index if isinstance(index, list) else [index]))
        found[name] = row["xcom"].get("return_value") if row["state"] == "success" else row["state"]
    return found


class Recorder:
    """A channel that holds what earlier instances gave, and notes all that an attempt asks and says."""

    def __init__(self, states=()):
        self.held = {}
        self.objects = {}
        self.queries = []
        self.bytes_read = 0
        self.pushed = {}
        self.results = []
        self._states = list(states)
        self.stored = {}
        self.asked = []
        """Each question about anything outside the run, with its argument."""
        self.sighting = {"states": [[]]}
        self.earlier = {}
        self.asset_events = {}
        self.trigger_reply = {"outcome": "started"}
        self.cache = {}
        self.written = {}
        self.fields = {}

    def hold(self, task, value, index=(), key="return_value"):
        stored = encode(value, objects=self, label=key, inline_limit=1000)
        self.held.setdefault((task, key), []).append((list(index), stored))

    def read(self, name, offset, size):
        self.bytes_read += size
        return self.objects[name][offset : offset + size]

    def write(self, label, parts):
        name = f"{len(self.objects)}-{label}"
        self.objects[name] = b"".join(parts)
        return name

    def values(self, query):
        self.queries.append(query)
        prefix = query["index"]
        rows = [row for row in self.held.get((query["task"], query["key"]), []) if row[0][: len(prefix)] == prefix]
        return {"total": len(rows), "values": rows[query["offset"] :][: query["limit"]]}

    def states(self, task):
        return [each for each in self._states if task in (None, each["task"])]

    def look(self, query):
        self.asked.append(("look", query))
        return self.sighting

    def previous(self, *, successful):
        self.asked.append(("previous", successful))
        return self.earlier.get(successful)

    def events(self, asset):
        self.asked.append(("events", asset))
        return self.asset_events.get(asset, [])

    def trigger(self, request):
        self.asked.append(("trigger", request))
        return self.trigger_reply

    def recall(self, key):
        return self.cache.get(key)

    def variables(self, name):
        return {each: text for each, text in self.written.items() if name in (None, each)}

    def write_variable(self, name, text, *, replace):
        if replace or self.written.get(name) is None:
            self.written[name] = text
        return self.written[name]

    def push(self, key, value):
        self.stored[key] = value
        self.pushed[key] = decode(value, self)

    def rendered(self, fields):
        self.fields = fields

    def limit(self, seconds):
        pass

    def finish(self, result):
        self.results.append(json.loads(json.dumps(result)))
        if "cache_key" in result:
            self.cache[result["cache_key"]] = {**result, "xcom": self.stored}


def run_info(dag_id="d", spec=None, conf=None):
    moment = "2026-01-02T00:00:00+00:00"
    return {
        "dag_id": dag_id,
        "run_id": "r",
        "run_type": "manual",
        "logical_date": moment,
        "created": moment,
        "conf": conf or {},
        "spec": spec or {},
    }


def attempt(dag, task, channel=None, *, conf=None, run=None, **assigned):
    """The result of one attempt. `dag` may be a function that loads it, and `run` changes the run's fields."""
    channel = channel or Recorder()
    assignment = {
        "attempt": 1,
        "task": task,
        "index": [],
        "try_number": 1,
        "first_started": time.time(),
        "prefix": "",
        "inline_limit": 1000,
        "measure": [],
        "inputs": {},
        **assigned,
    }
    run_attempt(dag if callable(dag) else lambda: dag, run_info(conf=conf) | (run or {}), assignment, channel)
    (result,) = channel.results
    return result
