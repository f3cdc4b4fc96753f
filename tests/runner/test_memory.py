from tests.support import Report, kubedag


def test_large_bytes_are_logged_and_stored_without_a_copy(write, tmp_path):
    size = 100 * 2**20
    path = write(f"""
        import pathlib, tracemalloc
        from kubedag import DAG, task

        def note(context):
            pathlib.Path("{tmp_path}/peak").write_text(str(tracemalloc.get_traced_memory()[1]))

        with DAG("d"):
            @task(on_success_callback=note)
            def make():
                tracemalloc.start()
                return bytes({size})

            make()
    """)
    assert Report(kubedag("run", path, "--json")).states == {"make": "success"}
    assert int((tmp_path / "peak").read_text()) < 1.5 * size
