"""Tasks that do not stop when told, or that the kernel stops."""

import pytest

from tests.support import Report, kubedag


def test_on_kill_runs_once_for_a_task_that_hangs_in_c_code_and_it_never_succeeds(write, tmp_path):
    path = write(f"""
        import ctypes, os, signal
        from datetime import timedelta
        from kubedag import DAG, BaseOperator

        libc, lock = ctypes.CDLL(None), ctypes.create_string_buffer(64)

        class Hanging(BaseOperator):
            def execute(self, context):
                libc.pthread_mutex_lock(lock)
                if self.task_id == "ignoring":
                    signal.signal(signal.SIGALRM, signal.SIG_IGN)
                if self.task_id == "stopped":
                    signal.signal(signal.SIGTERM, signal.SIG_IGN)
                    os.kill(os.getppid(), signal.SIGTERM)
                libc.pthread_mutex_lock(lock)  # No signal ends this wait.
                return "partial"

            def on_kill(self):
                with open("{tmp_path}/killed", "a") as file:
                    print(self.task_id, file=file)
                if self.task_id != "stopped":
                    libc.pthread_mutex_unlock(lock)

        with DAG("d", disruption_retries=0):
            Hanging(task_id="stopped")
            for name in ("late", "ignoring"):
                Hanging(task_id=name, execution_timeout=timedelta(seconds=2))
    """)
    report = Report(kubedag("run", path, "--json", "--logs", "--env", "KUBEDAG_GRACE_PERIOD=6"))
    assert report.states == dict.fromkeys(("stopped", "late", "ignoring"), "failed")
    assert sorted((tmp_path / "killed").read_text().split()) == sorted(report.states)
    assert "longer than its timeout of 2s" in report.stderr
    assert "its Pod was told to stop" in report.stderr


@pytest.mark.parametrize(
    ("events", "limit", "size", "words"),
    [
        ("memory.events", "memory.max", 2**31, "its limit of 2Gi"),
        ("memory/memory.oom_control", "memory/memory.limit_in_bytes", 2**63 - 4096, "its node had left"),
    ],
)
def test_a_kill_for_memory_is_told_from_other_deaths(write, tmp_path, events, limit, size, words):
    """The task stands in for the kernel, which counts a kill and then sends the signal."""
    (tmp_path / "memory").mkdir()
    (tmp_path / limit).write_text(f"{size}\n")
    path = write(f"""
        import os, pathlib, subprocess
        from kubedag import DAG, task

        def note(context):
            with open("{tmp_path}/heard", "a") as file:
                print(context["ti"].map_index, context["exception"], file=file)

        with DAG("d", max_active_tasks=1, reuse_pods=True):
            @task(on_failure_callback=note)
            def work(kills):
                pathlib.Path("{tmp_path / events}").write_text(f"oom_kill_disable 0\\noom_kill {{kills}}\\n")
                if kills == 2:
                    subprocess.run("kill -9 $$", shell=True, check=True)
                os.kill(os.getpid(), 9)

            work.expand(kills=[1, 1, 2])
    """)
    report = Report(kubedag("run", path, "--json", "--logs", "--env", f"KUBEDAG_CGROUP={tmp_path}"))
    heard = dict(line.split(" ", 1) for line in (tmp_path / "heard").read_text().splitlines())
    assert heard["0"] == f"OOMKilled: it needed more memory than {words}"
    assert heard["1"].startswith("its process was killed by SIGKILL")
    assert f"OOMKilled: it needed more memory than {words} (CalledProcessError" in report.stderr.replace(
        "subprocess.", ""
    )


def test_an_import_that_hangs_in_a_reused_worker_ends_its_try(write, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("import kubedag_runner.supervisor as s; s.IMPORT_SECONDS = 3")
    path = write(
        """
        import os, time
        from kubedag import DAG, task

        time.sleep(float(os.environ.get("HANG", 0)))
        env = [{"name": "HANG", "value": "600"}, {"name": "PYTHONPATH", "value": "SITE"}]
        with DAG("d", reuse_pods=True, pod={"env": env}):
            task(task_id="work")(lambda: None)()
    """.replace("SITE", str(tmp_path / "site"))
    )
    report = Report(kubedag("run", path, "--json"))
    assert report.states == {"work": "failed"}
    assert "Timeout (0:00:03)" in report.stderr
