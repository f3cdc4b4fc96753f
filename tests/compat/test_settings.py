"""Connections, variables and configuration, read from Airflow's environment forms."""

import json
import re
from urllib.parse import quote, quote_plus

import pytest

from kubedag import BaseHook, Connection, Variable
from kubedag.airflow_compat.configuration import conf
from kubedag.exceptions import AirflowConfigException, AirflowException, AirflowNotFoundException
from kubedag.masking import forgetting, mask_secret, redact
from kubedag.variables import written_to
from tests.sdk.support import Recorder


def fields(c):
    return [c.conn_type, c.login, c.password, c.host, c.port, c.schema, c.extra_dejson]


# What Airflow 3.3.2 makes of each.
FORMS = {
    "postgres://sam%20s@db.invalid:5433/orders?x=mint": [
        "postgres",
        "sam s",
        None,
        "db.invalid",
        5433,
        "orders",
        {"x": "mint"},
    ],
    "postgresql://u:p%40@H%2Fx:1/a%2Fb?x=1&x=2&y=": ["postgres", "u", "p@", "H/x", 1, "a/b", {"x": "2", "y": ""}],
    "google-cloud-platform://?__extra__=%7B%22a%22%3A1%7D": [
        "google_cloud_platform",
        None,
        None,
        "",
        None,
        "",
        {"a": 1},
    ],
    "sqlite:////tmp/a.db": ["sqlite", None, None, "", None, "/tmp/a.db", {}],
    "sqlite://%2Ftmp%2Fa.db": ["sqlite", None, None, "/tmp/a.db", None, "", {}],
    "http://https://u:p@Host.invalid:8/p": ["http", "u", "p", "https://host.invalid", 8, "p", {}],
    "mysql://:pw@[::1]:3/": ["mysql", "", "pw", "::1", 3, "", {}],
    "aws://": ["aws", None, None, "", None, "", {}],
    '{"conn_type": "postgresql", "port": "5", "extra": {"a": [1]}}': [
        "postgres",
        None,
        None,
        None,
        5,
        None,
        {"a": [1]},
    ],
}


