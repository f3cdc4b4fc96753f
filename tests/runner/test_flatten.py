from tests.support import Report, kubedag


def test_each_instance_over_flattened_lists_gets_its_own_item(write):
    """Some lists are empty, absent or in the bucket, and there are enough for the controller to cache their places."""
    path = write("""
        from kubedag import DAG, task

        def made(n):
            return None if n % 7 == 3 else [f"{n}.{k}" + "x" * 5000 * (n == 5) for k in range(n % 3)]

        ITEMS = [item for n in range(70) for item in made(n) or ()]

        with DAG("d"):
            flat = task(task_id="lists")(lambda n: made(n)).expand(n=list(range(70))).flatten()

            @task
            def one(item, ti=None):
                assert item == ITEMS[ti.map_index]

            @task
            def pair(a, item, ti=None):
                assert item == ITEMS[ti.map_index]

            @task
            def whole(items):
                assert (len(items), items[-1], items[3], items[2:9]) == (len(ITEMS), ITEMS[-1], ITEMS[3], ITEMS[2:9])
                assert list(items) == ITEMS
                return len(items)

            one.expand(item=flat)
            pair.expand(a=[0], item=flat)
            whole(flat)
    """)
    report = Report(kubedag("run", path, "--json", "--reuse-pods"))
    assert set(report.states.values()) == {"success"}
    assert sum(name.startswith("one[") for name in report.states) == report.value("whole")
