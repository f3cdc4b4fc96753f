"""Text from whoever starts a run stays text: what ordinary files need, and what is refused."""

import base64
import shlex
import sqlite3
import subprocess
import sys

import pytest

from kubedag import DAG, Asset, BaseOperator, Param, get_current_context, task
from kubedag.definitions.params import DagParam
from kubedag.operators.bash import BashOperator
from kubedag.sensors.bash import BashSensor
from kubedag.yaml_dag import build_dag
from tests.sdk.support import Recorder, attempt
from tests.support import ROOT

REFUSED = "refused"
MANUAL = "manual__2026-01-01T00:00:00+00:00"
CODE = "$(echo ran)"
WHEN, PARTS = "2026-03 10", "--y 2026 --m 03"


class Query(BaseOperator):
    template_fields = ("sql",)
    template_ext = (".sql",)

    def __init__(self, *, sql, parameters=(), **kwargs):
        super().__init__(**kwargs)
        self.sql, self.parameters = sql, parameters

    def execute(self, context):
        database = sqlite3.connect(":memory:")
        try:
            return [list(row) for row in database.execute(self.sql, self.parameters)]
        finally:
            database.close()


def value_of(dag, channel=None, **options):
    channel = channel or Recorder()
    result = attempt(dag, "t", channel, **options)
    if result["outcome"] == "aborted" and result["error"].startswith("UnsafeText"):
        return REFUSED
    assert result["outcome"] == "success", result.get("traceback")
    return channel.pushed.get("return_value")


def bash(command, x=None, *, run=None, channel=None, arguments=None, **options):
    with DAG("d", **options) as dag:
        BashOperator(task_id="t", bash_command=command, **arguments or {})
    return value_of(dag, channel, conf={"x": x}, run=run)


def sql(query, x, parameters=(), **options):
    with DAG("d", **options) as dag:
        Query(task_id="t", sql=query, parameters=parameters)
    return value_of(dag, conf={"x": x})


OPTIONS = {
    "params": {"flags": "a  'b  c'"},
    "user_defined_filters": {"shlex": shlex.quote, "decode": lambda text: base64.b64decode(text).decode()},
    "user_defined_macros": {"hidden": lambda: get_current_context()["dag_run"].conf["x"]},
}


