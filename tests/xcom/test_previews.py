import json

import pandas as pd
import pytest
from kubernetes.client import V1EnvVar

from kubedag.masking import forgetting, mask_secret
from kubedag.sketches import sketch
from kubedag.xcom import decode, encode
from kubedag.xcom.previews import preview
from tests.xcom.samples import SAMPLES
from tests.xcom.support import MemoryObjects, assert_same


def shown(value, inline_limit=4096):
    objects = MemoryObjects()
    stored = encode(value, objects=objects, label="value", inline_limit=inline_limit, shown=True)
    assert_same(decode(stored, objects), value)
    text = objects.objects[stored["object"]][stored["size"] :] if "object" in stored else stored.get("preview")
    return json.loads(text) if text else None


def test_every_type_has_a_preview_and_survives_it():
    for name, value in SAMPLES.items():
        assert preview(value, "value").keys() & {"text", "rows"}, name
        shown(value, inline_limit=0)


def test_only_what_a_reader_cannot_preview_is_stored_with_one():
    assert shown({"a": [1, 2]}) is shown(list(range(2000))) is None
    large = shown(list(range(100_000)))
    assert large["summary"] == "list of 100,000 items" and large["is_json"]
    assert len(large["text"]) < 20_000 and large["text"].endswith(" more\n]")
    assert '"after": 1' in shown({"rows": list(range(100_000)), "after": 1})["text"]
    table = shown(pd.DataFrame({"n": range(1000), "password": "hunter2", "long": "x" * 500}))
    assert table["shape"] == [1000, 3] and [name for name, _ in table["columns"]] == ["", "n", "password", "long"]
    assert len(table["rows"]) == 25 and table["rows"][1] == ["1", "1", "***", "x" * 80 + "…"]


@pytest.mark.parametrize("wrap", [str, str.encode, lambda s: {s: [s]}, lambda s: [s] * 900, lambda s: pd.Series([s])])
def test_a_known_secret_is_in_no_preview_wherever_it_is_cut(wrap):
    with forgetting():
        mask_secret('QQQQ"QQQQQ')
        text = json.dumps(shown(wrap('a QQQQ"QQQQQ')))
        assert "***" in text and "Q" not in text
        assert not any("Q" in sketch(wrap("a" * pad + 'QQQQ"QQQQQ'), 40) for pad in range(50))


def test_a_containers_variable_is_hidden_by_its_name():
    variables = [V1EnvVar("DB_PASSWORD", "hunter2"), V1EnvVar("DAY", "1")]
    assert json.loads(sketch(variables, 1000)) == [
        {"name": "DB_PASSWORD", "value": "***"},
        {"name": "DAY", "value": "1"},
    ]


def test_a_sketch_runs_no_repr_and_ends_on_a_cycle():
    class Costly:
        def __repr__(self):
            raise AssertionError

    loop = [Costly()]
    loop.append(loop)
    assert "<Costly>" in (text := sketch(loop, 1000)) and len(text) < 3000
