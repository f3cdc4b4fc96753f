import json
import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import KUBEDAG, ROOT, Report, kubedag

HELLO = ROOT / "examples/hello.yaml"
PYTHON = """
    from kubedag import DAG, Param, task

    print("noise at import")
    with DAG("sizes", params={"size": Param(1, type="integer")}):
        task(task_id="show")(lambda params: params["size"])()
"""


def test_a_conf_key_that_is_nearly_a_param_gets_a_warning(write):
    done = kubedag("run", write(PYTHON), '--conf={"sise": 4, "ticket": 1}')
    assert done.stdout == "show = 1\n"
    assert re.findall("warning: .*", done.stderr) == [
        "warning: the conf's 'sise' is not a param (did you mean 'size'?)"
    ]


def test_the_report_is_all_that_goes_to_standard_output(write):
    report = json.loads(kubedag("run", write(PYTHON), "--json", '--conf={"size": 4}').stdout)
    assert report.pop("seconds") > 0
    assert report.pop("run").startswith("sizes-")
    task = {"task": "show", "map_index": None, "state": "success", "tries": 1, "xcom": {"return_value": 4}}
    assert report == {"dag": "sizes", "state": "success", "tasks": [task]}


def test_without_a_terminal_there_are_plain_lines_and_the_result():
    done = kubedag("run", HELLO)
    assert (done.returncode, done.stdout) == (0, "total = 30\n")
    assert "square: 4 success" in done.stderr
    assert "\x1b" not in done.stderr


def test_on_a_terminal_the_view_is_redrawn_in_place():
    terminal, device = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30"}
    with subprocess.Popen([KUBEDAG, "run", HELLO], stdout=device, stderr=device, env=env) as process:
        os.close(device)
        screen = b""
        with os.fdopen(terminal, "rb", buffering=0) as output, pytest.raises(OSError, match="Input/output"):
            while True:
                screen += output.read(4096)
    assert process.returncode == 0
    assert b"\x1b[1A" in screen
    assert re.search(r"✓ +square +4 success", re.sub(r"\x1b\[[0-9;?]*\w", "", screen.decode()))


def test_a_failure_shows_the_log_and_a_traceback_that_starts_in_the_users_code(write):
    path = write("""
        from kubedag import DAG, task

        def divide(n):
            return 1 / n

        with DAG("broken"):
            @task
            def work():
                print("about to divide")
                divide(0)

            work()
    """)
    done = kubedag("run", path)
    assert done.returncode == 1
    assert "about to divide" in done.stderr
    assert re.findall(r'File "(.*)", line (\d+)', done.stderr) == [(str(path), "10"), (str(path), "4")]
    assert "work: ZeroDivisionError: division by zero" in done.stderr


YAML = "apiVersion: kubedag.io/v1alpha1\nkind: DAG\nmetadata: {name: d}\nspec:\n  tasks:\n"
TWO_TASKS = "from kubedag import DAG, EmptyOperator as E\nwith DAG('d'):\n    a, b = E(task_id='a'), E(task_id='{}')\n"


@pytest.mark.parametrize(
    ("name", "text", "flags", "message"),
    [
        ("d.py", "x = 1\ndef (:\n", [], r"d\.py:2: SyntaxError"),
        ("d.py", "import no_such_package\n", [], r"d\.py:1: No module named"),
        ("d.py", "x = 1\n", [], "defines no DAG"),
        ("d.py", TWO_TASKS.format("b") + "    a >> b >> a\n", [], "cycle"),
        ("d.py", TWO_TASKS.format("a"), [], r"d\.py:3: .*'a'"),
        ("d.py", PYTHON, ["--dag=size"], "no DAG 'size' \\(did you mean 'sizes'"),
        ("d.py", PYTHON, ['--conf={"size": "big"}'], "param 'size': 'big' is not of type 'integer'"),
        ("d.py", PYTHON, ["--conf={size: 1}"], "conf: is not JSON"),
        ("d.py", PYTHON, ["--conf=[1]"], "must be an object"),
        ("d.py", PYTHON, ["--logical-date=01/02/2026"], "--logical-date takes a date"),
        ("d.py", PYTHON, ["--logical-date=0001-01-01T00:00+05:00"], "a year from 500 to 9500"),
        ("d.py", PYTHON, ["--env=NAME"], "--env takes NAME=VALUE"),
        ("d.yaml", YAML + "    - id: a\n     bash: x\n", [], r"d\.yaml:7: "),
        ("d.yaml", YAML + "    - {id: a, bash: x, bash: z}\n", [], r"d\.yaml:6: the key 'bash' is given twice"),
        ("d.yaml", YAML + "    - {id: a, bash: x, args: {n: 1}}\n", [], "YAML reads n as true or false: quote it"),
        ("d.yaml", YAML + "    - id: a\n      bash: {{ ds }}\n", [], r"d\.yaml:7: .*needs quotes"),
        ("d.yaml", YAML + "    - {id: a, bahs: x}\n", [], "did you mean 'bash'"),
        ("d.yaml", YAML.replace("name: d", "name: My_Dag") + "    []\n", [], "only lower-case"),
        ("d.yaml", YAML + "\t- {id: a, bash: x}\n", [], r"d\.yaml:6: .*there is a tab"),
        ("d.yaml", YAML.replace("kind: ", "kind:\xa0") + "    []\n", [], "no-break space"),
        ("d.yaml", YAML + "    []\n  schedule: @daily\n", [], r"d\.yaml:7: .*starts with @, % or ` in quotes"),
        ("d.py", PYTHON, ["--retry=sizes"], "--retry needs --cluster"),
        ("d.yaml", "", [], "defines no DAG. It needs `kind: DAG`"),
        ("d.yaml", YAML.replace("name: d", "") + "    []\n", [], "metadata.name is required"),
        ("d.txt", "", [], "not a DAG file"),
    ],
)
def test_bad_input_exits_2_and_starts_nothing(write, tmp_path, monkeypatch, name, text, flags, message):
    monkeypatch.setenv("KUBEDAG_HOME", str(tmp_path / "home"))
    done = kubedag("run", write(text, name), "--json", *flags)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.search(message, done.stderr), done.stderr
    assert not (tmp_path / "home").exists()


