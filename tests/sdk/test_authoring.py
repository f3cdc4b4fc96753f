"""Building DAGs: ids, edges, settings, and the mistakes that are caught as a file is read."""

import time
from datetime import timedelta

import pytest

import kubedag
from kubedag import (
    DAG,
    BaseOperator,
    BashOperator,
    DecoratedOperator,
    EmptyOperator,
    Label,
    Param,
    PythonOperator,
    TaskGroup,
    chain,
    chain_linear,
    context_wrapper,
    dag,
    setup,
    task,
    task_decorator_factory,
    task_group,
    teardown,
)
from kubedag.compiler import compile_dag
from kubedag.exceptions import AirflowException, DuplicateTaskIdFound, ParamValidationError
from tests.sdk.support import outcome


@task
def echo(value=None):
    return value


def edges(built):
    return {each.task_id: sorted(each.upstream_task_ids) for each in built.tasks if each.upstream_task_ids}


def empties(names):
    return [EmptyOperator(task_id=name) for name in names]


def test_every_exported_name_exists():
    assert sorted(kubedag.__all__) == sorted(kubedag._HOMES)
    assert all(getattr(kubedag, name) for name in kubedag.__all__)


def test_chains_and_labels():
    with DAG("d") as built:
        a, b, c, d, e, f = empties("abcdef")
        chain(a, [Label("left"), Label("right")], [b, c])
        chain_linear([b, c], [], [d, e])
        [d, e] >> Label("end") >> f
    assert edges(built) == {"b": ["a"], "c": ["a"], "d": ["b", "c"], "e": ["b", "c"], "f": ["d", "e"]}
    labels = {each["id"]: each.get("edgeLabels") for each in compile_dag(built).spec["tasks"]}
    assert (labels["b"], labels["c"], labels["f"]) == ({"a": "left"}, {"a": "right"}, {"d": "end", "e": "end"})


def test_an_empty_group_passes_the_order_on():
    with DAG("d") as built:
        a, b = empties("ab")
        a >> TaskGroup("nothing") >> b
    assert edges(built) == {"b": ["a"]}


def test_a_task_outside_any_dag_joins_the_one_it_is_linked_to():
    built = DAG("d")
    EmptyOperator(task_id="a", dag=built) >> EmptyOperator(task_id="b")
    assert edges(built) == {"b": ["a"]}


def test_assigning_a_reference_to_a_templated_field_adds_the_edge():
    with DAG("d") as built:
        shell = BashOperator(task_id="shell", bash_command="true")
        shell.bash_command = echo("echo late")
    assert outcome(built) == {"echo": "echo late", "shell": "late"}


def test_setup_blocks_wrap_the_tasks_made_inside():
    with DAG("d") as built:
        outside = EmptyOperator(task_id="outside")
        create, first, second = empties(["create", "first", "second"])
        with create.as_setup() >> context_wrapper([first.as_teardown(), second.as_teardown()]) as block:
            chain(*empties("ab"))
            block.add_task(outside)
    cleanup = ["b", "create", "outside"]
    assert edges(built) == {"a": ["create"], "b": ["a"], "outside": ["create"], "first": cleanup, "second": cleanup}


def test_setup_blocks_nest():
    with DAG("d") as built:
        up, down, inner_up, inner_down = empties(["up", "down", "inner_up", "inner_down"])
        with down.as_teardown(setups=up), inner_down.as_teardown(setups=inner_up):
            EmptyOperator(task_id="work")
    assert edges(built) == {
        "inner_up": ["up"],
        "work": ["inner_up"],
        "inner_down": ["inner_up", "work"],
        "down": ["inner_down", "up"],
    }


def test_a_decorated_teardown_opens_a_block():
    with DAG("d") as built, teardown(echo).override(task_id="down")(setup(echo).override(task_id="up")("box")):
        echo()
    assert edges(built) == {"echo": ["up"], "down": ["echo", "up"]}
    assert outcome(built)["down"] == "box"


@pytest.mark.parametrize("mapped", [False, True])
def test_the_operator_can_be_read_before_the_call(mapped):
    with DAG("d") as built:
        early = echo.task
        EmptyOperator(task_id="start") >> early
        result = echo.expand(value=[5]) if mapped else echo(5)
    assert result.operator is early is echo.task
    assert edges(built) == {"echo": ["start"]}
    assert outcome(built)["echo[0]" if mapped else "echo"] == 5


def test_the_operator_read_outside_a_dag_gets_that_dags_defaults():
    early = (late := task(lambda: 1, task_id="late")).task
    with DAG("d", default_args={"retries": 3}):
        assert late().operator is early
    assert early.retries == 3


def test_default_args_reach_every_constructor_also_when_mapped():
    class Mixin:
        def __init__(self, *, colour, **kwargs):
            super().__init__(**kwargs)
            self.colour = colour

    class Paint(Mixin, BaseOperator):
        def execute(self, context):
            return [self.colour, self.owner]

    class Shade(Paint):
        def __init__(self, *, depth, **kwargs):
            super().__init__(**kwargs)
            self.depth = depth

        def execute(self, context):
            return [*super().execute(context), self.depth]

    with DAG("d", default_args={"colour": "red", "owner": "ann", "misspelt": 1}) as built:
        Paint(task_id="paint")
        Shade.partial(task_id="shade").expand(depth=[2])
    assert outcome(built) == {"paint": ["red", "ann"], "shade[0]": ["red", "ann", 2]}


