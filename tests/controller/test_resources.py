import re
from datetime import UTC, datetime

import pytest
import yaml

from kubedag.names import label_value, resource_name
from kubedag_controller.cluster.guard import reading_user_input
from kubedag_controller.resources import crds
from kubedag_controller.resources.base import is_name
from kubedag_controller.resources.cpu_limit import cpu_limit
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.params import resolve_params
from kubedag_controller.resources.problems import Invalid, parse
from kubedag_controller.resources.resolve import resolve
from kubedag_controller.runs.dates import header_dates
from kubedag_controller.schedule import timetable_of
from tests.controller.simulation import new_run


def resolved(text):
    return resolve(parse(DagSpec, yaml.safe_load(text)))


def test_every_field_is_described_for_kubectl_explain():
    def undescribed(schema, place):
        for name, field in schema.get("properties", {}).items():
            yield from [] if field.get("description") else [f"{place}.{name}"]
            yield from undescribed(field.get("items", field), f"{place}.{name}")

    roots = [crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] for crd in crds.definitions()]
    assert [place for root in roots for place in undescribed(root, "")] == []


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("tasks: [{id: a, bash: x, after: [b]}, {id: b, bash: x, after: [a]}]", "cycle: a -> b -> a"),
        ("tasks: [{id: a, bash: x, args: {v: [{fromTask: a}]}}]", "cycle: a -> a"),
        (
            "tasks: [{id: load, bash: x}, {id: b, bash: x, after: [laod]}]",
            "no task 'laod' to run after (did you mean 'load'?)",
        ),
        (
            "tasks: [{id: a, bash: x, expand: {v: {fromTask: b}}}]",
            "task 'a': there is no task 'b' to take a value from",
        ),
        ("tasks: [{id: a, bash: x}, {id: a, bash: x}]", "the id 'a' is used twice"),
        ("tasks: [{id: a, bash: x, retrys: 1}]", "spec.tasks[a].retrys: unknown field (did you mean 'retries'?)"),
        ("tasks: [{id: a, bash: x, depends_on: [b]}]", "depends_on: unknown field (did you mean 'after'?)"),
        ("tasks: [{name: a, bash: x}]", "id: is required; spec.tasks[a].name: unknown field (did you mean 'id'?)"),
        ("tasks: [{id: a, bash: x, resources: {memory: 1Gi}}]", "unknown field; the fields here are requests, limits"),
        ("tasks: [{id: a, bash: x, resources: {limits: {memory: 1GB}}}]", "memory: '1GB' is not a Kubernetes quantity"),
        ("tasks: [{id: a, bash: x, after: b}]", "after: must be a list, as in [b]"),
        ("tasks: [{id: a, bash: x, env: {A: b}}]", "env: must be a list, as in [{name: NAME, value: text}]"),
        ("tasks: [{id: a, bash: x, args: [1]}]", "args: must be a map"),
        ("tasks: [{id: a, python: 'def f(b): pass', args: {c: 1}}]", "function, f(b), takes no argument 'c'"),
        ("tasks: [{id: a, bash: x, trigger_rule: always}]", "did you mean 'triggerRule'"),
        ("tasks: [{id: a, bash: x, timeout: 5 minutes}]", "'5 minutes' is not a duration"),
        ("tasks: [{id: a, bash: x, env: [{name: A, value: 1}]}]", "env[A].value: must be text"),
        ("tasks: [{id: a b, bash: x}]", "an id may hold only"),
        ("{dagId: a b, tasks: []}", "spec.dagId: an id may hold only"),
        ("tasks: [{id: a}]", "needs exactly one of"),
        ("tasks: [{id: a, bash: x, empty: true}]", "has bash and empty"),
        ('tasks: [{id: a, python: "def f():\\n  return (1"}]', "task 'a': syntax error in line 2"),
        ("tasks: [{id: a, python: print(1)}]", "defines no function"),
        ("tasks: [{id: a, callable: math.floor}]", "package.module:name"),
        ("tasks: [{id: a, bash: x, expand: {v: abc}}]", "cannot expand over 'abc'"),
        ("tasks: [{id: a, bash: x, expand: {v: {length: 2}}}]", "cannot expand over"),
        ("tasks: [{id: a, bash: x, args: {v: {from_task: b}}}]", "'from_task' is spelt 'fromTask'"),
        ("tasks: [{id: a, bash: x}, {id: b, bash: x, args: {v: {fromTask: a, paht: [k]}}}]", "did you mean 'path'"),
        ("tasks: [{id: a, bash: x, args: {v: {fromParam: p}}}]", "there is no param 'p'"),
        ("tasks: [{id: a, bash: x, args: {v: {fromItem: i}}}]", "no group around it expands 'i'"),
        ("tasks: [{id: a, bash: x, group: g}]", "there is no group 'g'"),
        pytest.param("tasks: [{id: a, bash: x, outlets: [" + "s" * 1501 + "]}]", "longer than 1,500", id="outlet"),
        pytest.param("{tasks: [], assets: {any: [" + "s" * 1501 + "]}}", "longer than 1,500", id="condition"),
        ("{tasks: [], groups: [{id: g}]}", "group 'g' has no tasks"),
        ("{tasks: [{id: a, after: [g]}], groups: [{id: g}], code: {file: a, folder: /}}", "no task 'g' to run after"),
        ("{tasks: [], params: [{name: p, default: 1, schema: {$ref: '#'}}]}", "cannot be checked"),
        ("tasks: [{id: a, bash: x, args: {v: " + "[" * 70 + "]" * 70 + "}}]", "nested more than 64 deep"),
        ("{tasks: [], groups: [{id: g, group: h}, {id: h, group: g}]}", "the groups form a cycle"),
        ("{tasks: [], params: [{name: p, default: x, schema: {type: integer}}]}", "'x' is not of type 'integer'"),
        ("{tasks: [], params: [{name: p, default: 1, schema: {type: int}}]}", "has a bad schema"),
        ("{tasks: [], params: [{name: p, default: 1, schema: {$ref: 'http://127.0.0.1:1/s'}}]}", "cannot refer to"),
        ("{tasks: [], code: {file: a.py, sources: {a.py: '', ../b.py: ''}}}", "stays inside its folder"),
    ],
)
def test_bad_input_names_its_cause(spec, message):
    with pytest.raises(Invalid, match=re.escape(message)):
        resolved(spec)


