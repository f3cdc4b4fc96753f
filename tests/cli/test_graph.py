import json
import re

import pytest

from kubedag_cli.source.files import read
from kubedag_cli.verbs import drawing
from kubedag_controller.engine.graph import Graph
from tests.support import ROOT, kubedag

AWKWARD = 'a "b" <i>|#1; \\N &amp; `c`]\nend\x1b[31m'


def outline(edges, **more):
    plain = {"edge_labels": {}, "group": None, "depth": 0, "states": {}}
    return {"tasks": [plain | {"id": name, "after": list(after)} | more for name, after in edges.items()], "groups": []}


@pytest.mark.parametrize(
    ("edges", "picture"),
    [
        ({"a": "", "b": "a", "c": "a", "d": "bc"}, ["●    a", "├─●  b", "● │  c", "●─╯  d"]),
        ({"a": "", "b": "", "c": "b"}, ["●    a", "  ●  b", "  ●  c"]),
        (
            {"a": "", "b": "a", "c": "a", "d": "a", "e": "bcd"},
            ["●      a", "├─●    b", "├─│─●  c", "● │ │  d", "●─┴─╯  e"],
        ),
    ],
)
def test_lanes_join_just_the_tasks_that_follow_each_other(edges, picture):
    assert list(drawing.terminal("title", outline(edges)))[1:] == picture


def test_a_graph_too_wide_for_lanes_names_its_edges():
    many = [f"t{number}" for number in range(40)]
    lines = list(drawing.terminal("title", outline(dict.fromkeys(many, "") | {"last": many})))
    assert lines[-1] == f"●  last  ← {', '.join(many)}"


def test_users_text_stays_text():
    awkward = outline({"end": [], "b": ["end"]}, edge_labels={"end": AWKWARD})
    (label,) = re.fullmatch(r'  t0 -->\|"([\w #;]*)"\| t1', list(drawing.mermaid("", awkward))[-1]).groups()
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == 'a "b" <i>|#1; \\N &amp; `c`] end'
    assert list(drawing.dot("", awkward))[-2] == r'  t0 -> t1 [label="a \"b\" <i>|#1; \\N &amp;amp; `c`]\nend"]'
    assert list(drawing.terminal("", awkward))[-1].endswith("`c`] end)")


def test_a_file_is_drawn_with_its_groups_and_maps(write):
    path = write("""
        from kubedag import DAG, EmptyOperator, TaskGroup, task

        with DAG("nest"):
            with TaskGroup("outer"), TaskGroup("inner"):
                mapped = task(task_id="each")(lambda x: x).expand(x=[1, 2])
            EmptyOperator(task_id="begin") >> mapped
    """)
    assert kubedag("graph", path, "--format=mermaid").stdout.splitlines() == [
        "flowchart LR",
        '  t0["begin"]',
        '  subgraph g0["outer"]',
        '    subgraph g1["outer.inner"]',
        '      t1["outer.inner.each#91;#93;"]',
        "    end",
        "  end",
        "  t0 --> t1",
    ]


def test_a_run_is_drawn_with_its_states():
    name = json.loads(kubedag("run", ROOT / "examples/hello.yaml", "--json").stdout)["run"]
    assert re.search(r"●  square\[\] +✓ 4 success", kubedag("graph", name).stdout)
    assert 'label="total\\nsuccess", fillcolor=' in kubedag("graph", name, "-o", "dot").stdout


def test_siblings_are_in_the_order_of_their_numbers(write):
    source = """
        from kubedag import DAG, EmptyOperator
        with DAG("d"):
            EmptyOperator(task_id="start") >> [EmptyOperator(task_id=f"t_{n}") for n in ("10", "2", "02", "1")]
    """
    assert [node.id for node in Graph(read(write(source)).choose(None).spec).ordered][1:] == [
        "t_1",
        "t_02",
        "t_2",
        "t_10",
    ]