@pytest.mark.parametrize(
    ("command", "x", "expected"),
    [
        ("""echo "{{ dag_run.conf['x'] }}\"""", "hello world", "hello world"),
        ("echo '{{ run_id }}' {{ run_id }}", "a b", f"{MANUAL} {MANUAL}"),
        ("echo {{ params.x }}", "s3://bucket/day=2026-01-02/é,b@c/", "s3://bucket/day=2026-01-02/é,b@c/"),
        ("echo $(( {{ params.x }} + 1 ))", -5, "-4"),
        ("echo {{ params.flags }} '{{ params.x }}'", "$a;", "a b  c $a;"),
        ("{% if params.x == 'New York' %}echo {{ params.flags }}{% endif %}", "New York", "a b  c"),
        ("echo {{ macros.json.loads(params.x).a }} {{ params.flags }}", '{"a": "b"}', "b a b  c"),
        ("""echo {{ "-x '" ~ params.x ~ "' y" if params.x }}""", "a  b", "-x a  b y"),
        ("echo {{ params.x | join(' ') }}", ["a", "b"], "a b"),
        ("echo {{ params.x.split(',') | join(' ') }}", "a,b", "a b"),
        ("""echo "{{ params.x['a b'] }}" {{ params.x['a b'][0] ~ ' c' }}""", {"a b": "d e"}, "d e d c"),
        ("echo '{{ dag_run.conf | tojson }}'", ["a b"], '{"x": ["a b"]}'),
        ('echo "{{ dag_run.conf }}"', "a b", "{'x': 'a b'}"),
        ('echo "$(echo "{{ params.x }}")" `echo "{{ params.x }}"`', "a; b", "a; b a; b"),
        ("# it's\ncat <<END\n{{ params.x }}\nEND", "a\n'b';", "'b';"),
        ("echo {{ params.x | quote }}", f"it's {CODE}", f"it's {CODE}"),
        ("echo {{ params.x | map('quote') | join(' ') }}", ["it's", ";"], "it's ;"),
        ("echo {{ (params.x ~ '') | quote | quote }}", "a b", "'a b'"),
        ("echo {{ params.x | shlex }}", "it's;", "it's;"),
        ("""echo '{{ params.x | replace("'", "'\\\\''") }}'""", "it's", "it's"),
        ("sh -c {{ ('echo ' ~ params.x | quote) | quote }}", f"it's {CODE}", f"it's {CODE}"),
        ("echo {{ params.x | trusted }}", CODE, "ran"),
        ("{% set y = params.x | trusted %}echo {{ y | lower }}", CODE, "ran"),
        ("echo {{ params.x | quote }}", "{{ 7 * 7 }}", "{{ 7 * 7 }}"),
        ("echo {{ params.x | trusted }} {{ params.x }}", CODE, REFUSED),
        ("echo {{ params.x | safe }}", CODE, REFUSED),
        ("echo {{ params.x }}", "a b", REFUSED),
        ("echo {{ params.x }}", "*", REFUSED),
        ("echo '{{ params.x[:9] }}'", ["a"], REFUSED),
        ("echo {{ params.x | tojson }}", ["a", "b"], REFUSED),
        ("echo {{ params.x | e }}", "<", REFUSED),
        ("echo {{ params.x | decode }}", base64.b64encode(b"a;echo ran").decode().rstrip("=") + "==", REFUSED),
        ("echo {{ params.x | decode }}", base64.b64encode(b";echo ran").decode(), REFUSED),
        ("echo {{ hidden() }}", CODE, REFUSED),
        ("echo {{ ti.get_dagrun().conf.x }}", CODE, REFUSED),
        ('echo "{{ params.x | quote }}"', CODE, REFUSED),
        ("echo '{{ params.x | quote }}'", CODE, REFUSED),
        ("echo '{{ params.x | quote }}'", "'", REFUSED),
        ("echo {{ (params.x | quote)[1:-1] }}", CODE, REFUSED),
        ("echo {{ 'a b' | quote }} {{ params.x }}", "'a b'", REFUSED),
        ("""bash -ec "echo {{ params.x }}\"""", "a; b", REFUSED),
        ("eval echo {{ params.x | quote }}", CODE, REFUSED),
        ("sh <<'END'\necho {{ params.x }}\nEND", CODE, REFUSED),
        ("bash -euo pipefail <<'END'\necho {{ params.x }}\nEND", CODE, REFUSED),
        ("bash -s -- a <<'END'\necho {{ params.x }}\nEND", CODE, REFUSED),
        ("bash <<'END' 2>&1 >> /dev/null\necho {{ params.x }}\nEND", CODE, REFUSED),
        ("bash -euo pipefail <<'END' 2> /dev/null\necho '{{ params.x }}'\nEND", CODE, CODE),
        ("bash <(echo cat) <<'END'\n{{ params.x | quote }}\nEND", CODE, f"'{CODE}'"),
        ("bash -c -o pipefail 'echo {{ params.x }}'", CODE, REFUSED),
        ("$BASH -c 'echo {{ params.x }}'", CODE, REFUSED),
        ("echo a > /dev/null{{ params.x }}", CODE, REFUSED),
        ("""false && sudo -u postgres psql -c "SELECT '{{ params.x }}'\"""", "it's", REFUSED),
        ("""sqlite3 db "SELECT '{{ params.x }}'\"""", "it's", REFUSED),
        ("[[ '{{ params.x }}' -eq 1 ]]", f"a[{CODE}]", REFUSED),
        ("echo $(( '{{ params.x }}' ))", f"a[{CODE}]", REFUSED),
        ('echo "$(case a in a) echo {{ params.x }};; esac)"', "a; b", REFUSED),
        ("true # {{ params.x }}", "\necho ran", REFUSED),
        ("cat <<'END'\n{{ params.x }}\nEND", "a\nEND\necho ran", REFUSED),
        ("cat <<'END'\n{{ params.x }}\nEND", "END", REFUSED),
        ("{{ params.x }} true", "BASH_ENV=a", REFUSED),
        ("flock . -c 'echo {{ params.x }}'", CODE, REFUSED),
        ("flock -w 5 -n . --command 'echo {{ params.x }}'", CODE, REFUSED),
        ("flock . sh <<'END'\necho {{ params.x }}\nEND", CODE, REFUSED),
        ("""flock . -c 'echo "{{ params.x }}"'""", "a; b", "a; b"),
        ("flock . echo -c '{{ params.x }}'", CODE, f"-c {CODE}"),
        ("echo {{ macros.datetime.strptime(params.x, '%Y-%m %H').strftime('--y %Y --m %m') }}", WHEN, PARTS),
        ("echo {{ macros.ds_format(params.x, '%Y-%m %H', '--y %Y --m %m') }}", WHEN, PARTS),
        ("echo {{ macros.dateutil.parser.parse(params.x).strftime('--y %Y --m %m') }}", "2 March 2026", PARTS),
        ("echo {{ macros.ds_format(params.x, '%Y-%m %H', '%Y ') ~ params.x }}", WHEN, REFUSED),
        ("echo {{ macros.ds_format('2026', '%Y', params.x) }}", CODE, REFUSED),
        (
            "echo {{ macros.dateutil.parser.parse(params.x, fuzzy_with_tokens=true)[1] | join }}",
            f"2026 {CODE}",
            REFUSED,
        ),
        ("{% macro f(v) %}{{ v }}{% endmacro %}echo {{ {'ds_format': f}.ds_format(params.x) }}", CODE, REFUSED),
    ],
)
def test_shell(command, x, expected):
    assert bash(command, x, run={"run_id": MANUAL}, **OPTIONS) == expected


