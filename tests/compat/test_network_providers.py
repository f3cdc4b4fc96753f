"""The real http, slack, smtp, ssh, sftp and amazon providers run unchanged, against servers on loopback."""

import base64
import json

import pytest

from tests.compat.servers import PASSWORD, ssh_server


def test_http_slack_and_smtp(run, web, mailbox):
    report = run(
        """
        from airflow import DAG
        from airflow.contrib.operators.slack_webhook_operator import SlackWebhookOperator
        from airflow.operators.email_operator import EmailOperator
        from airflow.providers.http.operators.http import HttpOperator, SimpleHttpOperator
        from airflow.providers.http.sensors.http import HttpSensor
        from airflow.providers.slack.notifications.slack_webhook import send_slack_webhook_notification
        from airflow.providers.slack.operators.slack import SlackAPIPostOperator
        from airflow.providers.smtp.notifications.smtp import send_smtp_notification
        from airflow.sdk import BaseHook, task

        with DAG("calls"):
            @task(on_failure_callback=[
                send_slack_webhook_notification(slack_webhook_conn_id="hook", text="{{ ti.task_id }} failed"),
                send_smtp_notification(to="ops@example.com", subject="{{ ti.task_id }} failed", html_content="Look"),
            ])
            def broken():
                raise ValueError

            @task
            def hooks():
                return [type(BaseHook.get_hook(name)).__name__ for name in ("http_default", "hook", "smtp_default")]

            broken(), hooks()
            SimpleHttpOperator(task_id="get", method="GET", endpoint="day/{{ ds }}", response_filter=lambda r: r.json())
            HttpOperator(task_id="deferred", endpoint="orders", data="seven", deferrable=True)
            wait = {"deferrable": True, "poke_interval": 0.05}
            HttpSensor(task_id="late", endpoint="late", **wait)
            HttpSensor(task_id="never", endpoint="never", timeout=0.2, retries=1, retry_delay=0, **wait)
            HttpSensor(task_id="soft", endpoint="never", timeout=0.2, soft_fail=True, **wait)
            SlackAPIPostOperator(task_id="post", slack_conn_id="slack", channel="#data", text="Done {{ ds }}")
            SlackWebhookOperator(task_id="webhook", http_conn_id="hook", message="Hello")
            EmailOperator(task_id="mail", to="team@example.com", subject="Report {{ ds }}", html_content="<b>Hi</b>")
        """,
        http_default={"conn_type": "http", "host": web.url, "login": "dags", "password": PASSWORD},
        slack={"conn_type": "slack", "password": "xoxb-test", "extra": {"base_url": f"{web.url}/slack/"}},
        hook={"conn_type": "slackwebhook", "password": f"{web.url}/webhook"},
        smtp_default=mailbox.connection(),
    )
    assert report.value("hooks") == ["HttpHook", "SlackWebhookHook", "SmtpHook"]
    assert report.value("get")["url"] == "/day/2026-01-02"
    assert json.loads(report.value("deferred"))["body"] == "seven"
    assert ("/orders", f"Basic {base64.b64encode(f'dags:{PASSWORD}'.encode()).decode()}", "seven") in web.requests
    assert (report.states["late"], web.counts["/late"]) == ("success", 3)
    assert (report.states["never"], report.tasks["never"]["tries"], report.states["soft"]) == ("failed", 1, "skipped")

    [(token, posted)] = [(token, body) for path, token, body in web.requests if path == "/slack/chat.postMessage"]
    assert (token, json.loads(posted)["text"]) == ("Bearer xoxb-test", "Done 2026-01-02")
    hooked = {json.loads(body)["text"] for path, _, body in web.requests if path == "/webhook"}
    assert hooked == {"Hello", "broken failed"}
    mails = {(each["To"], each["Subject"]) for each in mailbox.messages}
    assert mails == {("team@example.com", "Report 2026-01-02"), ("ops@example.com", "broken failed")}


def test_ssh_and_sftp(run, write, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_SALES", str(write("1,2", "sales.csv")))
    (remote := tmp_path / "remote").mkdir()
    with ssh_server(remote) as fields:
        report = run(
            """
            from airflow.contrib.operators.ssh_operator import SSHOperator
            from airflow.providers.sftp.operators.sftp import SFTPOperator
            from airflow.providers.sftp.sensors.sftp import SFTPSensor
            from airflow.sdk import DAG, BaseHook, task

            with DAG("remote"):
                @task
                def listing():
                    return BaseHook.get_hook("sftp_default").list_directory("/")

                SSHOperator(task_id="command", ssh_conn_id="box", command="load {{ ds }}")
                SSHOperator(task_id="failing", ssh_conn_id="box", command="false")
                local = "{{ var.value.sales }}"
                put = SFTPOperator(task_id="put", ssh_conn_id="box", local_filepath=local, remote_filepath="/{{ ds }}")
                put >> [listing(), SFTPSensor(task_id="sensor", path="/{{ ds }}", timeout=0)]
            """,
            box={"conn_type": "ssh", **fields},
            sftp_default={"conn_type": "sftp", **fields},
        )
    assert base64.b64decode(report.value("command")) == b"ran load 2026-01-02"
    assert (report.states["failing"], report.states["sensor"]) == ("failed", "success"), report.stderr
    assert "exit status = 3" in report.stderr
    assert report.value("listing") == ["2026-01-02"]
    assert (remote / "2026-01-02").read_text() == "1,2"


@pytest.mark.usefixtures("beside_airflow")
def test_s3(run, web):
    extra = {"endpoint_url": web.url, "region_name": "us-east-1"}
    report = run(
        """
        from airflow.hooks.S3_hook import S3Hook
        from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
        from airflow.sdk import DAG, ObjectStoragePath, task

        with DAG("bucket"):
            @task
            def read(path):
                return [S3Hook().read_key("sales.csv", "bucket"), path.read_bytes().decode()]

            read(ObjectStoragePath("s3://aws_default@bucket/") / "sales.csv")
            S3KeySensor(task_id="late", bucket_key="s3://bucket/late.csv", deferrable=True, poke_interval=0.05)
        """,
        aws_default={"conn_type": "aws", "login": "test-key", "password": "test-secret", "extra": extra},
    )
    assert report.value("read") == ["a,b\n", "a,b\n"]
    assert (report.states["late"], web.counts["/bucket/late.csv"]) == ("success", 3)
    assert all("Credential=test-key/" in signature for _, signature, _ in web.requests)
