"""`@task.kubernetes`: the function's source and arguments travel in the Pod, whose image needs only Python."""

import ast
import base64
import pickle
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from importlib import import_module
from typing import Any, Final

from kubedag.containers.kubernetes import KubernetesPodOperator
from kubedag.containers.manifests import Manifest
from kubedag.masking import known_secrets
from kubedag.operators.portable import portable
from kubedag.operators.source import definition_of
from kubedag.pod_merging import merge_pods
from kubedag.wire import TASK_CONTAINER, XCOM_FILE

# Linux allows one variable 128 KiB.
_PIECE: Final = 100_000
# Old syntax only, and nothing of kubedag's: the image's Python may be any version, with nothing installed.
_PROGRAM: Final = """
import __future__, base64, importlib, inspect, json, linecache, os, pickle, zlib
pieces = [os.environ.pop(name) for name in sorted(os.environ) if name.startswith("KUBEDAG_CALL_")]
name, source, serializer, arguments, output = pickle.loads(zlib.decompress(base64.b64decode("".join(pieces))))
linecache.cache[name] = len(source), None, source.splitlines(True), name
scope = {"__name__": "__main__"}
exec(compile(source, name, "exec", __future__.annotations.compiler_flag), scope)
args, kwargs = importlib.import_module(serializer).loads(arguments)
result = scope[name](*args, **kwargs)
if inspect.iscoroutine(result):
    result = importlib.import_module("asyncio").run(result)
if output:
    with open(output, "w") as file:
        json.dump(result, file)
"""


class KubernetesFunctionOperator(KubernetesPodOperator):
    custom_operator_name = "@task.kubernetes"
    template_fields: Collection[str] = (*KubernetesPodOperator.template_fields, "op_args", "op_kwargs")

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Sequence[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        use_dill: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.python_callable = python_callable
        self.op_args = op_args or ()
        self.op_kwargs = op_kwargs or {}
        self.use_dill = use_dill

    def build_pod(self) -> Manifest:
        definition = definition_of(self.python_callable)
        serializer = "dill" if self.use_dill else "pickle"
        values = portable((list(self.op_args), dict(self.op_kwargs)), has_pendulum=False)
        arguments = import_module(serializer).dumps(values, protocol=4)
        call = definition.name, ast.unparse(definition), serializer, arguments, XCOM_FILE if self.do_xcom_push else ""
        text = base64.b64encode(zlib.compress(pickle.dumps(call, protocol=4))).decode()
        env = [{"name": f"KUBEDAG_CALL_{at:09}", "value": text[at : at + _PIECE]} for at in range(0, len(text), _PIECE)]
        if any(secret.encode(errors="replace") in arguments for secret in known_secrets()):
            self.private_variables = [each["name"] for each in env]
        container = {"name": TASK_CONTAINER, "command": ["python", "-u", "-c", _PROGRAM], "args": [], "env": env}
        pod: Manifest = merge_pods(super().build_pod(), {"spec": {"containers": [container]}})
        return pod