@pytest.mark.parametrize(
    ("query", "x", "expected"),
    [
        ("SELECT '{{ params.x }}'", "Ann Lee", [["Ann Lee"]]),
        ("SELECT '{{ params.x }}' -- it's\n", '2026-01-02 10:00; -- "', [['2026-01-02 10:00; -- "']]),
        ("SELECT 2 IN ({{ params.x }})", "1, 2", [[1]]),
        ("SELECT 1 + {{ params.x }}", -2.5, [[-1.5]]),
        ("""SELECT 'a b' IN ('{{ params.x | join("', '") }}')""", ["a b", "c"], [[1]]),
        ("SELECT 'a b' IN {{ params.x | list | string | replace('[', '(') | replace(']', ')') }}", ["a b"], [[1]]),
        ("""SELECT '{{ params.x | replace("'", "''") }}'""", "O'Brien", [["O'Brien"]]),
        ("SELECT {{ params.x | trusted }}", "1 OR 1", [[1]]),
        ("SELECT '{{ params.x }}'", "O'Brien", REFUSED),
        ("SELECT '{{ params.x }}'", "O''Brien", REFUSED),
        ("SELECT '{{ params.x }}'", "a\\", REFUSED),
        ("SELECT '{{ params.x }}'", ["or"], REFUSED),
        ("""SELECT 1 IN ('{{ params.x | join("', '") }}')""", ["a', 'b"], REFUSED),
        ("SELECT {{ params.x }}", "1 OR 1", REFUSED),
        ("SELECT {{ params.x }}", "1=1", REFUSED),
        ("SELECT {{ params.x }}", "1--", REFUSED),
        ("SELECT 1-{{ params.x }}", -1, REFUSED),
        ("SELECT 1 /* {{ params.x }} */", "*/ , 2 /*", REFUSED),
        ("DO $$ BEGIN PERFORM '{{ params.x }}'; END $$", "$$", REFUSED),
        ("SELECT 'it\\'s', {{ params.x }}, ''", "1 OR 1", REFUSED),
        ("SELECT replace('a\\b','\\','/'), '{{ params.x }}'; -- end", "1 day", [["a/b", "1 day"]]),
        ("SELECT replace('a','\\','/'), '{{ params.x }}'", "a' OR 'b", REFUSED),
        ("SELECT replace('a','\\','/'), '{{ params.x }}'", "1 OR 1 #", REFUSED),
        ("SELECT replace('a','\\','/'), {{ params.x }}, ''", "1 OR 1", REFUSED),
        ("# don't\nSELECT {{ params.x }}, ''", "1 OR 1", REFUSED),
        ("SELECT 'a\\'', {{ params.x }}; SELECT '", "1 OR 1", REFUSED),
        ("SELECT 'a\\'', {{ params.x }}, $$ ' $$", "1 OR 1", REFUSED),
        ("# don't\nSELECT {{ params.x }}, '''it's'''", "1 OR 1", REFUSED),
        ("SELECT 'it\\'s', {{ params.x }} /* /* */ it's */", "1 OR 1", REFUSED),
        ("SELECT run($$ SELECT {{ params.x }} $$, $$it's$$)", "1 OR 1", REFUSED),
    ],
)
def test_sql(query, x, expected):
    assert sql(query, x) == expected


