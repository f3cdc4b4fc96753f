"""XComs that an earlier release stored must always open. Never write the files under stored/ again."""

import json
from base64 import b64decode
from pathlib import Path

import pytest

from kubedag.xcom import decode
from tests.xcom.samples import SAMPLES
from tests.xcom.support import MemoryObjects, assert_same

ENTRIES = [json.loads(line) for line in (Path(__file__).parent / "stored/version_1.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: f"{entry['sample']}-{'text' in entry['stored']}")
def test_version_1_opens(entry):
    objects = MemoryObjects()
    objects.objects = {name: b64decode(data) for name, data in entry["objects"].items()}
    assert_same(decode(entry["stored"], objects), SAMPLES[entry["sample"]])
