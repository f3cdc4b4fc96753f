"""Secrets stay out of all that a run leaves behind, and Variables that tasks write reach later imports and runs."""

import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubedag.masking import forgetting, mask_secret
from kubedag.sieve import Sieve
from tests.support import Report, kubedag

SECRETS = ["abcabd", "abcabd-longer", "géheim"]


@given(st.lists(st.sampled_from([*SECRETS, "abc", "a", "gé", " ", "\n"])), st.lists(st.integers(0, 60)))
def test_a_secret_is_masked_wherever_its_stream_is_cut(words, cuts):
    data = "".join(words).encode()
    expected = "".join("***" if word in SECRETS else word for word in words).encode()
    edges = [0, *sorted(cuts), None]
    with forgetting():
        mask_secret(SECRETS)
        sieve = Sieve()
        pieces = [sieve.feed(data[start:end]) for start, end in pairwise(edges)]
        assert b"".join(pieces) + sieve.rest() == expected


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBEDAG_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def test_no_way_of_printing_a_secret_reaches_the_log_or_the_error(write, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_DB", "postgres://ada:canary%2f1@db?api_key=canary2")
    monkeypatch.setenv("AIRFLOW_CONN_BAD", "canary3")
    monkeypatch.setenv("AIRFLOW_VAR_URL", "mysql://ada:canary4@db")
    path = write("""
        import base64, os, subprocess
        from airflow.sdk import DAG, Connection, Variable, task

        with DAG("d"):
            @task(map_index_template="{{ conn.db.password }}")
            def leak(number):
                subprocess.run("env | grep -E '^AIRFLOW_(CONN|VAR)_' | sort", shell=True)
                Variable.set("new_token", "canary" + "5")
                for letter in f"{Connection.get('db').password} {Variable.get('new_token')}\\n":
                    os.write(2, letter.encode())
                for login in ("", "a:", "ab:", "abc:"):
                    print("Basic", base64.b64encode(f"{login}canary/1".encode()).decode())
                raise ValueError(os.environ["AIRFLOW_VAR_URL"])

            leak.expand(number=[1])
    """)
    done = kubedag("run", path, "--json", "--logs")
    assert Report(done).tasks["leak[0]"]["label"] == "***"
    assert "canary" not in done.stdout + done.stderr
    assert len(set(re.findall(r"Basic \w{0,6}\*\*\*\w?=*\n", done.stderr))) == 4
    for shown in ("ada:***@db?api_key=***", "AIRFLOW_CONN_BAD=***", "*** ***\n", "ValueError: mysql://ada:***@db"):
        assert shown in done.stderr


@pytest.mark.parametrize("flags", [[], ["--reuse-pods"]], ids=["fresh", "reused"])
def test_a_written_variable_reaches_later_imports_and_the_cache_key(write, flags):
    write("from airflow.models import Variable\nMARK = int(Variable.get('mark', 0))", "marks.py")
    path = write("""
        from airflow.sdk import DAG, Variable, task
        from marks import MARK

        with DAG("d", max_active_tasks=1):
            @task
            def advance(number):
                Variable.set("mark", MARK + number)

            task(task_id="cached", cache=3600)(lambda: Variable.get("mark"))() << advance.expand(number=[1, 10])
    """)
    assert [Report(kubedag("run", path, "--json", *flags)).value("cached") for _ in range(2)] == ["11", "22"]
    assert Report(kubedag("run", path, "--json", "--env=AIRFLOW_VAR_MARK=100", *flags)).value("cached") == "111"
