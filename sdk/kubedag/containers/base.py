"""What all container operators share: `execute` ends the attempt, and a later one gets what the container left."""

from __future__ import annotations

import ast
import json
import secrets
from collections.abc import Collection, Container, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from kubedag.containers.concealing import concealed
from kubedag.containers.manifests import Manifest, containers_of
from kubedag.definitions.arguments import as_list
from kubedag.definitions.assets import Asset
from kubedag.definitions.context import Context
from kubedag.definitions.nesting import contents
from kubedag.definitions.operator import BaseOperator
from kubedag.exceptions import AirflowException, AirflowSkipException, Unsupported
from kubedag.execution.launching import Launcher, Launching, current_launcher
from kubedag.operators.source import definition_of
from kubedag.templating.choices import refuse_chosen_variables
from kubedag.templating.templater import running
from kubedag.wire import MAX_POD, TASK_CONTAINER, XCOM_FILE, Ending, Launch, ValueSource

if TYPE_CHECKING:
    from kubedag.templating.guard import Guard


class ContainerOperator(BaseOperator):
    value_source: ValueSource = "file"
    get_logs = True
    startup_timeout_seconds: float | None = None
    traces_fields = True
    has_plain_env = False
    """`build_pod` already keeps the kubelet from expanding anything in the variables."""
    private_variables: Collection[str] = ()
    """Those that `build_pod` knows to be secret, though they may not look it."""

    def __init__(self, *, skip_on_exit_code: int | Container[int] | None = None, **kwargs: Any) -> None:
        if theirs := next((each for each in type(self).__mro__ if each.__module__.startswith("airflow.")), None):
            raise Unsupported(
                f"{theirs.__name__} is not supported: a container always runs as a Pod in its DAG's own namespace. "
                "Use KubernetesPodOperator"
            )
        super().__init__(**kwargs)
        self.skip_on_exit_code = as_list(skip_on_exit_code)

    @classmethod
    def container_warnings(cls, arguments: Mapping[str, Any]) -> Iterator[str]:
        """What the compiler should warn of."""
        return iter(())

    def build_pod(self) -> Manifest:
        """Metadata and spec, from the rendered fields."""
        raise NotImplementedError

    def execute(self, context: Context) -> Any:
        launcher = current_launcher()
        if ending := launcher.next_ending():
            return self.conclude(ending, launcher)
        pod = self._checked_pod()
        containers = pod.get("spec", {}).get("containers", ())
        if not (image := next((each.get("image") for each in containers if each["name"] == TASK_CONTAINER), None)):
            raise AirflowException(f"{self.task_type} {self.task_id!r} has no image")
        inputs = [each for each in contents(self.templated_values()) if isinstance(each, str)]
        options = dict(self.pod_options or {})
        order = json.dumps(concealed(pod, options, private=self.private_variables, inputs=inputs)).encode()
        if len(order) > MAX_POD:
            raise AirflowException(f"The Pod takes {len(order):,} bytes, and Kubernetes allows about {MAX_POD:,}")
        ti = context["ti"]
        last_word = _last_word(type(self)) if ti.task is self and not launcher.is_cached else None
        launch: Launch = {
            # Readers of the run may fetch any object whose name they know.
            "object": launcher.objects.write(f"pod-{secrets.token_hex(16)}", [order]),
            "skip_on": [int(code) for code in self.skip_on_exit_code],
            "logs": bool(self.get_logs),
            "then": ["success", "skipped", "failed"],
        }
        if self.do_xcom_push and last_word != "drop":
            launch["value"] = self.value_source
        if self.startup_timeout_seconds:
            launch["patience"] = float(self.startup_timeout_seconds)
        if last_word:
            launch["then"] = ["success"] if "value" in launch or launcher.is_measured or self._acts_on_success() else []
            launch["then"] += ["skipped"] if self.on_skipped_callback else []
        self.log.info("Launching %s", image)
        # An instance keeps only the XComs of its last runner, which must therefore push these again.
        raise Launching(launch, launcher.endings, replay=not last_word or bool(ti.pushed_keys))

    def guarded_pod(self, guard: Guard) -> Manifest:
        """The Pod, for fields that may hold text from outside the DAG."""
        from kubedag.containers.outside_text import guard_container

        pod = self.build_pod()
        for container in containers_of(pod):
            guard_container(container, guard, has_plain_env=self.has_plain_env)
        return pod

    def _checked_pod(self) -> Manifest:
        if (run := running()) and (guard := run.guard_in_use):
            guard.check_literals()
            pod = self.guarded_pod(guard)
        else:
            pod = self.build_pod()
        refuse_chosen_variables([each["name"] for container in containers_of(pod) for each in container.get("env", ())])
        return pod

    def conclude(self, ending: Ending, launcher: Launcher) -> Any:
        """The task's value, or its error."""
        if ending["outcome"] != "success":
            raise (AirflowSkipException if ending["outcome"] == "skipped" else AirflowException)(ending["error"])
        if "object" not in ending:
            return None
        data = launcher.objects.read(ending["object"], 0, ending["size"])
        if self.value_source == "log":
            return bytes(data).decode(errors="replace")
        try:
            return json.loads(data) if data.strip() else None
        except ValueError as error:
            raise AirflowException(f"{XCOM_FILE} does not hold JSON: {error}") from None

    def _acts_on_success(self) -> bool:
        # The controller updates an asset by itself, if its URI says all there is to say.
        named = any(not isinstance(each, Asset) or each.other_names() for each in self.outlets)
        return bool(named or self.on_success_callback or self._post_execute_hook)


def _last_word(kind: type[ContainerOperator]) -> str | None:
    """Whether subclasses "return" or "drop" the container's value and do no more. None if they have code to run."""
    if kind.post_execute is not BaseOperator.post_execute:
        return None
    word = "return"
    for ancestor in kind.__mro__[: kind.__mro__.index(ContainerOperator)]:
        if "execute" not in vars(ancestor):
            continue
        try:
            definition = definition_of(vars(ancestor)["execute"])
        except (OSError, TypeError, SyntaxError):
            return None
        calls = [node for node in ast.walk(definition) if isinstance(node, ast.Attribute) and node.attr == "execute"]
        match definition.body[-1]:
            case _ if hasattr(vars(ancestor)["execute"], "__wrapped__"):
                return None
            case ast.Return(ast.Call(func)) if calls == [func] and _is_inherited(func):
                pass
            case ast.Expr(ast.Call(func)) if calls == [func] and _is_inherited(func):
                word = "drop"
            case _:
                return None
    return word


def _is_inherited(method: ast.expr) -> bool:
    return ast.unparse(method).startswith("super(")
