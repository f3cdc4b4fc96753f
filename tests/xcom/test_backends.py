"""Custom backends work in each style that tutorials teach."""

from fractions import Fraction

import pytest

from kubedag.xcom import BaseXCom, decode, from_backend, through_backend
from tests.xcom.support import store

FACTS = {"key": "k", "task_id": "t", "dag_id": "d", "run_id": "r", "map_index": -1}


class Plain(BaseXCom):
    @staticmethod
    def serialize_value(value):
        return str(value)

    @staticmethod
    def deserialize_value(result):
        return Fraction(result)


class AirflowStyle(BaseXCom):
    @staticmethod
    def serialize_value(value, *, key=None, task_id=None, dag_id=None, run_id=None, map_index=None):
        return BaseXCom.serialize_value({"text": str(value), "from": [key, task_id, dag_id, run_id, map_index]})

    @staticmethod
    def deserialize_value(result):
        reference = BaseXCom.deserialize_value(result)
        assert reference["from"] == list(FACTS.values())
        return Fraction(reference["text"])


class OneArgumentAndRecord(Plain):
    @staticmethod
    def deserialize_value(result):
        return Fraction(result.value)


class KeywordsAndRecord(OneArgumentAndRecord):
    @classmethod
    def serialize_value(cls, value, **kwargs):
        return super().serialize_value(value)


class KeywordsAndPlain(BaseXCom):
    @staticmethod
    def serialize_value(value, key=None):
        return str(value)

    @staticmethod
    def deserialize_value(value):
        return Fraction(value) if isinstance(value, str) else value


@pytest.mark.parametrize("backend", [Plain, AirflowStyle, OneArgumentAndRecord, KeywordsAndRecord, KeywordsAndPlain])
def test_a_backend_carries_what_cannot_be_stored(backend):
    path = f"{__name__}.{backend.__name__}"
    stand_in = through_backend(path, Fraction(1, 3), **FACTS)
    assert from_backend(path, decode(*store(stand_in))) == Fraction(1, 3)


@pytest.mark.parametrize("backend", [Plain, KeywordsAndRecord])
def test_a_backends_own_error_is_not_hidden(backend):
    with pytest.raises(ValueError, match="Invalid literal for Fraction"):
        from_backend(f"{__name__}.{backend.__name__}", "a third")


def test_a_backend_must_be_one():
    with pytest.raises(TypeError, match="not a subclass of BaseXCom"):
        through_backend("fractions.Fraction", 1, **FACTS)
