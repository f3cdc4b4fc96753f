"""Whatever is accepted stays data, in a real bash and a real SQLite. `TEXT_CASES` sets how many cases are drawn."""

import json
import os
import random
import sqlite3
import subprocess

import pytest

from kubedag import DAG, BaseOperator
from kubedag.templating.marks import quote
from tests.sdk.test_outside_text import REFUSED, value_of

CASES = int(os.environ.get("TEXT_CASES", "500"))
FRAGMENTS = [
    *"'\"\\`$;&|<>(){}[]*?#~!%=-/ \t\n",
    *("a", "b c", "é", "7", "x", "''", "'\\''", "$(echo ran)", "`echo ran`", "$HOME", "\nEND\n", "END", "\\\n"),
    *("--", "/*", "*/", "' OR '1", "{{ 6 * 7 }}", "\U000f0027", "\U00100000"),
]
# Each is what must come before, the expression, and the text that it means.
ROUTES = [
    ("", "params.x", str),
    ("", "dag_run.conf.get('x') | upper", str.upper),
    ("", "run_id[1:]", lambda x: x[1:]),
    ("", "params.x | reverse", lambda x: x[::-1]),
    ("", "params.x | replace('a', '')", lambda x: x.replace("a", "")),
    ("", "params.x.split() | join('_')", lambda x: "_".join(x.split())),
    ("", "'<%s>'[1:3] % params.x ~ 'z'", lambda x: x + "z"),
    ("", "'{}'.format(params.nested.items_[0])", str),
    ("", "params.keyed | first", str),
    ("", "(params.x | tojson)[1:-1] | replace('\\\\u', 'u')", None),
    ("", "macros.json.loads(macros.json.dumps(params.x))", str),
    ("", "(params.x.encode().decode() + 'z') * 2", lambda x: f"{x}z" * 2),
    ("{% set y = params.x | trim %}", "y", str.strip),
    ("{% set y %}{{ params.x }}{% endset %}", "y | lower", str.lower),
    ("{% macro m(v) %}{{ v }}z{% endmacro %}", "m(params.x)", lambda x: x + "z"),
    ("{% set n = namespace(v='') %}{% for c in params.x %}{% set n.v = n.v ~ c %}{% endfor %}", "n.v", str),
    ("{% set l = [] %}{% do l.append(params.x) %}", "l | join", str),
]
OUTPUTS = [
    "{{ @ }}",
    "{% for c in @ %}{{ c }}{% endfor %}",
    "{% filter string %}{{ @ }}{% endfilter %}",
    "{% if params.x %}{{ @ }}{% endif %}",
]
# Each prints the text between `<` and `>`, as one argument.
SHELL_PLACES = [
    "printf '<%s>' @",
    "printf '<%s>' '@'",
    'printf "<%s>" "@"',
    "printf '<%s>' $'@'",
    "v=@; printf '<%s>' \"$v\" # it's",
    'printf %s "$(printf "<%s>" "@")"',
    'printf %s "$(case a in a) printf "<%s>" @;; esac)"',
    "printf %s \"`printf '<%s>' '@'`\"",
    "printf '<%s>' \"${unset:-@}\"",
    'printf %s "$(cat <<END\n<@>\nEND\n)"',
    "head -c -1 <<'END'\n<@>\nEND",
    "bash -c \"printf '<%s>' '@'\"",
    'bash -c \'printf "<%s>" "$1"\' - @',
    "eval \"printf '<%s>' @\"",
]
SQL_PLACES = [
    ("SELECT '<@>', 1", True),
    ("SELECT /* it's */ '<' || '@' || '>', 1 -- '", True),
    ("SELECT '<>' AS \"a@\", 1", False),
    ("SELECT '<>' AS [a@], 1", False),
    ("SELECT '<>' -- @\n, 1", False),
    ("SELECT '<>' /* @ */, 1", False),
]


class Show(BaseOperator):
    """Gives its fields as rendered. Nothing judges `meant`."""

    template_fields = ("bash_command", "sql", "meant")

    def __init__(self, *, meant, bash_command=None, sql=None, **kwargs):
        super().__init__(**kwargs)
        self.bash_command, self.sql, self.meant = bash_command, sql, meant

    def execute(self, context):
        return [self.bash_command or self.sql, json.loads(self.meant[1:])]


def render(draw, field, place, suffix=""):
    """The text, and then the field and what the expression means, unless the text is refused."""
    x = "".join(draw.choices(FRAGMENTS, k=draw.randint(1, 4)))
    before, expression, meaning = draw.choice(ROUTES)
    output = ("{{ @ }}" if suffix else draw.choice(OUTPUTS)).replace("@", f"({expression}){suffix}")
    # The author's own text has a second expression, so that not every case is settled without stand-ins.
    own = draw.choice(["", "{{ params.own }}"])
    fields = {field: own + before + place.replace("@", output), "meant": f"{before}={{{{ ({expression}) | tojson }}}}"}
    params = {"own": "true; " if field == "bash_command" else "/* 'own' */ "}
    # Natively, Jinja reads what a block gives as a Python literal, so that the expression means something else.
    is_native = not before and "filter" not in output and draw.random() < 0.2
    with DAG("d", params=params, render_template_as_native_obj=is_native) as dag:
        Show(task_id="t", **fields)
    found = value_of(dag, conf={"x": x, "nested": {"items_": [x]}, "keyed": {x: 1}}, run={"run_id": x})
    if found != REFUSED and meaning:
        assert found[1] == meaning(x)
    return x, found


@pytest.mark.parametrize("suffix", ["", " | quote"])
def test_accepted_commands_print_the_text(suffix, tmp_path):
    draw, accepted = random.Random(f"shell{suffix}"), 0
    (tmp_path / "matched-by-a-glob").touch()
    for _ in range(CASES):
        place = draw.choice(SHELL_PLACES)
        x, found = render(draw, "bash_command", place, suffix)
        is_bare = " @" in place.replace("<%s>' @\"", "") or "=@" in place
        if found == REFUSED:
            assert not (suffix and is_bare), (place, x)
            continue
        accepted += 1
        command, meant = found
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
        # Inside the author's quotes, those that `quote` adds may be printed too.
        allowed = [f"<{meant}>", *([f"<{quote(meant)}>"] if suffix and not is_bare else [])]
        assert (done.stdout.decode() in allowed, done.stderr) == (True, b""), (command, x, done.stdout)
    assert CASES / 8 < accepted < CASES
    assert [path.name for path in tmp_path.iterdir()] == ["matched-by-a-glob"]


def test_accepted_queries_give_the_text():
    draw, accepted, database = random.Random("sql"), 0, sqlite3.connect(":memory:")
    for _ in range(CASES):
        place, is_shown = draw.choice(SQL_PLACES)
        x, found = render(draw, "sql", place)
        if found != REFUSED:
            accepted += 1
            query, meant = found
            assert database.execute(query).fetchall() == [(f"<{meant if is_shown else ''}>", 1)], (query, x)
    database.close()
    assert CASES / 8 < accepted < CASES