def test_any_task_id_works(write):
    ids = ["загрузка", "数据.清洗", "x" * 250, "-", ".", "UPPER_case"]
    path = write(f"""
        from kubedag import DAG, task

        with DAG("Идентификаторы"):
            value = ""
            for name in {ids}:
                value = task(task_id=name)(lambda text: text + "." * 3000)(value)
    """)
    assert Report(kubedag("run", path, "--json")).value("UPPER_case") == "." * 3000 * len(ids)


def test_a_yaml_callable_is_found_beside_its_file(write):
    write("def double(value):\n    return 2 * value\n", "helpers.py")
    path = write(YAML + "    - {id: a, callable: 'helpers:double', args: {value: 21}}\n", "d.yaml")
    assert Report(kubedag("run", path, "--json")).value("a") == 42


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_command_stops_its_tasks(write, tmp_path, number):
    marker = tmp_path / "pid"
    path = write(
        YAML + f"    - {{id: a, bash: 'sleep 300 & echo $! > {marker}.new; mv {marker}.new {marker}; wait'}}\n",
        "d.yaml",
    )
    # As a script starts a job in the background.
    with subprocess.Popen(["env", "--ignore-signal=INT", KUBEDAG, "run", path], stderr=subprocess.PIPE) as process:
        while not marker.exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert not Path("/proc", marker.read_text().strip()).exists()


KEYS = """
    from {} import DAG, task

    with DAG("keys"{}):
        task(task_id="show")(lambda value: repr(value))(task(task_id="make")(lambda: [{{1: {{None: 2}}}}])())
"""


@pytest.mark.parametrize(
    ("package", "argument", "seen"),
    [
        ("kubedag", "", "[{1: {None: 2}}]"),
        ("airflow.sdk", "", "[{'1': {'None': 2}}]"),
        ("airflow.sdk", ", xcom_text_keys=False", "[{1: {None: 2}}]"),
    ],
)
def test_dict_keys_become_text_only_for_a_file_that_was_written_for_airflow(write, package, argument, seen):
    assert Report(kubedag("run", write(KEYS.format(package, argument)), "--json")).value("show") == seen


def test_a_mapped_instance_is_shown_under_its_label(write):
    path = write("""
        from kubedag import DAG, task

        with DAG("labels"):
            task(task_id="load", map_index_template="part {{ ti.map_index + 1 }}")(lambda x: x).expand(x=[7])
    """)
    assert kubedag("run", path).stdout == "load[0] (part 1) = 7\n"


def test_a_variable_from_the_flag_beats_the_dags_and_yields_to_a_tasks_own(write):
    tasks = "    - {id: a, bash: echo $STAGE}\n    - {id: b, bash: echo $STAGE, env: [{name: STAGE, value: own}]}\n"
    path = write(YAML + tasks + "  defaults: {env: [{name: STAGE, value: prod}]}\n", "d.yaml")
    report = Report(kubedag("run", path, "--json", "--env=STAGE=test"))
    assert (report.value("a"), report.value("b")) == ("test", "own")


def test_a_connections_password_is_left_out_of_the_log(write):
    path = write("""
        import logging
        from kubedag import DAG, BaseHook, BashOperator, task

        with DAG("secrets"):
            @task
            def careless():
                password = BaseHook.get_connection("db").password
                print("printed", password)
                logging.warning("logged %s", password)

            careless()
            BashOperator(task_id="shell", bash_command="echo echoed {{ conn.db.password }}; echo done")
    """)
    done = kubedag("run", path, "--logs", "--env=AIRFLOW_CONN_DB=postgres://ada:hunter2secret@db/shop")
    assert all(f"{how} ***" in done.stderr for how in ("printed", "logged", "echoed"))
    assert "hunter2secret" not in done.stderr


