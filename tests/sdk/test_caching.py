import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from kubedag.loading import import_dags
from kubedag.yaml_dag import build_dag
from tests.sdk.support import Recorder, attempt

HEADER = "import os, threading, time\nfrom kubedag import *\n"
LATER = {"run_id": "later", "logical_date": "2026-02-01T00:00:00+00:00"}


class Runs:
    """Attempts of the task `t` that share a cache. Each loads the file afresh, as a Pod would."""

    def __init__(self, folder):
        self.folder = folder
        self.cache = {}

    def write(self, body, top=""):
        source = f"{HEADER}{top}\nwith DAG('d', params={{'n': 1}}):\n{textwrap.indent(textwrap.dedent(body), '    ')}"
        (self.folder / "cached.py").write_text(source)

    def load(self):
        return import_dags(self.folder / "cached.py")[0]

    def __call__(self, held=(), **options):
        """hit, kept or uncached."""
        self.channel = channel = Recorder()
        channel.cache = self.cache
        for arguments in held:
            channel.hold(*arguments)
        found = []
        channel.recall = lambda key: found.append(self.cache.get(key)) or found[0]
        self.result = attempt(self.load, "t", channel, cache=True, **options)
        assert self.result["outcome"] == "success", self.result
        return "hit" if any(found) else "kept" if "cache_key" in self.result else "uncached"


@pytest.fixture
def runs(tmp_path):
    path, modules = list(sys.path), set(sys.modules)
    yield Runs(tmp_path)
    sys.path[:] = path
    for name in set(sys.modules) - modules:
        if str(tmp_path) in str(getattr(sys.modules[name], "__file__", "")):
            del sys.modules[name]


def test_a_hit_gives_everything_back_without_running(runs, capsys):
    runs.write("""
        @task.branch(outlets=[Asset("a")])
        def t(ti, outlet_events):
            print("working")
            ti.xcom_push("parts", [1, 2])
            outlet_events["a"].extra = {"n": 1}
            return "yes"
        t() >> [EmptyOperator(task_id="yes"), EmptyOperator(task_id="no")]
    """)
    measure = [[["parts"], False]]
    assert runs(measure=measure) == "kept"
    first = runs.result
    assert {"lengths", "skip", "updates"} < first.keys()
    assert runs(measure=measure, run=LATER, try_number=2) == "hit"
    assert runs.result | {"cache_key": first["cache_key"]} == first
    assert runs.channel.pushed == {"parts": [1, 2], "return_value": "yes"}
    assert capsys.readouterr().out.count("working") == 1


@pytest.mark.parametrize(
    ("body", "change"),
    [
        ("task(lambda ds: ds, task_id='t')()", {"run": LATER}),
        ("task(lambda day: day, task_id='t')('{{ ds }}')", {"run": LATER}),
        ("task(lambda params: params['n'], task_id='t')()", {"conf": {"n": 1.0}}),
        ("BashOperator(task_id='t', bash_command='echo {{ params.n }}')", {"conf": {"n": 2}}),
        ("BashOperator(task_id='t', bash_command='echo $AIRFLOW_CTX_DAG_RUN_ID')", {"run": LATER}),
    ],
)
def test_the_context_values_that_a_task_takes_are_inputs(runs, body, change):
    runs.write(body)
    assert [runs(), runs(), runs(**change)] == ["kept", "hit", "kept"]


def test_upstream_values_count_by_content(runs):
    pandas = pytest.importorskip("pandas")
    runs.write("task(lambda frames: len(frames), task_id='t')(task(lambda x: x, task_id='up').expand(x=[1, 2]))")

    def frames(last):
        return [("up", pandas.DataFrame({"a": [n, None], "b": ["x", None]}), [at]) for at, n in enumerate([1, last])]

    assert [runs(frames(2)), runs(frames(2)), runs(frames(3))] == ["kept", "hit", "kept"]


def test_a_mapped_instance_is_known_by_its_item(runs):
    runs.write("task(lambda x: x, task_id='t').expand(x=[7, 8, 7])")
    assert [runs(index=[position]) for position in range(3)] == ["kept", "kept", "hit"]


@pytest.mark.parametrize("name", ["helper.py", "scripts/job.sh"])
def test_files_beside_the_dag_are_code(runs, name):
    runs.write("task(lambda: 1, task_id='t')()")
    (runs.folder / "scripts").mkdir()
    (runs.folder / name).write_text("# one")
    assert runs() == "kept"
    (runs.folder / "output.csv").write_text("not code")
    assert runs() == "hit"
    (runs.folder / name).write_text("# two")
    assert runs() == "kept"


def test_installed_packages_are_code(runs, tmp_path_factory, monkeypatch):
    runs.write("task(lambda: 1, task_id='t')()")
    record = tmp_path_factory.mktemp("site") / "thing-1.dist-info/RECORD"
    record.parent.mkdir()
    record.write_text("one")
    monkeypatch.syspath_prepend(record.parents[1])
    assert [runs(), runs()] == ["kept", "hit"]
    record.write_text("two")
    assert runs() == "kept"