@pytest.mark.parametrize("text", FORMS)
def test_a_connection_has_airflows_fields_and_can_be_written_again(text, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", text)
    connection = BaseHook.get_connection("shop")
    assert fields(connection) == FORMS[text]
    assert fields(Connection.from_json(connection.as_json())) == FORMS[text]
    again = Connection(uri=connection.get_uri())
    assert [each or None for each in fields(again)] == [each or None for each in FORMS[text]]


@pytest.mark.parametrize(
    "text",
    ["pg://u:hunter2/x@h", "hunter2", '{"password": "hunter2"', '{"passwort": "hunter2"}', '{"port": "hunter2"}'],
)
def test_a_malformed_connection_is_named_without_its_secret(text, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", text)
    with pytest.raises(AirflowException, match="AIRFLOW_CONN_SHOP is not a valid connection") as raised:
        Connection.get("shop")
    assert "hunter2" not in str(raised.value)


def test_a_missing_connection_says_what_to_set():
    with pytest.raises(AirflowNotFoundException, match="set AIRFLOW_CONN_ABSENT"):
        Connection.get("absent")


def test_secrets_that_were_read_are_redacted(monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", "pg://u:open%20sesame@h?api_key=key-12345&region=northwest")
    monkeypatch.setenv("AIRFLOW_VAR_SLACK_TOKEN", "xox-67890")
    connection = Connection.get("shop")
    assert "sesame" not in repr(connection)
    assert redact([connection.get_uri(), f"sent {Variable.get('slack_token')}", {"password": "x"}]) == [
        "pg://u:***@h/?api_key=***&region=northwest",
        "sent ***",
        {"password": "***"},
    ]


def test_variables_take_both_signatures(monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_LIMITS", '{"max": 3}')
    monkeypatch.setenv("AIRFLOW_VAR_EMPTY", "")
    assert Variable.get("limits") == '{"max": 3}'
    assert Variable.get("limits", None, True) == Variable.setdefault("limits", 1, deserialize_json=True) == {"max": 3}
    assert Variable.get("empty", "other") == ""
    assert Variable.get("absent", default=None) is Variable.get("absent", default_var=None) is None
    assert Variable.get("absent", "{}", deserialize_json=True) == "{}"
    assert Variable.keys("lim") == ["limits"]
    with pytest.raises(KeyError, match="set AIRFLOW_VAR_ABSENT"):
        Variable.get("absent")


@pytest.fixture
def written():
    with written_to(channel := Recorder()):
        yield channel.written


def test_what_a_task_writes_lies_over_the_environment(monkeypatch, written):
    monkeypatch.setenv("AIRFLOW_VAR_OWN_A", "imported")
    monkeypatch.setenv("AIRFLOW_VAR_OWN_B", "imported")
    Variable.update("own_a", {"n": 1}, serialize_json=True)
    Variable.delete("own_b")
    assert Variable.get("own_a", deserialize_json=True) == {"n": 1}
    assert Variable.keys("own_") == ["own_a"]
    with pytest.raises(KeyError):
        Variable.update("own_b", 1)
    assert (Variable.setdefault("own_b", 3), Variable.setdefault("own_b", 4)) == (3, "3")


@pytest.mark.parametrize("key", ["a.b-c", "two words", "größe", "x20x", "a=b/c", "日本"])
def test_any_printable_key_fits_in_a_secret(key, written):
    Variable.set(key, "one\ntwo")
    assert re.fullmatch("[-._a-zA-Z0-9]+", *written)
    assert [Variable.get(each) for each in Variable.keys(key[0])] == ["one\ntwo"]


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [("", "a", "blank"), ("k" * 250, "a", "longer than"), ("k", "a\0", "NUL"), ("k", "é" * 70_000, "140,000 bytes")],
    ids=["blank", "long", "binary", "large"],
)
def test_what_no_environment_could_hold_is_refused(key, value, cause, written):
    with pytest.raises(AirflowException, match=cause):
        Variable.set(key, value)
    assert not written


def test_a_secret_is_masked_in_the_forms_that_it_is_printed_in(written):
    secret = 'first "línea"/1\nsecond line+2'
    Variable.set("Api Key", secret)
    forms = [secret, quote(secret), quote_plus(secret), json.dumps(secret), repr(secret), secret.splitlines()[1]]
    assert {redact(form).strip("'\"") for form in forms} == {"***"}


def test_a_secret_is_masked_where_it_is_escaped_twice_or_as_bytes(written):
    secret = "it's\\pässword"
    Variable.set("Api Key", secret)
    extra = json.dumps({"key": secret})
    for form in (repr(extra), json.dumps(extra), repr(f'"{secret}"'), repr(secret.encode()), repr(extra.encode())):
        assert "ssword" not in redact(form), form


@pytest.mark.parametrize(
    ("given", "secret", "is_masked"),
    [
        ({"host": "jdbc:sqlserver://h;user=u;Password=in-a-host;a=b"}, "in-a-host", True),
        ({"url": "postgresql://h/db?password=in%20a%20query&a=b"}, "in a query", True),
        ({"url": "Server=h;PWD=${FROM_ELSEWHERE}"}, "${FROM_ELSEWHERE}", False),
        (b"given-as-bytes", "given-as-bytes", True),
        ({"password": 918273645}, "918273645", True),
        ({"token_ttl": 86400}, "86400", False),
    ],
)
def test_a_password_may_be_a_parameter_bytes_or_a_number(given, secret, is_masked):
    with forgetting():
        mask_secret(given)
        assert redact(secret) == ("***" if is_masked else secret)


def test_configuration(monkeypatch):
    monkeypatch.setenv("AIRFLOW__SMTP__SMTP_PORT", "25")
    assert conf.getint("smtp", "smtp_port") == 25
    assert conf.getboolean("operators", "default_deferrable") is False
    assert conf.get("smtp", "absent", fallback=None) is None
    with pytest.raises(AirflowConfigException, match="set AIRFLOW__SMTP__ABSENT"):
        conf.get("smtp", "absent")
    with pytest.raises(AirflowConfigException, match="must be true or false"):
        conf.getboolean("smtp", "smtp_port")
