"""Loading DAG files as people save them, and saying where a broken one is wrong."""

import json
import sys

import pytest

from kubedag.compiler import sources_of
from kubedag.loading import LoadError, load_file

HEAD = "from kubedag import *\n"


def load(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else (HEAD + text).encode())
    return load_file(path)


def test_which_dags_are_collected(tmp_path):
    text = """
named = DAG("global")
with DAG("entered"): pass
with DAG("opted_out", auto_register=False): pass
DAG("dropped")
dag(lambda: None, dag_id="called")()
dag(lambda: None, dag_id="never_called")
"""
    assert {each.dag_id for each in load(tmp_path / "several.py", text)} == {"global", "entered", "called"}


@pytest.mark.parametrize("name", ["json.py", "my dag (é).v2.py", "1-first.py", "no_ending"])
def test_any_file_name_works_and_shadows_nothing(tmp_path, name):
    (dag,) = load(tmp_path / name, "d = DAG('d', __name__)")
    assert sys.modules["json"] is json
    assert sys.modules[dag.description].d is dag


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbffrom kubedag import DAG\r\nd = DAG('d', '\xc3\xa9')\r\n",
        b"# coding: latin-1\nfrom kubedag import DAG\nd = DAG('d', '\xe9')\n",
    ],
)
def test_encodings_survive_shipping(tmp_path, text):
    (dag,) = load(tmp_path / "here" / "saved.py", text)
    (shipped,) = load(tmp_path / "there" / "saved.py", sources_of(dag)["saved.py"].encode())
    assert dag.description == shipped.description == "é"


def test_each_folder_gets_its_own_neighbours(tmp_path):
    for team in ("red", "blue", "red"):
        (tmp_path / team).mkdir(exist_ok=True)
        (tmp_path / team / "neighbour.py").write_text(f"TEAM = {team!r}")
        (dag,) = load(tmp_path / team / "teams.py", "import neighbour\nd = DAG(neighbour.TEAM)")
        assert dag.dag_id == team


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("\ndef (", 3, "SyntaxError: invalid syntax"),
        ("import json\njson.loads('')", 3, "JSONDecodeError"),
        ("import sys\nsys.exit(0)", 3, "sys.exit(0)"),
        ("with DAG('d'):\n    EmptyOperator(task_id='a', oops=1)", 3, "takes no argument 'oops'"),
        ("from kubedag import task\n@task\ndef a(): pass\na >> a", 5, "a becomes a task only when it is called"),
        ("a, b = DAG('d'), DAG('d')", None, "Two DAGs have the id 'd'"),
        ("with DAG('d'):\n    a = EmptyOperator(task_id='a')\n    a >> a", 2, "has a cycle: a >> a"),
        ("d = DAG('d', schedule='@daily', params={'n': Param('x', type='integer')})", 2, "param 'n' needs a"),
        ("d = DAG('d', params={'n': Param(1, type='whole')})", 2, "bad schema"),
    ],
)
def test_errors_name_the_place(tmp_path, text, line, message):
    with pytest.raises(LoadError) as caught:
        load(tmp_path / "broken.py", text)
    error = caught.value
    assert (error.file, error.line) == (str(tmp_path / "broken.py"), line)
    assert message in error.message
    assert error.__cause__ is not None and "/kubedag/" not in error.traceback