def test_edges_come_from_references_and_pass_through_groups():
    spec = resolved("""
        groups: [{id: outer, expand: {v: {fromTask: list}}}, {id: inner, group: outer, after: [first]}]
        tasks:
          - {id: list, bash: x}
          - {id: first, bash: x, group: outer}
          - {id: left, bash: x, group: inner, args: {data: {literal: {fromTask: nobody}}}}
          - {id: right, bash: x, group: inner, args: {deep: {er: [{fromTask: left}]}}}
          - {id: last, bash: x, after: [outer]}
    """)
    edges = {task.id: task.after for task in spec.tasks}
    assert edges == {"list": [], "first": ["list"], "left": ["first"], "right": ["left"], "last": ["right"]}


def test_defaults_fill_only_what_a_task_leaves_out():
    spec = resolved("{defaults: {retries: 2, timeout: 1h30m}, tasks: [{id: a, bash: x, retries: 0}]}")
    assert (spec.tasks[0].retries, spec.tasks[0].timeout) == (0, 5400)


PARAMS = """
    params: [{name: size, default: 1, schema: {minimum: 1}}, {name: regions, required: true}]
    tasks: [{id: a, bash: x, expand: {v: {fromParam: regions}}}]
"""


def test_conf_overrides_defaults_and_may_add_keys():
    assert resolve_params(resolved(PARAMS), {"regions": [], "more": 2}) == {"size": 1, "regions": [], "more": 2}


@pytest.mark.parametrize(
    ("conf", "message"),
    [
        ({"region": []}, "param 'regions' needs a value in conf (did you mean 'region'?)"),
        ({"regions": [], "size": 0}, "param 'size': 0 is less than the minimum of 1"),
        ({"regions": "eu"}, "param 'regions' must be a list"),
    ],
)
def test_a_bad_param_is_refused(conf, message):
    with pytest.raises(Invalid, match=re.escape(message)):
        resolve_params(resolved(PARAMS), conf)


def test_a_schema_cannot_hold_the_process_with_a_default_or_a_conf(monkeypatch):
    monkeypatch.setattr("kubedag_controller.resources.params.CHECK_SECONDS", 0.3)
    param, value = {"name": "code", "schema": {"pattern": "^(a+)+$"}}, "a" * 99 + "!"
    for default, conf in ((value, {}), (None, {"code": value})):
        with pytest.raises(Invalid, match=r"'code' takes more than 0\.3 s to check"):
            new_run({"id": "a"}, params=[param | {"default": default}], conf=conf)


def test_any_id_gives_a_valid_name_and_label_of_its_own():
    ids = ["etl", "Etl", "_etl", "etl.", "загрузка", "выгрузка", "数据", "x" * 250, "x" * 249, "a..b", "--"]
    names, labels = [resource_name(each) for each in ids], [label_value(each) for each in ids]
    assert all(is_name(name) and len(name) <= 63 for name in names)
    assert all(re.fullmatch(r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?", label, re.ASCII) for label in labels)
    assert len(set(names)) == len(set(labels)) == len(ids)
    assert (resource_name("daily_etl"), label_value("load.rows__1")) == ("daily-etl", "load.rows__1")


def test_the_limit_on_reading_a_resource_outlasts_the_one_on_its_params():
    with pytest.raises(Invalid, match=r"checking it took more than 0\.2 s"), reading_user_input(0.2):
        with cpu_limit(5):
            pass
        re.match(r"(x+)+$", "x" * 60 + "!")


def test_groups_cannot_be_nested_without_end():
    groups = [{"id": f"g{n}", "group": f"g{n + 1}"} for n in range(2000)] + [{"id": "g2000"}]
    with pytest.raises(Invalid, match="group 'g0' is nested more than 64 deep"):
        resolve(parse(DagSpec, {"tasks": [], "groups": groups}))


@pytest.mark.parametrize("year", [500, 9500])
def test_the_longest_schedule_has_room_around_any_logical_date(year):
    spec = resolved("{tasks: [], schedule: 100y, dataWindow: 100y, startDate: '8801-01-01'}")
    request = parse(RunSpec, {"dag": "d", "logicalDate": f"{year:04}-06-01T00:00:00Z"})
    assert header_dates(spec, request, request.logical_date)["ticks"][1].startswith(f"{year + 100:04}")
    assert [tick.due.year for tick in timetable_of(spec).upcoming(datetime(2026, 1, 1, tzinfo=UTC))] == [8801, 8901]
