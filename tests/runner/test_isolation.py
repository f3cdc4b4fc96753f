"""What a task does to its process stays with its attempt, whether or not the worker is reused."""

from pathlib import Path

import pytest

from tests.support import Report, kubedag


@pytest.fixture(params=[[], ["--reuse-pods"]], ids=["fresh", "reused"])
def run(request, write):
    def run(body, *flags):
        head = "import os, signal, subprocess, sys, tempfile, time\nfrom kubedag import DAG, task\n"
        path = write(body)
        path.write_text(head + path.read_text())
        return Report(kubedag("run", path, "--json", *flags, *request.param))

    return run


def test_globals_variables_and_files_do_not_reach_the_next_instance(run):
    report = run("""
        SEEN = []
        with DAG("d", max_active_tasks=1):
            @task
            def touch(number):
                files = ["left", tempfile.gettempdir() + "/left-too"]
                found = [len(SEEN), os.environ.get("LEFT"), *map(os.path.exists, files)]
                SEEN.append(number)
                os.environ["LEFT"] = "behind"
                for name in files:
                    open(name, "w").close()
                return found

            touch.expand(number=[0, 1, 2])
    """)
    assert [report.value(f"touch[{n}]") for n in range(3)] == [[0, None, False, False]] * 3


@pytest.mark.parametrize(
    ("held", "use", "is_shared"),
    [
        ("open(__file__)", "HELD.read(6)", False),
        ("ThreadPoolExecutor(1); HELD.submit(str).result()", "HELD.submit(str, 'import').result(20)", False),
        ("'import'", "HELD", True),
    ],
)
def test_an_import_is_shared_unless_it_leaves_a_file_open_or_a_thread_running(write, held, use, is_shared):
    path = write(f"""
        import os
        from concurrent.futures import ThreadPoolExecutor
        from kubedag import DAG, task
        IMPORTER = os.getpid()
        HELD = {held}
        with DAG("d", max_active_tasks=1):
            task(task_id="use")(lambda x: [{use}, IMPORTER != os.getpid()]).expand(x=[0, 1])
    """)
    path.write_text(path.read_text().lstrip())
    report = Report(kubedag("run", path, "--json", "--reuse-pods"))
    assert [report.value(f"use[{n}]") for n in range(2)] == [["import", is_shared]] * 2


def test_forks_draw_different_random_numbers(run):
    report = run("""
        import random, numpy.random
        with DAG("d", max_active_tasks=1):
            task(task_id="draw")(lambda x: [random.random(), numpy.random.random()]).expand(x=[0, 1])
    """)
    assert len({*report.value("draw[0]"), *report.value("draw[1]")}) == 4


def test_a_crash_keeps_its_log_and_pushed_values_and_fails_only_its_instance(run):
    report = run("""
        with DAG("d", max_active_tasks=1):
            @task
            def work(how, ti=None):
                ti.xcom_push("before", how)
                print("last words of", how)
                if how == "exit":
                    os._exit(0)
                if how == "segfault":
                    os.kill(os.getpid(), signal.SIGSEGV)
                return how

            work.expand(how=["exit", "segfault", "fine"])
    """)
    assert report.states == {"work[0]": "failed", "work[1]": "failed", "work[2]": "success"}
    assert report.tasks["work[1]"]["xcom"] == {"before": "segfault"}
    for words in ("last words of exit", "exited with code 0", "last words of segfault", "Segmentation fault"):
        assert words in report.stderr


def test_the_failure_callback_runs_even_if_the_process_was_killed(run, tmp_path):
    report = run(f"""
        def note(context):
            with open("{tmp_path}/called", "a") as file:
                print(context["ti"].task_id, context["exception"], file=file)

        with DAG("d"):
            task(task_id="work", on_failure_callback=note)(lambda: os.kill(os.getpid(), signal.SIGKILL))()
    """)
    assert report.states == {"work": "failed"}
    (line,) = (tmp_path / "called").read_text().splitlines()
    assert line.startswith("work its process was killed by SIGKILL")


def test_a_task_that_ignores_its_timeout_is_killed(run):
    report = run("""
        from datetime import timedelta
        with DAG("d"):
            @task(execution_timeout=timedelta(seconds=0.2))
            def stubborn():
                signal.signal(signal.SIGALRM, signal.SIG_IGN)
                time.sleep(200)

            stubborn()
    """)
    assert report.states == {"stubborn": "failed"}
    assert "ran past its timeout of 0.2 s" in report.stderr


def test_processes_that_a_task_leaves_are_gone_before_the_next_starts(run):
    report = run("""
        with DAG("d"):
            @task
            def leave():
                return [subprocess.Popen(["sleep", "200"], start_new_session=new).pid for new in (False, True)]

            @task
            def look(pids):
                return [os.path.exists(f"/proc/{pid}") for pid in pids]

            look(leave())
    """)
    assert report.value("look") == [False, False]


def test_a_long_and_partly_binary_log_is_kept_whole_and_in_order(run):
    report = run(
        """
        with DAG("d"):
            @task
            def chatter():
                os.write(1, b"\\xff\\xfe\\n")
                for number in range(60_000):
                    print(f"line {number} " + "." * 30, file=sys.stderr if number % 2 else sys.stdout)

            chatter()
        """,
        "--logs",
    )
    numbers = [int(line.split()[1]) for line in report.stderr.splitlines() if line.startswith("line ")]
    assert numbers == list(range(60_000))


def test_a_task_that_swallows_the_stop_signal_is_run_again_and_not_believed(run, tmp_path):
    report = run(f"""
        with DAG("d"):
            @task
            def work():
                if os.path.exists("{tmp_path}/stopped"):
                    return "whole"
                signal.signal(signal.SIGTERM, lambda *_: open("{tmp_path}/stopped", "w").close())
                os.kill(os.getppid(), signal.SIGTERM)
                while not os.path.exists("{tmp_path}/stopped"):
                    time.sleep(0.01)
                return "partial"

            work()
    """)
    assert Path(tmp_path, "stopped").exists()
    assert (report.value("work"), report.tasks["work"]["tries"]) == ("whole", 1)


def test_each_instance_of_a_map_over_a_stored_list_gets_its_own_item(run):
    """The list spans several of the stretches that a reused worker keeps."""
    report = run("""
        def item(number):
            return [number, "x" * (number * 37 % 900 if number % 9 else 20_000)]

        with DAG("d", max_active_tasks=2):
            items = task(task_id="items")(lambda: [item(number) for number in range(40)])()
            task(task_id="check")(lambda value, ti: value == item(ti.map_index)).expand(value=items)
    """)
    assert [report.value(f"check[{number}]") for number in range(40)] == [True] * 40


def test_log_records_that_a_handler_holds_back_are_written_at_the_end(run):
    report = run(
        """
        import logging.handlers
        with DAG("d"):
            @task
            def work():
                log = logging.getLogger("held")
                log.propagate = False
                log.addHandler(logging.handlers.MemoryHandler(100, target=logging.StreamHandler()))
                log.warning("held until the end")

            work()
        """,
        "--logs",
    )
    assert "held until the end" in report.stderr
