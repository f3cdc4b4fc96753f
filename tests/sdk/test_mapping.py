"""Expansions: that the controller's count and the runner's items agree, and that an instance reads little."""

from kubedag import DAG, BashOperator, get_current_context, literal, task, task_group
from tests.sdk.support import Recorder, attempt, outcome


@task
def give(value):
    return value


def named(task_id):
    return give.override(task_id=task_id)


def values(found, task_id):
    return [value for name, value in found.items() if name.startswith(f"{task_id}[")]


def test_sources_that_only_a_runner_can_measure():
    with DAG("d") as dag:
        lists = named("lists").expand(value=[[1, 2], [], [3]])
        named("first").expand(value=lists[0])
        named("doubled").expand(value=lists.map(lambda items: items * 2).flatten())
        named("nested").expand(value=named("one")([[4], [5, 6]]).flatten())
        named("zipped").expand(value=lists[2].zip(["x", "y"], fillvalue=0))
    found = outcome(dag)
    assert values(found, "first") == [1, 2]
    assert values(found, "doubled") == [1, 2, 1, 2, 3, 3]
    assert values(found, "nested") == [4, 5, 6]
    assert values(found, "zipped") == [(3, "x"), (0, "y")]


def test_text_subscripts_apply_to_each_instance():
    @task
    def pushes(n, ti=None):
        if n:
            ti.xcom_push("side", n)
        return {"rows": [n] * n, "side": "returned"}

    with DAG("d") as dag:
        each = pushes.expand(n=[0, 1, 2])
        named("pushed").expand(value=each["side"])
        named("flat").expand(value=each["rows"].flatten())
        named("whole")([each["rows"], each["rows"][2][0]])
    found = outcome(dag)
    assert values(found, "pushed") == [1, 2]
    assert values(found, "flat") == [1, 2, 2]
    assert found["whole"] == [[[], [1], [2, 2]], 2]


def test_a_group_item_can_be_expanded_and_subscripted():
    @task_group
    def region(stores, tax=10):
        return named("total")([named("store").expand(value=stores["ids"]), tax])

    with DAG("d") as dag:
        named("all")(region.expand_kwargs(give([{"stores": {"ids": [1, 2]}}, {"stores": {"ids": [3]}, "tax": 5}])))
    found = outcome(dag)
    assert found["region.store[0, 1]"] == 2
    assert found["all"] == [[[1, 2], 10], [[3], 5]]


def test_an_unpacked_result_is_still_whole_under_its_own_name():
    @task
    def pull(ti=None):
        return ti.xcom_pull("kept", key="return_value__1")

    with DAG("d") as dag:
        pair = give((None, [1]))
        first, second = pair
        named("seen")([first, second, pair, pair[1]])
        named("each").expand(value=pair)
        named("kept")(("a", "b")) >> pull()
    found = outcome(dag)
    assert found["seen"] == [None, [1], (None, [1]), [1]]
    assert values(found, "each") == [None, [1]]
    assert found["pull"] == "b"


def test_expanded_data_is_never_rendered():
    with DAG("d") as dag:
        envs = give(literal([{"X": "{{ ds }}"}]))
        BashOperator.partial(task_id="data", bash_command="echo $X").expand(env=envs)
        BashOperator.partial(task_id="written", bash_command="echo $X").expand(env=[{"X": "{{ 1 + 1 }}"}])
        BashOperator.partial(task_id="file").expand(bash_command=named("commands")(["echo a.sh"]))
        named("inside").expand_kwargs([{"value": envs}])
    found = outcome(dag)
    assert (found["data[0]"], found["written[0]"], found["file[0]"]) == ("{{ ds }}", "2", "a.sh")
    assert found["inside[0]"] == [{"X": "{{ ds }}"}]


def test_params_can_be_expanded():
    with DAG("d", params={"a": 1}) as dag:
        shell = BashOperator.partial(task_id="shell", bash_command="echo {{ params.a }}{{ params.b }}")
        shell.expand(params=[{"b": 2}, {"b": 3}])
    assert values(outcome(dag), "shell") == ["12", "13"]


