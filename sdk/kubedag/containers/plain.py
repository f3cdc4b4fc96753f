"""The `container` task of a DAG written in YAML, for when it has something to render or a value to store."""

from collections.abc import Collection, Mapping
from typing import Any

from kubedag.containers.base import ContainerOperator
from kubedag.containers.manifests import Manifest, given, verbatim, words
from kubedag.operators.bash import as_text
from kubedag.wire import TASK_CONTAINER


class PlainContainerOperator(ContainerOperator):
    template_fields: Collection[str] = ("container", "env")
    has_plain_env = True

    def __init__(self, *, container: Mapping[str, Any], env: Mapping[str, Any], **kwargs: Any) -> None:
        super().__init__(do_xcom_push=container.get("xcom", False), skip_on_exit_code=container.get("skipOn"), **kwargs)
        self.container = container
        self.env = env

    def build_pod(self) -> Manifest:
        container = given(
            name=TASK_CONTAINER,
            image=self.container["image"],
            command=words(self.container.get("command"), "command"),
            args=words(self.container.get("args"), "args"),
            workingDir=self.container.get("workingDir"),
            env=[{"name": name, "value": verbatim(as_text(value))} for name, value in self.env.items()],
        )
        return {"spec": {"containers": [container]}}