def test_a_dag_callback_sees_how_long_each_instance_took(write, tmp_path):
    path = write(f"""
        import json, time
        from airflow import DAG
        from airflow.decorators import task

        def summarize(context):
            (ti,) = context["dag_run"].get_task_instances()
            facts = [ti.duration, (ti.end_date - ti.start_date).total_seconds(), str(ti.id)]
            open("{tmp_path}/facts", "w").write(json.dumps(facts))

        with DAG("timed", on_success_callback=summarize):
            task(task_id="nap")(lambda ti: time.sleep(0.3) or str(ti.id))()
    """)
    report = Report(kubedag("run", path, "--json"))
    duration, between, identity = json.loads((tmp_path / "facts").read_text())
    assert 0.3 <= duration == pytest.approx(between, abs=0.001)
    assert identity == report.value("nap")


def test_a_dag_callback_that_fails_is_shown_with_its_log_and_does_not_fail_the_run(write):
    path = write("""
        from kubedag import DAG, EmptyOperator

        def announce(context):
            print("calling the chat server")
            raise ConnectionError("it is down")

        with DAG("announced", on_success_callback=announce):
            EmptyOperator(task_id="work")
    """)
    done = kubedag("run", path)
    assert done.returncode == 0
    assert "the success callback of the DAG failed: ConnectionError: it is down" in done.stderr
    assert "calling the chat server" in done.stderr


def test_a_run_that_waits_for_a_retry_says_so_and_why(write):
    path = write(
        YAML + "    - {id: a, bash: 'exit $((2 - {{ ti.try_number }}))', retries: 1, retryDelay: 3s}\n", "d.yaml"
    )
    done = kubedag("run", path)
    assert done.returncode == 0
    assert re.search(r"a waits for its retry at 20\S+Z, after: .*\b1\b", done.stderr), done.stderr


def test_a_pool_in_the_same_file_limits_a_local_run(write, tmp_path):
    # Only one process at a time can make the folder.
    path = write(
        f"""
        {{apiVersion: kubedag.io/v1alpha1, kind: Pool, metadata: {{name: one}}, spec: {{slots: 1}}}}
        ---
        apiVersion: kubedag.io/v1alpha1
        kind: DAG
        metadata: {{name: pooled}}
        spec:
          tasks:
            - id: hold
              pool: one
              expand: {{item: [1, 2, 3]}}
              bash: mkdir {tmp_path}/held && sleep 0.3 && rmdir {tmp_path}/held
        """,
        "pooled.yaml",
    )
    assert set(Report(kubedag("run", path, "--json")).states.values()) == {"success"}


def test_a_missing_package_comes_with_advice_and_a_sensor_knows_how_often_it_came_back(write):
    path = write("""
        import sys
        from kubedag import DAG, PokeReturnValue, task

        with DAG("lacking"):

            @task
            def frame():
                sys.modules["pyarrow"] = None
                import pandas

                return pandas.DataFrame({"a": [1]}, index=["one"])

            @task.sensor(mode="reschedule", poke_interval=0.01)
            def third_time(task_reschedule_count, ti):
                return PokeReturnValue(task_reschedule_count == 2, xcom_value=[task_reschedule_count, ti.try_number])

            frame(), third_time()
    """)
    report = Report(kubedag("run", path, "--json"))
    assert report.value("third_time") == [2, 1]
    assert "pandas.DataFrame at value as an XCom: that needs the package pyarrow" in report.stderr
    assert "name it in the DAG's `requirements`" in report.stderr


def test_a_task_that_cannot_be_started_fails_alone_and_a_secret_is_left_to_the_shell(write, monkeypatch):
    monkeypatch.setenv("KEY", "mine")
    tasks = f"""
    - {{id: huge, bash: x, env: [{{name: A, value: {"a" * 2**21}}}]}}
    - {{id: odd, bash: x, env: [{{name: A=B}}]}}
    - {{id: fine, bash: echo $KEY, env: [{{name: KEY, valueFrom: {{secretKeyRef: {{name: s, key: k}}}}}}]}}
  defaults: {{env: [{{name: KEY, value: usual}}]}}"""
    report = Report(kubedag("run", write(YAML + tasks, "d.yaml"), "--json"))
    assert report.stderr.count("failed: its runner could not be started") == 2
    assert report.value("fine") == "mine"


@pytest.mark.parametrize(("name", "message"), [("home", "home: File exists"), ("home/settings.json", "is damaged")])
def test_a_home_that_cannot_be_used_is_named(write, tmp_path, monkeypatch, name, message):
    monkeypatch.setenv("KUBEDAG_HOME", str(tmp_path / "home"))
    write("{", name)
    done = kubedag("run", HELLO)
    assert done.returncode == 1
    assert re.fullmatch(f"error: .*{message}.*\n", done.stderr)