def rendered(field, template, x, xcom=None):
    """For what cannot be run here."""

    class Shown(BaseOperator):
        template_fields = (field,)

        def execute(self, context):
            return getattr(self, field)

    channel = Recorder()
    channel.hold("before", xcom)
    with DAG("d") as dag:
        before = BashOperator(task_id="before", bash_command="true")
        setattr(Shown(task_id="t"), field, template or before.output)
    return value_of(dag, channel, conf={"x": x})


def test_an_apostrophe_in_a_mysql_comment_opens_no_string():
    assert rendered("sql", "# don't\nSELECT '{{ params.x }}'; SELECT 'a'", "1 day").endswith("'1 day'; SELECT 'a'")


@pytest.mark.parametrize(
    "command",
    [
        """docker exec -u postgres db psql -c "SELECT '@'\"""",
        """sudo docker compose exec -T db /usr/bin/psql -tAc "SELECT '@'\"""",
        """kubectl -n a exec db -c main -- env A=b mysql -Ne"SELECT '@'\"""",
        """flock /tmp/lock docker exec db psql --command="SELECT '@'\"""",
        """kubectl exec db -- sh -c "echo '@'\"""",
        "kubectl exec -i db -- bash <<'END'\necho '@'\nEND",
        "docker exec -i mysql mysql <<'END'\nSELECT '@'\nEND",
        "docker exec -i db sh -c 'psql -U $USER' <<'END'\nSELECT '@'\nEND",
    ],
)
def test_code_that_is_handed_to_a_container(command):
    template = command.replace("@", "{{ params.x }}")
    assert [rendered("bash_command", template, x) for x in ("a b", "it's")] == [command.replace("@", "a b"), REFUSED]


def test_data_that_is_handed_to_a_container():
    for command in ('docker exec mysql grep -e "@" log', "kubectl exec -i db -- sh load.sh <<'END'\n@\nEND"):
        assert rendered("bash_command", command.replace("@", "{{ params.x }}"), "it's") == command.replace("@", "it's")


@pytest.mark.parametrize(
    ("x", "xcom", "is_refused"),
    [
        ("A' OR 'B", "'a' or 'b'", True),
        (" 1; SELECT 2\n", "1; SELECT 2", True),
        ("1 or stra\xdfe\u0131", "1 OR STRASSEI", True),
        ("a; b", "'\xdf\xdf\xdf\xdf' || a; b", True),
        ("O'Brien", "1 WHERE name = 'O'Brien'", True),
        ("Ann Lee", "1 WHERE name = 'ann lee' AND (a = 1)", False),
        (["name", "a b"], "1 WHERE name = 'x'", False),
        (" ", "1 WHERE name = 'x'", False),
    ],
)
def test_text_that_a_task_changed_a_little(x, xcom, is_refused):
    for field in ("sql", "bash_command") if is_refused else ("sql",):
        for template in ("{{ ti.xcom_pull('before') }}", None):
            assert rendered(field, template, x, xcom) == (REFUSED if is_refused else xcom)


def test_a_percent_sign_is_active_only_beside_parameters():
    assert sql("SELECT '{{ params.x }}'", "%s") == [["%s"]]
    assert sql("SELECT '{{ params.x }}', ?", "%s", parameters=[1]) == REFUSED


