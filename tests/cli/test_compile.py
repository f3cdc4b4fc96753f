import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubedag_cli.source import kube_yaml
from kubedag_cli.source.files import read
from tests.support import ROOT, Report, kubedag

REGIONS = ROOT / "examples/regions.py"


def test_a_manifest_is_short_readable_and_the_same_each_time():
    outputs = {kubedag("compile", REGIONS, env=os.environ | {"PYTHONHASHSEED": seed}).stdout for seed in "123"}
    (text,) = outputs
    graph, _, code = text.partition("  code:\n")
    assert len(graph.splitlines()) < 25
    assert "        def list_regions() -> list[str]:\n" in code
    assert str(ROOT) not in text


def test_a_manifest_carries_the_modules_that_its_file_imports(write, tmp_path):
    write("RATE = 3\n", "project/settings/rates.py")
    write("SECRET = 'unrelated'\n", "project/other.py")
    source = """
        from kubedag import DAG, task

        with DAG("rates"):
            @task
            def rate():
                from settings.rates import RATE
                return RATE

            rate()
    """
    manifest = write(kubedag("compile", write(source, "project/pipeline.py")).stdout, "compiled/rates.yaml")
    (tmp_path / "project").rename(tmp_path / "gone")
    assert "unrelated" not in manifest.read_text()
    assert Report(kubedag("run", manifest, "--json")).value("rate") == 3


def test_two_dags_that_would_share_a_name_are_refused(write):
    done = kubedag("compile", write("from kubedag import DAG\na, b = DAG('my_dag'), DAG('my-dag')\n"))
    assert (done.returncode, done.stdout) == (2, "")
    assert "would both be named 'my-dag'" in done.stderr


def test_check_reports_each_file_and_one_broken_file_hides_no_other(write, tmp_path):
    write("from airflow import DAG\nimport no_such_package\n", "a.py")
    write("from airflow import DAG\ndag = DAG('fine')\n", "b.py")
    write("raise SystemExit('not a DAG file')\n", "setup.py")
    done = kubedag("check", tmp_path, "--json")
    broken, fine = json.loads(done.stdout)["files"]
    assert done.returncode == 1
    assert [(each["kind"], each["line"]) for each in broken["problems"]] == [("missing-package", 2)]
    assert fine == {"path": str(tmp_path / "b.py"), "dags": ["fine"], "problems": []}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2026-01-02", "2026-01-02"),
        ("12:30", "12:30"),
        ("1e3", 1000),
        ("0o17", 15),
        ("017", 15),
        ("n", False),
        ("=", "="),
        ("12e4567", "12e4567"),
        ("0x_", "0x_"),
    ],
)
def test_scalars_mean_what_they_mean_to_kubectl(text, value):
    assert kube_yaml.load(f"key: {text}".encode()) == [{"key": value}]


@pytest.mark.parametrize("text", ["!!binary /w==", "!!set {a}", "!!map [a]", "!!int [1]", "!!bool [y]", "!Ref a"])
def test_a_tag_that_gives_no_json_is_refused_at_its_line(write, text):
    (problem,) = read(write(f"kind: DAG\nspec: {text}", "d.yaml")).problems
    assert problem.line == 2


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.text() | st.text("ab \t\n\r#:-'\"") | st.sampled_from(["y", "1e3", "0o17", "12:30", "~", "1_0", "<<"]))
def test_any_text_survives_being_written(text):
    document = {"spec": {"source": text, "list": [text], text: 1}}
    assert kube_yaml.load(kube_yaml.dump([document]).encode()) == [document]
