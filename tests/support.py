"""The `kubedag` command as users call it, and what the examples and recorded cases should give."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
KUBEDAG = Path(sys.executable).with_name("kubedag")

SQLITE = '{"conn_type": "sqlite", "host": ":memory:"}'
EXAMPLE_FLAGS = ["--logical-date=2026-01-02", f"--env=AIRFLOW_CONN_SHOP={SQLITE}"]
EXAMPLES = {
    "classic_and_decorated.py": ("report", "5 words, the longest being directions"),
    "config_driven.py": ("count", "2 large and 1 small"),
    "etl.py": ("load", "sold 15.00, or 5.00 an order"),
    "frame_statistics.py": ("report", "a: 2, b: 15"),
    "hello.yaml": ("total", 30),
    "regions.py": ("aggregate", "684 in all, led by west"),
    "sql_query.py": ("report", "7 x pad, 12 x pen"),
    "templated_bash.py": ("pack", "orders-20260102.csv + customers-20260102.csv"),
    "validate_sources.py": ("report", "loaded Ada, Alan, Grace; rejected 2"),
    "word_count.yaml": ("report", "10 words on 2026-01-02"),
}
CASES = {path.stem: path for path in sorted((ROOT / "tests/conformance").glob("*/*.py"))}


def kubedag(*arguments, **options):
    return subprocess.run([KUBEDAG, *map(str, arguments)], capture_output=True, text=True, check=False, **options)


class Report:
    """What `kubedag run --json` printed, by instance: `load`, `load[2]` or `load[[0, 1]]`."""

    def __init__(self, done):
        assert done.returncode in (0, 1) and done.stdout, done.stderr
        self.stderr = done.stderr
        self.whole = json.loads(done.stdout)
        self.tasks = {title(task): task for task in self.whole["tasks"]}
        self.states = {name: task["state"] for name, task in self.tasks.items()}
        assert done.returncode == (self.whole["state"] != "success")

    def value(self, name):
        assert self.states[name] == "success", self.stderr
        return self.tasks[name]["xcom"].get("return_value")


def title(task):
    return task["task"] + ("" if task["map_index"] is None else f"[{task['map_index']}]")


def check_example(command, name, *flags):
    task, value = EXAMPLES[name]
    assert Report(command("run", ROOT / "examples" / name, "--json", *EXAMPLE_FLAGS, *flags)).value(task) == value


def check_case(command, name, *flags):
    expected = json.loads(CASES[name].with_suffix(".json").read_text())
    flags += (f"--dag={expected['dag']}", f"--conf={json.dumps(expected['conf'])}")
    flags += (f"--logical-date={expected['logical_date']}", *(f"--env={k}={v}" for k, v in expected["env"].items()))
    report = Report(command("run", CASES[name], "--json", *flags))
    wanted = {title(task): task for task in expected["tasks"]}
    # A field that a case leaves out is not compared. As JSON, so that 1, 1.0 and true differ.
    got = {name: {field: task[field] for field in wanted.get(name, task)} for name, task in report.tasks.items()}
    assert json.dumps(got, sort_keys=True, indent=1) == json.dumps(wanted, sort_keys=True, indent=1), report.stderr
    assert report.whole["state"] == expected["state"]


def samples(page):
    """A page of metrics, by each sample's name without `kubedag_`, then its label values in the order of the labels."""
    from prometheus_client.parser import text_string_to_metric_families

    found = (sample for family in text_string_to_metric_families(page) for sample in family.samples)
    return {
        " ".join([each.name.removeprefix("kubedag_"), *(value for _, value in sorted(each.labels.items()))]): each.value
        for each in found
    }
