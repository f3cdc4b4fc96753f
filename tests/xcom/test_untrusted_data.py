"""Stored data cannot choose code to run, and damage to it gives one clear error."""

import json
import random
import sys

import pytest

from kubedag.xcom import Unreadable, classes, decode, to_plain, trust_folder, view
from kubedag.xcom.codecs import BY_TAG
from kubedag_controller.server import messages
from tests.fuzzing import mutated, rounds
from tests.xcom.samples import SAMPLES
from tests.xcom.support import store

SHAPES = "import dataclasses\n@dataclasses.dataclass\nclass Box:\n    n: int\n"
ALLOWED = "AIRFLOW__CORE__ALLOWED_DESERIALIZATION_CLASSES"


def read(tag, *payload):
    return decode({"format": "json/1", "text": json.dumps({f"!{tag}": payload})}, None)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder on sys.path with a class in `depot.inner.shapes`, not yet imported."""
    (tmp_path / "depot/inner").mkdir(parents=True)
    (tmp_path / "depot/inner/shapes.py").write_text(SHAPES)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(classes, "_folders", set())
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("depot")]:
        del sys.modules[name]


def test_a_module_is_not_imported_on_the_word_of_data(project):
    with pytest.raises(Unreadable, match=r"depot\.inner\.shapes\.Box, whose module is neither imported"):
        read("dataclass", "depot.inner.shapes:Box", {"n": 1})
    assert "depot" not in sys.modules


@pytest.mark.parametrize("has_init", [False, True])
def test_a_module_in_a_trusted_folder_is_imported(project, has_init):
    if has_init:
        (project / "depot/__init__.py").touch()
    trust_folder(project)
    assert read("dataclass", "depot.inner.shapes:Box", {"n": 1}).n == 1


def test_a_package_above_the_trusted_folder_is_not_run(project):
    (project / "depot/__init__.py").touch()
    trust_folder(project / "depot/inner")
    with pytest.raises(Unreadable):
        read("dataclass", "depot.inner.shapes:Box", {"n": 1})
    assert "depot" not in sys.modules


@pytest.mark.parametrize(
    ("variable", "value"), [(ALLOWED, "other.* depot.*"), (f"{ALLOWED}_REGEXP", r"depot\..+\.Box")]
)
def test_airflows_settings_allow_a_class(project, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    assert read("dataclass", "depot.inner.shapes:Box", {"n": 1}).n == 1


@pytest.mark.parametrize("name", ["builtins:print", "builtins:dict", "os:getcwd", "tests.xcom.samples:PARIS"])
@pytest.mark.parametrize(
    ("tag", "rest"),
    [("enum", [{}]), ("dataclass", [{}]), ("attrs", [{}]), ("pydantic", [None, {}]), ("serialized", [1, {}])],
)
def test_only_a_class_of_the_tagged_kind_is_used(name, tag, rest):
    with pytest.raises(Unreadable, match=r"does not exist here|but it is not"):
        read(tag, name, *rest)


def test_a_newer_format_is_refused_by_name():
    with pytest.raises(Unreadable, match=r"'json/2'.*upgrade"):
        decode({"format": "json/2", "text": "1"}, None)


def test_a_store_that_is_away_is_not_taken_for_damage():
    class Away:
        def read(self, name, offset, size):
            raise ConnectionError

    for value in ("text", ["item"]):
        with pytest.raises(ConnectionError):
            decode(store(value)[0], Away())


def test_an_object_cut_short_is_damage():
    stored, objects = store(b"abcdef")
    objects.objects[stored["object"]] = b"abc"
    with pytest.raises(Unreadable, match="cut short"):
        decode(stored, objects)


def damaged(data, rng):
    at = rng.randrange(len(data))
    return data[:at] + rng.choice([rng.randbytes(1), b"", data[at : at + 3], b"9", b"]", b"\n"]) + data[at + 1 :]


@pytest.mark.filterwarnings("ignore")
def test_damage_gives_a_value_or_the_one_error():
    rng = random.Random(1)
    refused = 0
    for value in SAMPLES.values():
        whole, objects = store(value)
        original = objects.objects[whole["object"]]
        for _ in range(40):
            data = objects.objects[whole["object"]] = damaged(original, rng)
            stored = {**whole, "size": len(data)}
            if rng.random() < 0.1:
                stored[rng.choice(["items", "size"])] = rng.choice([-1, 0, 1, 7, 10**12])
            readers = [decode, to_plain, *([lambda *source: list(view(*source))] if "items" in whole else [])]
            for reader in readers:
                try:
                    reader(stored, objects)
                except Unreadable:
                    refused += 1
    assert refused > 1000


@pytest.mark.filterwarnings("ignore")
def test_any_description_or_tree_gives_a_value_or_the_one_error():
    """Well-formed JSON gets past the parser, to the codecs."""
    samples = [store(value, limit) for value in SAMPLES.values() for limit in (0, 10**5)]
    trees = [json.loads(stored["text"]) for stored, _ in samples if "text" in stored]
    tags = [f"{tag}/1" for tag in (*BY_TAG, "json", "list", "tuple", "dict")]
    refused = []
    for rng in rounds(2500):
        stored, objects = rng.choice(samples)
        if "text" in stored and rng.random() < 0.9:
            stored = stored | {"text": json.dumps(mutated(json.loads(stored["text"]), rng, trees))}
        else:
            stored = mutated(stored, rng, tags)
            try:
                # The controller lets no other kind of description through.
                messages.StoredValue.model_validate(stored)
            except ValueError:
                continue
            if stored.get("object", "value-0") != "value-0":
                continue
        for reader in (decode, to_plain):
            try:
                reader(stored, objects)
                refused.append(False)
            except Unreadable:
                refused.append(True)
    assert 0.2 < sum(refused) / len(refused) < 0.9