def test_an_instance_reads_only_its_item_of_a_large_list():
    with DAG("d") as dag:
        named("each").expand(value=give(None))
    channel = Recorder()
    channel.hold("give", [f"{n:0100}" for n in range(5000)])
    attempt(dag, "each", channel, index=[4321])
    assert int(channel.pushed["return_value"]) == 4321
    assert channel.bytes_read < 10_000


def test_an_instance_asks_for_one_result_and_a_reducer_for_pages():
    with DAG("d") as dag:
        wide = give.expand(value=[])
        named("each").expand(value=wide)
        task(lambda items: [sum(items), next(reversed(items))], task_id="total")(wide)
    for task_id, index, expected, most_values in [("each", [1500], 1500, 2), ("total", [], [1999000, 1999], 2500)]:
        channel = Recorder()
        for n in range(2000):
            channel.hold("give", n, [n])
        attempt(dag, task_id, channel, index=index)
        assert channel.pushed["return_value"] == expected
        assert len(channel.queries) <= 6
        assert sum(query["limit"] for query in channel.queries) <= most_values


def test_a_failure_after_a_whole_list_hints_at_flatten(capsys):
    with DAG("d") as dag:
        task(lambda n: n + 1, task_id="add").expand(n=give.expand(value=[]))
    channel = Recorder()
    channel.hold("give", [1, 2], [0])
    assert attempt(dag, "add", channel, index=[0])["outcome"] == "failed"
    assert "use .flatten()" in capsys.readouterr().err


def test_map_index_template_sees_what_the_task_put_in_its_context():
    @task(map_index_template="{{ who }}-{{ task.op_kwargs.n }}{{ n }}")
    def greet(n):
        get_current_context()["who"] = "ann"

    with DAG("d") as dag:
        greet.expand(n=[7])
    assert attempt(dag, "greet", index=[0]) == {"outcome": "success", "label": "ann-77"}


def test_one_item_never_skips_for_the_others():
    gate = task.short_circuit(lambda value: value, task_id="gate")

    @task_group
    def each(value):
        return gate(value) >> named("work")(value)

    with DAG("d") as dag:
        gate.expand(value=[1, 0]) >> named("after_gate").expand(value=[1, 2])
        task.branch(lambda to: to, task_id="fork").expand(to=["a", "b"]) >> [named("a")(1), named("b")(2)]
        task(lambda items: list(items), task_id="join", trigger_rule="none_failed")(each.expand(value=[0, 5]))
    found = outcome(dag)
    assert (values(found, "after_gate"), found["a"], found["b"]) == ([1, 2], 1, 2)
    assert (values(found, "each.work"), found["join"]) == (["skipped", 5], [5])


def test_an_instance_reads_only_its_item_of_a_list_inside_a_result():
    rows = [f"{n:0100}" for n in range(5000)]
    with DAG("d") as dag:
        result = task(lambda: {"rows": rows, "deep": [{"rows": rows[::-1]}]}, task_id="make")()
        named("top").expand(value=result["rows"])
        named("deep").expand(value=result["deep"][0]["rows"])
    channel, stored = Recorder(), {}
    channel.push = stored.__setitem__
    attempt(dag, "make", channel, measure=[(["rows"], False), (["deep", 0, "rows"], False)])
    assert list(stored) == ["return_value"]
    for task_id, expected in [("top", 4321), ("deep", 678)]:
        reader = Recorder()
        reader.objects = channel.objects
        attempt(dag, task_id, reader, index=[4321], inputs={"make": stored})
        assert int(reader.pushed["return_value"]) == expected
        assert reader.bytes_read < 10_000


def test_large_parts_of_results_expand_like_small_ones():
    @task
    def make(n):
        return {"ballast": "x" * 200_000, "rows": [n] * n, "by_name": {"a": n}}

    with DAG("d") as dag:
        named("flat").expand(value=make.expand(n=[1, 0, 2])["rows"].flatten())
        named("pairs").expand(value=make(7)["by_name"])
    found = outcome(dag)
    assert (values(found, "flat"), values(found, "pairs")) == ([1, 2, 2], [("a", 7)])