def test_the_error_says_where_and_shows_the_safe_forms():
    with DAG("d") as dag:
        BashSensor(task_id="shell", bash_command='test "{{ params.x }}"')
        Query(task_id="sql", sql="SELECT {{ params.x }}")
    error = attempt(dag, "shell", conf={"x": CODE})["error"]
    assert all(part in error for part in ("'$' inside double quotes in bash_command", "| quote", "env", "| trusted"))
    assert "`parameters`" in attempt(dag, "sql", conf={"x": CODE})["error"]


def test_what_the_dag_itself_offers_is_trusted():
    for param in (CODE, Param("a", enum=["a", CODE])):
        assert bash("echo {{ params.x }}", CODE, params={"x": param}) == "ran"
    assert bash("echo {{ params.x }}", CODE, params={"y": CODE}) == REFUSED
    assert bash("echo {{ params.x }}", ["b", "c"], params={"x": ["a"]}) == "[b, c]"


def test_a_run_with_plain_input_loads_none_of_the_checks():
    script = """if True:
        import sys
        from kubedag import DAG, BashOperator
        from tests.sdk.support import attempt
        with DAG("d") as dag:
            BashOperator(task_id="t", bash_command="echo {{ params.x }} {{ run_id }}")
        print(attempt(dag, "t", conf={"x": "a/b", "n": 1})["outcome"], "kubedag.templating.guard" in sys.modules)
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout == "success False\n"


def test_a_run_with_plain_input_or_safe_quoting_renders_once():
    calls = []
    macros = {"note": lambda: calls.append(1) or "a"}
    assert bash("echo {{ note() ~ ' b' }} {{ params.x }}", "c", user_defined_macros=macros) == "a b c"
    assert bash("echo {{ note() }} '{{ params.x }}'", "c d", user_defined_macros=macros) == "a c d"
    assert len(calls) == 2


@pytest.mark.parametrize(
    "expression",
    [
        "run_id",
        "ti",
        "dag_run.run_id | lower",
        "dag_run.get_task_instances()[0].run_id",
        "dag_run.get_previous_dagrun().run_id",
        "triggering_asset_events['sent'][0].extra.k",
        "triggering_asset_events['made'][0].source_run_id",
        "inlet_events['sent'][0].extra.k",
        "ti.xcom_pull('before') | lower",
    ],
)
def test_every_way_in_is_covered(expression):
    def given(text):
        channel, moment = Recorder([{"task": "t", "index": [], "state": "running", "tries": 1}]), "2026-01-01T00:00:00Z"
        other = {"run_id": text, "logical_date": moment, "interval": (moment, moment)}
        sent = {"asset": "sent", "at": 0, "extra": {"k": text}}
        made = {"asset": "made", "at": 0, "source": other | {"dag_id": "o", "task": "t", "index": []}}
        channel.earlier[False] = other | {"run_type": "manual", "state": "success", "started": 0}
        channel.asset_events["sent"] = [sent]
        channel.hold("before", text)
        run = {"events": [sent, made]} if "triggering" in expression else {"run_id": text}
        with DAG("d") as dag:
            BashOperator(task_id="before", bash_command="true")
            BashOperator(task_id="t", bash_command='echo "{{ ' + expression + ' }}"', inlets=[Asset("sent")])
        return value_of(dag, channel, run=None if "inlet" in expression or "previous" in expression else run)

    assert "a; b" in given("a; b")
    assert given(CODE) == REFUSED


def test_template_files_and_what_they_include(tmp_path):
    (tmp_path / "outer.sh").write_text("{% extends 'base.sh' %}{% block b %}{% include 'inner.sh' %}{% endblock %}")
    (tmp_path / "base.sh").write_text("echo {% block b %}{% endblock %} {{ 'c d' }}")
    (tmp_path / "inner.sh").write_text('"{{ params.x }}"')
    (tmp_path / "query.sql").write_text("SELECT '{{ params.x }}'")
    options = {"template_searchpath": str(tmp_path)}
    assert [bash("outer.sh", x, **options) for x in ("a  b", CODE)] == ["a  b c d", REFUSED]
    assert [sql("query.sql", x, **options) for x in ("a b", "'")] == [[["a b"]], REFUSED]


def test_native_rendering_is_judged_by_what_it_gives():
    native = {"render_template_as_native_obj": True}
    assert bash("echo '{{ params.x }}'", "a  b", **native) == "a  b"
    assert bash("'echo {{ params.x }}'", CODE, **native) == REFUSED
    assert bash("{{ params.x }}", "'echo \\x3b'", **native) == REFUSED
    assert bash("{{ params.x }}", [CODE], **native) == REFUSED
    assert bash("{{ params.x }}", {CODE: 1}, **native) == REFUSED


def test_a_param_is_not_a_command():
    with DAG("d") as dag:
        BashOperator(task_id="t", bash_command=DagParam(dag, "x", "echo own"))
    assert [value_of(dag, conf=conf) for conf in ({}, {"x": "echo ran"})] == ["own", REFUSED]


def test_params_that_are_expanded_over_are_no_defaults():
    with DAG("d") as dag:
        BashOperator.partial(task_id="t", bash_command='echo "{{ params.y }}"').expand(params=DagParam(dag, "x", []))
    given = [{"y": "a b"}, {"y": CODE}]
    assert [value_of(dag, conf={"x": given}, index=[at]) for at in range(2)] == ["a b", REFUSED]


def test_yaml_tasks():
    spec = {
        "params": [{"name": "x", "default": "a", "schema": {"enum": ["a", "b;"]}}, {"name": "y", "default": "a"}],
        "tasks": [{"id": "t", "bash": 'echo "$Y" {{ params.x }}', "args": {"Y": {"fromParam": "y"}}}],
    }
    assert value_of(build_dag("d", spec), conf={"x": "b;", "y": CODE}) == f"{CODE} b"
    assert value_of(build_dag("d", spec), conf={"y": "{{ params.x }}"}) == "{{ params.x }} a"
    assert value_of(build_dag("d", spec), conf={"x": CODE}) == REFUSED


def test_text_in_a_returned_script_is_not_rendered_and_names_no_file(tmp_path):
    def returned(make, x):
        with DAG("d", template_searchpath=str(tmp_path)) as dag:
            task.bash(make, task_id="t")(x="{{ params.x | lower }}")
        return value_of(dag, conf={"x": x})

    product = "{" * 2 + "6 * 7" + "}" * 2
    assert returned(lambda x: f"echo {shlex.quote(x)}" + " {{ ds }}", product) == f"{product} 2026-01-02"
    assert returned(lambda x: f"echo {shlex.quote(x.replace(' ', ''))}", product) == REFUSED
    assert returned(lambda x: "echo {{ ds }}", "{{ ds }}") == REFUSED
    assert returned(lambda x: "echo {{ '" + x + "' }}", "' ~ 6 * 7 ~ '") == REFUSED
    assert returned(lambda x: "echo {{ x }}", CODE.upper()) == REFUSED
    (tmp_path / "own.sh").write_text("echo file")
    assert returned(lambda x: f"echo {x}", "own.sh") == "own.sh"
    assert returned(lambda x: "own.sh", "own.sh") == "file"


def test_rendering_again_leaves_the_text_alone():
    class Twice(BashOperator):
        def execute(self, context):
            self.render_template_fields(context)
            return super().execute(context)

    product = "{" * 2 + "6 * 7" + "}" * 2
    with DAG("d") as dag:
        Twice(task_id="t", bash_command='echo "$X"', env={"X": "{{ params.x }}"})

        @task
        def labelled(item):
            get_current_context()["map_index_template"] = get_current_context()["params"]["x"]

        labelled.expand(item=[1])
    assert value_of(dag, conf={"x": product}) == product
    assert attempt(dag, "labelled", conf={"x": product}, index=[0])["label"] == product


def test_a_dict_from_outside_chooses_no_arguments_and_no_steering_variables():
    with DAG("d") as dag:
        sets = DagParam(dag, "x", [{"env": {}}])
        BashOperator.partial(task_id="t", bash_command='echo "$A"').expand_kwargs(sets)
    given = [{"env": {"A": CODE}}, {"cwd": "/"}, {"env": {"BASH_ENV": CODE}}]
    assert [value_of(dag, conf={"x": given}, index=[at]) for at in range(3)] == [CODE, REFUSED, REFUSED]
