"""send_email, and the mail that a failed try sends."""

import datetime
import ssl

import pytest

from kubedag.exceptions import AirflowException
from kubedag.mail import send_email
from tests.compat.servers import PASSWORD, mail_server


def body(message):
    return message.get_body().get_content()


def test_failures_and_retries_are_mailed_with_secrets_masked_and_text_escaped(run, mailbox):
    run(
        """
        import os, signal

        from airflow.sdk import DAG, Connection, task

        with DAG("alerts", default_args={"email": "a@example.com; b@example.com", "retry_delay": 0}):
            @task(retries=1, on_failure_callback=lambda context: 1 / 0)
            def leaky():
                raise ValueError(f"<script>{{{{ 6 * 7 }}}}\\n{Connection.get('smtp_default').password}")

            @task(retries=1, email_on_retry=False)
            def killed():
                os.kill(os.getpid(), signal.SIGKILL)

            @task(email_on_failure=False)
            def quiet():
                raise ValueError

            leaky(), killed(), quiet(), task(lambda n: 1 / n, task_id="each").expand(n=[1, 0])
        """,
        smtp_default=mailbox.connection(),
    )
    mails = {each["Subject"].removeprefix("kubedag alert: alerts."): each for each in mailbox.messages}
    assert sorted(mails) == ["each[1] [failed]", "killed [failed]", "leaky [failed]", "leaky [up_for_retry]"]
    assert len(mailbox.messages) == 4
    assert mails["leaky [failed]"].recipients == ["a@example.com", "b@example.com"]
    assert "Try 1 of 2" in body(mails["leaky [up_for_retry]"])
    assert "<p>ValueError: &lt;script&gt;{{ 6 * 7 }}<br>***</p>" in body(mails["leaky [failed]"])
    assert '/tasks/each?index=1&amp;try=1">' in body(mails["each[1] [failed]"])
    assert "SIGKILL" in body(mails["killed [failed]"])


def test_an_alert_takes_the_configured_templates(mailbox, write, monkeypatch):
    from kubedag import DAG, Connection, task
    from tests.sdk.support import attempt

    monkeypatch.setenv("AIRFLOW_CONN_SMTP_DEFAULT", mailbox.connection())
    monkeypatch.setenv("AIRFLOW__EMAIL__SUBJECT_TEMPLATE", str(write("{{ ti.task_id }}:\n{{ exception }}", "subject")))
    monkeypatch.setenv("AIRFLOW__EMAIL__HTML_CONTENT_TEMPLATE", str(write("<i>{{ exception }}</i>", "body")))
    with DAG("d") as dag:

        @task(email="a@example.com")
        def load():
            raise ValueError(f"a < {Connection.get('smtp_default').password}")

        load()
    attempt(dag, "load")
    [message] = mailbox.messages
    assert (message["Subject"], body(message).strip()) == ("load: a < ***", "<i>a &lt; ***</i>")


def test_copies_attachments_and_accents(mailbox, write, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_SMTP_DEFAULT", mailbox.connection())
    send_email("a@example.com", "Not sent", "", dryrun=True)
    files = [write("1,2", "día.csv")]
    send_email(["Zoë <a@example.com>"], "Día", "<b>é</b>", files, cc="b@example.com", bcc="c@example.com")
    [message] = mailbox.messages
    assert message.recipients == ["a@example.com", "b@example.com", "c@example.com"]
    assert (message["Subject"], message["Bcc"], body(message).strip()) == ("Día", None, "<b>é</b>")
    assert [(each.get_filename(), each.get_content()) for each in message.iter_attachments()] == [("día.csv", "1,2")]


@pytest.fixture
def self_signed(tmp_path):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    dates = datetime.datetime(2020, 1, 1), datetime.datetime(2100, 1, 1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (file := tmp_path / "server.pem").write_bytes(private + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


def test_airflow_2s_settings_use_starttls_and_check_the_certificate(self_signed, monkeypatch):
    with mail_server(self_signed) as mailbox:
        settings = {"HOST": "127.0.0.1", "PORT": mailbox.port, "USER": "dags", "PASSWORD": PASSWORD}
        for name, value in {**settings, "MAIL_FROM": "old@example.com"}.items():
            monkeypatch.setenv(f"AIRFLOW__SMTP__SMTP_{name}", str(value))
        with pytest.raises(ssl.SSLCertVerificationError, match="with STARTTLS"):
            send_email("a@example.com", "Hello", "")
        monkeypatch.setenv("AIRFLOW__EMAIL__SSL_CONTEXT", "none")
        send_email("a@example.com", "Hello", "")
    assert [(each["From"], each.is_encrypted) for each in mailbox.messages] == [("old@example.com", True)]


@pytest.mark.parametrize(
    ("extra", "message"),
    [(None, "smtp_default"), ({"from_email": None}, "needs a sender"), ({"auth_type": "oauth2"}, "SmtpNotifier")],
)
def test_what_is_lacking_is_named(mailbox, monkeypatch, extra, message):
    if extra:
        monkeypatch.setenv("AIRFLOW_CONN_SMTP_DEFAULT", mailbox.connection(**extra))
    with pytest.raises(AirflowException, match=message):
        send_email("a@example.com", "Hello", "")
