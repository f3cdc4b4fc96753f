import json
import os
import random

import pytest

from kubedag_controller.engine.facts import Ended
from kubedag_controller.engine.instance import State
from kubedag_controller.runs import logs
from kubedag_controller.runs.reader import RunReader
from kubedag_controller.runs.run import attempt_folder
from kubedag_controller.store.folder import FolderStore
from tests.controller.simulation import Simulation, listing


def which(task, *index, try_number=None):
    return {"task": task, "index": list(index), "callback": 0, "try_number": try_number}


@pytest.mark.parametrize("seed", range(4))
async def test_spans_give_each_byte_of_a_try_once_in_both_directions(tmp_path, monkeypatch, seed):
    for name, value in {"SPAN_BYTES": 50, "SPAN_LINES": 6, "SPAN_REQUESTS": 3}.items():
        monkeypatch.setattr(logs, name, value)
    dice, run, store, whole = random.Random(seed), Simulation({"id": "a"}), FolderStore(tmp_path), b""
    reader, followed, mark = RunReader(run.run, store), b"", logs.START

    def noise():
        return bytes(dice.choices(b"abcdef\xff\xc3\n", k=dice.choice([1, 5, 50, 130])))

    async def follow():
        nonlocal followed, mark
        while True:
            span = await reader.log_span(which("a"), after=mark)
            assert len(span.data) <= 50 and span.data.count(b"\n") <= 6
            followed, mark = followed + span.data, span.end
            if not span.more:
                assert followed == whole
                return span.complete

    for outcome in ["waiting"] * 9 + ["success"]:
        (instance,) = run.instances(State.QUEUED)
        run.start(instance)
        # A container numbers its chunks by time.
        numbers = sorted(dice.sample(range(10**18, 10**18 + 99), dice.choice([0, 0, 1, 5])))
        for number in numbers:
            whole += (data := noise())
            await store.put(f"{run.run.folder}{attempt_folder(instance, instance.attempts[-1])}log/{number}", data)
            assert not await follow()
        whole += (end := dice.choice([b"", b"", noise()]))
        run.end(instance, outcome, log=end.decode(errors="surrogateescape"), log_chunks=len(numbers))
    assert await follow()

    spans = [await reader.log_span(which("a"))]
    while spans[0].more:
        spans.insert(0, await reader.log_span(which("a"), before=spans[0].start))
    assert b"".join(span.data for span in spans) == whole and spans[-1].complete
    for at, span in enumerate(spans):
        rest = b"".join(each.data for each in spans[at + 1 :])
        assert rest.startswith((await reader.log_span(which("a"), after=span.end)).data)


async def test_a_chunk_that_a_task_has_made_huge_is_not_read_whole(tmp_path):
    run, store = Simulation({"id": "a"}), FolderStore(tmp_path)
    run.play("a", log_chunks=1)
    (instance,) = run.engine.table
    await store.put(key := f"{run.run.folder}{attempt_folder(instance, instance.attempts[-1])}log/0", b"x")
    os.truncate(tmp_path / key, 10 * logs.MAX_CHUNK)
    page = await RunReader(run.run, store).log_page("a", [], callback=0, attempt=1, offset=0)
    assert len(page.data) == logs.MAX_CHUNK


async def test_rows_and_details_stay_small_and_say_what_holds_an_instance():
    wide = {"id": "wide", "after": ["source"], "expand": {"x": {"fromTask": "source"}}}
    run = Simulation({"id": "source"}, wide, {"id": "last", "after": ["source", "wide"]})
    reader = RunReader(run.run, None)
    run.play("source", **listing(300))
    huge = "\N{GRINNING FACE}" * 20_000
    values = {f"{n}{huge[:500]}": {"format": "json/1", "text": huge} for n in range(500)}
    for instance in run.instances(State.QUEUED)[:150]:
        run.start(instance)
        result = {"outcome": "failed", "error": huge, "traceback": huge, "xcom": values}
        # Not through the simulation, which would copy 120 MB of JSON for each.
        run.engine.apply(Ended(0, instance.attempts[-1].id, result | {"label": f"Shop-{instance.index[0]}{huge}"}))

    page = await reader.rows("wide", [], state="failed", search="", offset=40)
    assert (page["states"], page["total"]) == ({"queued": 150, "failed": 150}, 150)
    assert [row["index"] for row in page["rows"]] == [[n] for n in range(40, 140)]
    found = await reader.details(which("wide", 3))
    assert found["chosen"]["key_count"] == 500 and max(len(json.dumps(each)) for each in (page, found)) < 10**6
    assert (await reader.rows("wide", [], state="", search="shop-14", offset=0))["total"] == 11
    assert (await reader.rows("wide", [], state="", search="299", offset=0))["rows"][0]["index"] == [299]

    last = await reader.details(which("last"))
    assert (last["state"], last["rule"]) == ("upstream_failed", "all_success")
    assert [(each["task"], each["states"]) for each in last["upstream"]] == [
        ("wide", page["states"]),
        ("source", {"success": 1}),
    ]
