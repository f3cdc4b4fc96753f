"""`kubedag connections` and `kubedag variables` on this machine, and the export files that they import."""

import json
import stat

import pytest
import yaml

from kubedag import Connection
from kubedag.setting_names import CONNECTION, VARIABLE
from kubedag_cli.errors import BadInput
from kubedag_cli.settings.exports import read_export
from tests.support import Report, kubedag

FIELDS = {"conn_type": "postgres", "description": None, "login": "ada", "password": "p@ss é", "host": "db"}
EXPORTED = FIELDS | {"schema": "shop", "port": 5432, "extra": '{"sslmode": "require"}'}
URI = "postgres://ada:p%40ss%20%C3%A9@db:5432/shop?sslmode=require"
YAML = """
base: &base {conn_type: postgres, host: db, login: ada, port: 5432, description: null}
---
shop:
  conn_type: postgres
  extra: '{"sslmode": "require"}'
  <<: {host: db, login: ada, port: 5432, schema: shop}
  password: "p@ss \\xE9"
"""


def read(tmp_path, name, text, prefix):
    (tmp_path / name).write_bytes(text.encode())
    return dict(read_export(tmp_path / name, prefix, None))


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("all.json", json.dumps({"shop": EXPORTED}, indent=2)),
        ("uris.json", json.dumps({"shop": URI})),
        ("all.yaml", YAML),
        ("uris.env", f"shop={URI}\n"),
        ("objects.env", f"shop={json.dumps(EXPORTED | {'description': 'No #1'})} # Main\n"),
        (".env", f"# Ours\nAIRFLOW_UID=0\nexport AIRFLOW_CONN_SHOP='{URI}' # The main one\n"),
    ],
)
def test_every_form_of_export_gives_the_same_connection(tmp_path, name, text, saved):
    assert Connection.from_text(read(tmp_path, name, saved(text), CONNECTION)["shop"]).get_uri() == URI


def test_variables_keep_the_text_that_was_written(tmp_path):
    exported = {"described": {"value": "a", "description": "b"}, "count": 3, "config": {"value": 1}}
    found = read(tmp_path, "v.json", json.dumps(exported), VARIABLE)
    assert (found["described"], found["count"], json.loads(found["config"])) == ("a", "3", exported["config"])
    written = {"pin": "012345", "country": "NO", "version": "1.10", "day": "2026-01-02", "on": "true"}
    assert read(tmp_path, "v.yml", "".join(f"{key}: {text}\n" for key, text in written.items()), VARIABLE) == written


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{"a": "canary",\nb}', r"a.json:2: this is not valid JSON"),
        ("a.json", '{"a": "canary", "a": "b"}', "'a' is given twice"),
        ("a.json", '["canary"]', "must be a mapping"),
        ("a.yaml", "a: b\nc: canary: d\n", "a.yaml:2: this is not valid YAML"),
        ("a.env", "a=b\ncanary\n", "line 2 is not of the form"),
        ("a.env", "AIRFLOW_CONN_A=canary\n", "holds no Variable"),
        ("a.txt", "canary", "--format"),
    ],
)
def test_a_bad_file_is_named_and_not_quoted(tmp_path, name, text, cause):
    with pytest.raises(BadInput, match=cause) as caught:
        read(tmp_path, name, text, VARIABLE)
    assert "canary" not in str(caught.value)


@pytest.fixture
def ok(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBEDAG_HOME", str(tmp_path / "home"))

    def ok(*arguments, **options):
        done = kubedag(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return ok


def test_local_settings_are_private_and_reach_runs(ok, write, tmp_path):
    ok("connections", "set", "shop", "--local", input=f"{URI}\n")
    ok("variables", "import", "-", "--format=json", "--local", input='{"Größe": "7"}')
    refused = kubedag("connections", "import", write('{"new": "http://a", "bad": "canary"}', "c.json"), "--local")
    assert (refused.returncode, "'bad' cannot be set" in refused.stderr, "canary" in refused.stderr) == (2, True, False)
    listed = json.loads(ok("connections", "list", "--local", "--json"))
    assert listed == [{"id": "shop", "type": "postgres", "host": "db", "source": "local"}]
    assert stat.S_IMODE((tmp_path / "home/settings.json").stat().st_mode) == 0o600
    path = write("""
        from airflow.sdk import DAG, Connection, Variable, task

        with DAG("d"):
            task(task_id=f"read_{Variable.get('Größe')}")(lambda: Connection.get("shop").login)()
    """)
    assert Report(kubedag("run", path, "--json")).value("read_7") == "ada"
    ok("variables", "delete", "größe", "--local")
    assert "there is no Variable 'größe'" in kubedag("variables", "get", "größe", "--local").stderr


def test_a_secret_never_lands_in_a_manifest(write, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", "postgres://ada:canary@db")
    monkeypatch.setenv("AIRFLOW_CONN_TEST", "postgres://postgres:postgres@db")
    monkeypatch.setenv("AIRFLOW_VAR_TOKEN", "canary-of-some-length")
    monkeypatch.setenv("AIRFLOW_VAR_KEYFILE_DICT", '{"project_id": "our-long-project", "private_key": "canary-key"}')
    values = {
        "read": "Connection.get('shop').get_uri()",
        "unread": "os.environ['AIRFLOW_VAR_TOKEN']",
        "raised": "int(Variable.get('token'))",
        "spelt": "'postgres' if Connection.get('test') else ''",
        "public": "print(Variable.get('token')) or Variable.get('keyfile_dict', deserialize_json=True)['project_id']",
    }
    head = "import os\nfrom airflow.sdk import DAG, Connection, Variable, task\n"
    for name, value in values.items():
        write(
            f"{head}with DAG('{name}', params={{'p': {value}}}):\n    task(task_id='a')(lambda: 1)()", f"dags/{name}.py"
        )
    done = kubedag("compile", tmp_path / "dags")
    assert [each["metadata"]["name"] for each in yaml.safe_load_all(done.stdout)] == ["public", "spelt"]
    assert done.stderr.count("would show a secret") == 2
    assert "canary" not in done.stdout + done.stderr
