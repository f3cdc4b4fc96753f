"""The Kubernetes client's models, as lenient as DAG files know them.

They used to take arguments by position and values of any type, so files hold `V1LocalObjectReference("pull")`,
`limits={"cpu": 1}` and `V1EnvVar(value=xcom)`. The client that the `kubedag` command needs would refuse those.
"""

from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any, Final

MODELS: Final = "kubernetes.client.models."


class LenientLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for each in vars(module).values():
            if isinstance(each, type) and each.__module__ == module.__name__ and hasattr(each, "model_construct"):
                _loosen(each)


def _loosen(model: Any) -> None:
    from pydantic import ValidationError

    strict_init, strict_set = model.__init__, model.__setattr__

    def init(self: Any, /, *values: Any, **fields: Any) -> None:
        fields = dict(**dict(zip(list(model.attribute_map)[: len(values)], values, strict=True)), **fields)
        try:
            strict_init(self, **fields)
        except ValidationError as error:
            if any(each["type"] in ("missing", "extra_forbidden") and not each["loc"][1:] for each in error.errors()):
                raise
            self.__setstate__(model.model_construct(**fields).__getstate__())

    def set_field(self: Any, name: str, value: Any) -> None:
        try:
            strict_set(self, name, value)
        except ValidationError:
            if name not in model.model_fields:
                raise
            vars(self)[name] = value

    model.__init__, model.__setattr__ = init, set_field