@pytest.mark.parametrize(
    "body",
    [
        "task(lambda: NOW, task_id='t')()",
        "task(lambda: helper(), task_id='t')()",
        "task(lambda: Settings().now, task_id='t')()",
        "task((lambda now: lambda: now)(NOW), task_id='t')()",
        "task(lambda now=NOW: now, task_id='t')()",
        "BashOperator(task_id='t', bash_command='true', skip_on_exit_code=NOW)",
    ],
)
def test_values_from_the_import_are_inputs(runs, body):
    data = runs.folder / "now.txt"
    top = f"import pathlib\nNOW = int(pathlib.Path({str(data)!r}).read_text())\n"
    runs.write(body, top + "def helper(): return NOW\nclass Settings: now = NOW")
    data.write_text("1")
    assert [runs(), runs()] == ["kept", "hit"]
    data.write_text("2")
    assert runs() == "kept"


def test_values_of_a_loaded_module_that_the_task_imports_itself_are_inputs(runs):
    (runs.folder / "stamps.py").write_text("NOW = 1")
    runs.write("@task\ndef t():\n    from stamps import NOW\n    return NOW\nt()", "import stamps")
    assert [runs(), runs()] == ["kept", "hit"]
    sys.modules["stamps"].NOW = 2
    assert runs() == "kept"


def test_variables_are_inputs_and_pods_are_not(runs, monkeypatch, capsys):
    runs.write("task(lambda: len(Variable.get('word')), task_id='t')()")
    monkeypatch.setenv("AIRFLOW_VAR_WORD", "swordfish")
    assert runs() == "kept"
    for name in ("HOSTNAME", "DB_SERVICE_HOST", "DB_SERVICE_PORT", "DB_PORT", "DB_PORT_80_TCP_ADDR"):
        monkeypatch.setenv(name, "other")
    assert runs() == "hit"
    monkeypatch.setenv("AIRFLOW_VAR_WORD", "marlin")
    assert runs() == "kept"
    assert "swordfish" not in str([runs.cache, capsys.readouterr()])


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("task(lambda: get_current_context()['ds'], task_id='t')()", "read ds"),
        ("task(lambda: get_current_context()['params'], task_id='t')()", "read params"),
        ("task(lambda ti: ti.xcom_pull('up'), task_id='t')()", "read ti.xcom_pull"),
        ("task.bash(lambda: 'echo {{ run_id }}', task_id='t')()", "read run_id"),
        ("task(lambda **context: 1, task_id='t')()", "**context takes the whole context"),
        ("task(lambda dag_run: 1, task_id='t')()", "parameter dag_run cannot be compared"),
        ("lock = threading.Lock()\ntask(lambda: lock.locked(), task_id='t')()", "it holds a lock"),
        ("task.sensor(lambda: True, task_id='t')()", "waits for something"),
    ],
)
def test_what_cannot_be_known_is_not_cached(runs, body, reason, capsys):
    runs.write(body)
    assert runs() == "uncached"
    assert reason in capsys.readouterr().err


def test_code_imported_from_elsewhere_while_running_is_not_cached(runs, capsys):
    (runs.folder / ".lib").mkdir()
    (runs.folder / ".lib/afar.py").write_text("N = 1")
    sys.path.append(str(runs.folder / ".lib"))
    runs.write("task(lambda: __import__('afar').N, task_id='t')()")
    assert runs() == "uncached"
    assert "imported afar" in capsys.readouterr().err


def test_a_yaml_task_is_known_by_its_spec(runs):
    def run(script):
        spec = {"tasks": [{"id": "t", "python": f"def f():\n    return {script}"}]}
        runs.load = lambda: build_dag("d", spec)
        return runs(run={"spec": spec})

    assert [run("1"), run("1"), run("2")] == ["kept", "hit", "kept"]


def test_the_key_is_the_same_in_another_process_and_folder(tmp_path):
    top = """
        import dataclasses, enum, functools, logging, re, pendulum, pydantic
        log, WORDS, PATTERN = logging.getLogger(__name__), {"a", "b", "c", "d"}, re.compile("a+")
        Color = enum.Enum("Color", "RED BLUE")
        @dataclasses.dataclass
        class Point:
            x: int = 1
        class Row(pydantic.BaseModel):
            n: int = 2
        @functools.cache
        def double(x):
            return 2 * x
    """
    body = """
        @task(start_date=pendulum.now())
        def t(day):
            log.info("%s", [PATTERN, Color.RED, os.environ.get("HOME")])
            return double(Point().x) + len(WORDS) + Row().n
        t(pendulum.datetime(2026, 1, 1, tz="Europe/Paris"))
    """
    script = (
        "import json, os, runpy, sys, pathlib; from kubedag.loading import import_dags;"
        "del os.environ['PYTHONHASHSEED']; attempt = runpy.run_path(sys.argv[1])['attempt'];"
        "print(json.dumps(attempt(import_dags(pathlib.Path(sys.argv[2]))[0], 't', cache=True)))"
    )
    keys = set()
    for seed in "12":
        (tmp_path / seed).mkdir()
        Runs(tmp_path / seed).write(body, textwrap.dedent(top))
        command = [sys.executable, "-c", script, Path(__file__).with_name("support.py"), tmp_path / seed / "cached.py"]
        output = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed})
        keys.add(json.loads(output)["cache_key"])
    assert len(keys) == 1
