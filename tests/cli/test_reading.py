"""`status`, `logs`, `xcom` and `runs`, on local runs."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support import KUBEDAG, kubedag

SHOP = """
import os, sys
from datetime import timedelta
from kubedag import DAG, task

with DAG("my_shop"):
    @task
    def sizes(ti):
        ti.xcom_push("source", "the till")
        return list(range(12))

    @task(retries=1, retry_delay=timedelta(0))
    def price(size, ti):
        print(f"size {size}, try {ti.try_number}")
        if size == 11:
            raise ValueError("sold out")
        return size * 2

    @task
    def total(prices):
        return sum(prices)

    @task
    def chatty():
        for block in range(9):
            os.write(1, b"<%d>" % block + b"." * 2**20 + b"\\xff\\n")
        return "y" * 100_000

    total(price.expand(size=sizes()))
    chatty()
"""

GATED = """
import os, time
from datetime import timedelta
from kubedag import DAG, task

def wait_for(name):
    while not os.path.exists(os.path.join(os.environ["GATES"], name)):
        time.sleep(0.05)

with DAG("gated"):
    @task
    def first():
        wait_for("first")
        return [1, 2]

    @task(retries=1, retry_delay=timedelta(0))
    def second(item, ti):
        print(f"begins {item}.{ti.try_number}", flush=True)
        wait_for("second")
        print(f"ends {item}.{ti.try_number}")
        assert ti.try_number == 2

    second.expand(item=first())
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The name of an ended run, and the command with the home that holds it."""
    home = tmp_path_factory.mktemp("shop")
    (home / "shop.py").write_text(SHOP)
    env = os.environ | {"KUBEDAG_HOME": str(home), "KUBECONFIG": str(home / "none")}
    name = json.loads(kubedag("run", home / "shop.py", "--json", "--reuse-pods", env=env).stdout)["run"]
    return name, lambda *arguments: kubedag(*arguments, env=env, errors="surrogateescape")


@contextmanager
def started(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([KUBEDAG, *arguments], **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def gated(write, tmp_path, monkeypatch):
    """The process and name of a run whose first task waits for a file."""
    monkeypatch.setenv("KUBEDAG_HOME", str(tmp_path / "home"))
    with started("run", write(GATED), f"--env=GATES={tmp_path}") as process:
        name = next(line for line in process.stderr if " run gated-" in line).split()[-1]
        next(line for line in process.stderr if "first: running" in line)
        yield process, name


def test_status_says_why_and_keeps_the_failure_of_a_wide_map_in_view(shop):
    name, command = shop
    lines = [" ".join(line.split()) for line in command("status", name).stdout.splitlines()]
    assert lines[0].startswith(f"{name} Failed")
    assert "price ✗ 1 failed, 11 success" in lines
    assert next(line for line in lines if line.startswith("price[11] ✗ failed 2")).endswith("ValueError: sold out")
    assert "and 4 more (--all)" in lines
    assert "total ✗ upstream_failed - - - because of price" in lines
    assert command("status", name, "--all").stdout.count("  price[") == 12


def test_status_as_json_has_each_attempt(shop):
    name, command = shop
    status = json.loads(command("status", "my_shop", "--local", "--json").stdout)
    assert (status["run"], status["dag"], status["state"]) == (name, "my_shop", "failed")
    (failed,) = (task for task in status["tasks"] if task["map_index"] == 11)
    assert [(attempt["try"], attempt["outcome"]) for attempt in failed["attempts"]] == [(1, "failed"), (2, "failed")]
    assert failed["started"] == failed["attempts"][1]["started"]


@pytest.mark.parametrize("follow", [[], ["-f"]])
def test_logs_are_per_index_and_try(shop, follow):
    name, command = shop
    for flags, wanted in (
        (["--index=3"], "3, try 1"),
        (["--index=11"], "11, try 2"),
        (["--index=11", "--try=1"], "11, try 1"),
    ):
        log = command("logs", name, "price", *flags, *follow).stdout
        assert [line for line in log.splitlines() if line.startswith("size ")] == [f"size {wanted}"]


@pytest.mark.parametrize("follow", [[], ["-f"]])
def test_a_log_of_several_pages_comes_byte_for_byte(shop, follow):
    name, command = shop
    written = "".join(f"<{block}>{'.' * 2**20}\udcff\n" for block in range(9))
    log = command("logs", name, "chatty", *follow).stdout
    assert (log.count(written), len(log) - len(written) < 1000) == (1, True)


def test_xcoms(shop):
    name, command = shop
    assert command("xcom", name, "sizes", "--key=source").stdout == "the till\n"
    assert command("xcom", name, "sizes", "--key=source", "--json").stdout == '"the till"\n'
    assert command("xcom", name, "price", "--index=4").stdout == "8\n"
    assert json.loads(command("xcom", name, "price").stdout) == list(range(0, 22, 2))
    assert command("xcom", name, "chatty").stdout == "y" * 100_000 + "\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("logs RUN prise", "no task 'prise' (did you mean 'price'?)"),
        ("logs RUN price", "several instances, so choose one, as in --index 0"),
        ("logs RUN price --index=12", "no index 12 among its 12"),
        ("logs RUN price --index=-1", "--index takes a number from 0"),
        ("logs RUN sizes --index=0", "sizes is not mapped"),
        ("logs RUN sizes --try=2 -f", "no try 2: its last is try 1"),
        ("xcom RUN sizes --key=sauce", "no XCom 'sauce' (did you mean 'source'?)"),
        ("xcom RUN total", "Its state is upstream_failed"),
        ("status my-shob --local", "did you mean 'my-shop'?"),
        ("status my_shop", "add --local"),
        ("retry RUN", "is a local run"),
    ],
)
def test_bad_input_names_its_cause(shop, arguments, message):
    name, command = shop
    done = command(*arguments.replace("RUN", name).split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_local_runs_need_no_cluster_library(monkeypatch, tmp_path):
    monkeypatch.setenv("KUBEDAG_HOME", str(tmp_path))
    without = "import sys; sys.modules['kubernetes'] = None; from kubedag_cli.main import main; main()"

    def command(*arguments):
        return subprocess.run([sys.executable, "-c", without, *arguments], capture_output=True, text=True, check=False)

    (tmp_path / "one.py").write_text("from kubedag import DAG, task\nwith DAG('one'): task(task_id='a')(lambda: 7)()")
    names = [json.loads(command("run", tmp_path / "one.py", "--json").stdout)["run"] for _ in range(2)]
    assert [run["run"] for run in json.loads(command("runs", "one", "--local", "--json").stdout)] == names[::-1]
    assert command("xcom", names[0], "a").stdout == "7\n"
    assert "`cluster` extra" in command("dags").stderr


def test_following_waits_for_the_instance_and_prints_each_try_once(gated, tmp_path):
    _, name = gated
    assert "waits for first" in kubedag("status", name).stdout
    with started("logs", name, "second", "--index=1", "-f") as follower:
        assert "waiting for second: its state is pending" in follower.stderr.readline()
        (tmp_path / "first").touch()
        assert next(line for line in follower.stdout if line.startswith("begins")) == "begins 2.1\n"
        (tmp_path / "second").touch()
        rest = [line for line in follower.stdout.read().splitlines() if line.startswith(("begins", "ends"))]
        assert rest == ["ends 2.1", "begins 2.2", "ends 2.2"]
        assert follower.wait() == 0


def test_a_run_that_was_stopped_is_not_shown_as_running_or_followed_for_ever(gated):
    process, name = gated
    assert json.loads(kubedag("status", name, "--json").stdout)["state"] == "running"
    process.send_signal(signal.SIGINT)
    process.wait()
    assert json.loads(kubedag("status", name, "--json").stdout)["state"] == "failed"
    done = kubedag("logs", name, "second", "-f", timeout=60)
    assert (done.returncode, "was stopped before the run had ended" in done.stderr) == (1, True)


def test_a_table_is_shown_by_its_first_rows(tmp_path):
    source = """if True:
        from kubedag import DAG, task
        with DAG("table"):
            @task
            def sales():
                import pyarrow
                return pyarrow.table({"n": range(100), "twice": range(0, 200, 2)})
            sales()
    """
    (tmp_path / "table.py").write_text(source)
    env = os.environ | {"KUBEDAG_HOME": str(tmp_path / "home")}
    kubedag("run", tmp_path / "table.py", env=env)
    shown = kubedag("xcom", "table", "sales", "--local", env=env)
    rows = [line.split() for line in shown.stdout.splitlines()]
    assert (rows[0], rows[-1], "Table of 100 x 2" in shown.stderr) == (["n", "twice"], ["24", "48"], True)