def test_own_decorators():
    class Loud(PythonOperator):
        def execute(self, context):
            return super().execute(context).upper()

    class Twice(DecoratedOperator, PythonOperator):
        def __init__(self, *, python_callable, op_args, op_kwargs, **kwargs):
            call = {"python_callable": python_callable, "op_args": op_args, "op_kwargs": op_kwargs}
            super().__init__(kwargs_to_upstream=call, **call, **kwargs)

        def execute(self, context):
            return [super().execute(context) * 2, self.get_python_source().splitlines()[0]]

    def twice(python_callable=None, multiple_outputs=None, **kwargs):
        return task_decorator_factory(
            python_callable, multiple_outputs=multiple_outputs, decorated_operator_class=Twice, **kwargs
        )

    task.register("loud", Loud)
    task.register("twice", twice)
    with DAG("d") as built:

        @task.twice(task_id="doubled")
        def word(text):
            return text

        word.expand(text=[task.loud(echo.function)("hi")])
    assert outcome(built) == {"echo": "HI", "doubled[0]": ["HIHI", "def word(text):"]}


def test_multiple_outputs_is_inferred_from_annotations_that_are_text():
    def only_for_checkers() -> "dict[str, Missing]": ...  # noqa: F821
    def optional() -> "dict[str, int] | None": ...

    with DAG("d"):
        assert task(only_for_checkers)().operator.multiple_outputs
        assert not task(optional)().operator.multiple_outputs


def test_dag_function_parameters_are_params():
    @dag("named")
    def pipeline(sizes=Param([1], type="array"), unit="kg"):  # noqa: B008
        echo.expand(value=sizes)
        echo.override(task_id="first")([sizes[0], f"in {unit}"])

    assert outcome(pipeline(), run_conf={"sizes": [7, 8]}) == {"echo[0]": 7, "echo[1]": 8, "first": [7, "in kg"]}


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: EmptyOperator(task_id="a", retires=1), TypeError, r"'retires' \(did you mean 'retries'"),
        (lambda: EmptyOperator(task_id="a", run_as_user="bob"), TypeError, "'run_as_user' is not supported"),
        (lambda: EmptyOperator(task_id="a", trigger_rule="most"), ValueError, "'most' is not a trigger rule"),
        (lambda: EmptyOperator(task_id="a", pod={"imag": "x"}), ValueError, "did you mean 'image'"),
        (lambda: EmptyOperator(task_id="a", retry_delay=timedelta(-1)), ValueError, "retry_delay.*negative"),
        (lambda: EmptyOperator(task_id="a b"), ValueError, "'a b' cannot be an id"),
        (lambda: empties("aa"), DuplicateTaskIdFound, "'a' is already used"),
        (lambda: DAG("other", shedule=None), TypeError, "did you mean 'schedule'"),
        (lambda: echo(1, 2), TypeError, "echo.*too many"),
        (lambda: task(lambda needed: 1, task_id="f")(), TypeError, "missing a required argument: 'needed'"),
        (lambda: echo.expand(valu=[1]), TypeError, "did you mean 'value'"),
        (lambda: echo.expand(value="abc"), ValueError, "Cannot expand over str"),
        (lambda: echo.partial(value=1).expand(value=[1]), TypeError, "both fixed"),
        (lambda: echo.expand_kwargs([1]), TypeError, "takes dicts"),
        (lambda: BashOperator.partial(task_id="a").expand(retries=[1]), TypeError, "pass it to partial"),
        (lambda: list(echo()), TypeError, "cannot be iterated"),
        (lambda: echo().map(echo), TypeError, "plain function"),
        (lambda: echo() >> echo, TypeError, "call it first"),
        (lambda: echo() >> EmptyOperator(task_id="x", dag=DAG("other")), AirflowException, "cannot join"),
        (lambda: chain(empties("ab"), empties("c")), AirflowException, "cannot pair 2 tasks with 1"),
        (lambda: setup(task_group(lambda: None)), TypeError, "group cannot be a setup"),
        (lambda: task.nonesuch, AttributeError, "no @task.nonesuch"),
        (lambda: Param(object()), ParamValidationError, "must be JSON"),
    ],
)
def test_mistakes_are_named(build, error, message):
    with DAG("d"), pytest.raises(error, match=message):
        build()


def test_building_and_compiling_take_linear_time():
    def seconds(count):
        began = time.process_time()
        with DAG("d", default_args={"priority_weight": 3}) as built:
            value = None
            for _ in range(count):
                value = echo(value)
        assert compile_dag(built).spec["tasks"][-1]["id"] == f"echo__{count - 1}"
        return time.process_time() - began

    assert min(seconds(4000) for _ in range(2)) < 25 * seconds(500)
