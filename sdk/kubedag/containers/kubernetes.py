"""KubernetesPodOperator."""

import copy
from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum
from functools import reduce
from typing import Any, Final

from kubedag.containers import manifests
from kubedag.containers.base import ContainerOperator
from kubedag.containers.manifests import Manifest, fields_of, given, plain
from kubedag.containers.objects import EnvVar
from kubedag.definitions.context import Context
from kubedag.definitions.nesting import rebuild
from kubedag.exceptions import Unsupported
from kubedag.pod_merging import merge_pods
from kubedag.wire import TASK_CONTAINER

# Arguments that go into the Pod's spec as they are.
_SPEC: Final = {
    "affinity": "affinity",
    "node_selector": "nodeSelector",
    "tolerations": "tolerations",
    "init_containers": "initContainers",
    "service_account_name": "serviceAccountName",
    "automount_service_account_token": "automountServiceAccountToken",
    "security_context": "securityContext",
    "host_aliases": "hostAliases",
    "hostname": "hostname",
    "subdomain": "subdomain",
    "dnspolicy": "dnsPolicy",
    "dns_config": "dnsConfig",
    "schedulername": "schedulerName",
    "priority_class_name": "priorityClassName",
    "runtime_class_name": "runtimeClassName",
    "termination_grace_period": "terminationGracePeriodSeconds",
    "active_deadline_seconds": "activeDeadlineSeconds",
}
_LISTS: Final = ("cmds", "arguments", "ports", "volumes", "volume_mounts", "env_from", "secrets", "configmaps")


class OnFinishAction(StrEnum):
    KEEP_POD = "keep_pod"
    DELETE_POD = "delete_pod"
    DELETE_SUCCEEDED_POD = "delete_succeeded_pod"
    DELETE_ACTIVE_POD = "delete_active_pod"


class KubernetesPodOperator(ContainerOperator):
    """Runs a Pod in the run's namespace. The arguments about reaching a cluster and polling it are only kept."""

    template_fields: Collection[str] = (
        *("image", "name", "hostname", "cmds", "annotations", "arguments", "env_vars", "labels", "namespace"),
        *("pod_template_file", "pod_template_dict", "container_resources", "volumes", "volume_mounts", "env_from"),
        *("configmaps", "node_selector", "base_container_name"),
    )
    BASE_CONTAINER_NAME = "base"

    cmds: Any
    arguments: Any
    ports: Any
    volumes: Any
    volume_mounts: Any
    env_from: Any
    secrets: Any
    configmaps: Any

    def __init__(
        self,
        *,
        image: str | None = None,
        name: str | None = None,
        namespace: str | None = None,
        cmds: Any = None,
        arguments: Any = None,
        env_vars: Any = None,
        env_from: Any = None,
        secrets: Any = None,
        configmaps: Any = None,
        pod_runtime_info_envs: Any = None,
        ports: Any = None,
        volumes: Any = None,
        volume_mounts: Any = None,
        labels: Any = None,
        annotations: Any = None,
        container_resources: Any = None,
        resources: Any = None,
        image_pull_policy: str | None = None,
        image_pull_secrets: Any = None,
        container_security_context: Any = None,
        termination_message_policy: str | None = None,
        affinity: Any = None,
        node_selector: Any = None,
        node_selectors: Any = None,
        tolerations: Any = None,
        init_containers: Any = None,
        service_account_name: str | None = None,
        automount_service_account_token: bool | None = None,
        security_context: Any = None,
        hostnetwork: bool = False,
        host_aliases: Any = None,
        hostname: str | None = None,
        subdomain: str | None = None,
        dnspolicy: str | None = None,
        dns_config: Any = None,
        schedulername: str | None = None,
        priority_class_name: str | None = None,
        runtime_class_name: str | None = None,
        termination_grace_period: int | None = None,
        active_deadline_seconds: int | None = None,
        pod_template_file: str | None = None,
        pod_template_dict: Any = None,
        full_pod_spec: Any = None,
        base_container_name: str | None = None,
        do_xcom_push: bool = False,
        xcom_push: bool = False,
        get_logs: bool = True,
        skip_exit_code: int | None = None,
        startup_timeout_seconds: float | None = None,
        schedule_timeout_seconds: float | None = None,
        callbacks: Any = None,
        # Only kept.
        in_cluster: bool | None = None,
        config_file: str | None = None,
        cluster_context: str | None = None,
        kubernetes_conn_id: str | None = None,
        random_name_suffix: bool = True,
        reattach_on_restart: bool | None = None,
        durable: bool | None = None,
        is_delete_operator_pod: bool | None = None,
        on_finish_action: str | None = None,
        on_kill_action: str | None = None,
        deferrable: bool = False,
        trigger_kwargs: Any = None,
        poll_interval: float = 2,
        startup_check_interval_seconds: float = 5,
        base_container_status_polling_interval: float = 1,
        logging_interval: float | None = None,
        container_logs: Any = None,
        init_container_logs: Any = None,
        container_name_log_prefix_enabled: bool = True,
        log_events_on_failure: bool = False,
        log_events_on_startup: bool = True,
        log_pod_spec_on_failure: bool = True,
        log_formatter: Any = None,
        progress_callback: Any = None,
        xcom_sidecar_container_security_context: Any = None,
        **kwargs: Any,
    ) -> None:
        # Subclasses read and change any of them, under the argument's own name.
        own = {key: value for key, value in locals().items() if key not in ("self", "kwargs", "__class__")}
        if callbacks:
            raise Unsupported(
                "KubernetesPodOperator's callbacks need a process beside the Pod, and there is none: "
                "use pre_execute, on_success_callback and on_failure_callback"
            )
        if skip_exit_code is not None:
            kwargs["skip_on_exit_code"] = skip_exit_code
        super().__init__(do_xcom_push=do_xcom_push or xcom_push, **kwargs)
        del own["do_xcom_push"], own["xcom_push"]
        vars(self).update(own | {key: _listed(own[key]) for key in (*_LISTS, "tolerations", "init_containers")})
        self.image = image
        self.env_vars = _listed(env_vars)
        if isinstance(env_vars, Mapping):
            self.env_vars = [EnvVar(key, value) for key, value in env_vars.items()]
        self.pod_runtime_info_envs = pod_runtime_info_envs
        self.labels = labels or {}
        self.annotations = annotations or {}
        self.node_selector = node_selector or node_selectors or {}
        self.container_resources = container_resources or resources
        self.resources = None
        self.image_pull_policy = image_pull_policy
        self.image_pull_secrets = image_pull_secrets
        self.container_security_context = container_security_context
        self.termination_message_policy = termination_message_policy
        self.hostnetwork = hostnetwork
        self.pod_template_file = pod_template_file
        self.pod_template_dict = pod_template_dict
        self.full_pod_spec = full_pod_spec
        self.base_container_name = base_container_name or self.BASE_CONTAINER_NAME
        if startup_timeout_seconds:
            self.startup_timeout_seconds = startup_timeout_seconds + (schedule_timeout_seconds or 0)

    @classmethod
    def container_warnings(cls, arguments: Mapping[str, Any]) -> Iterator[str]:
        if isinstance(namespace := arguments.get("namespace"), str):
            yield f"namespace={namespace!r} is ignored: a Pod always runs in its DAG's namespace"
        if arguments.get("cluster_context") or arguments.get("kubernetes_conn_id") not in (None, "kubernetes_default"):
            yield "cluster_context and kubernetes_conn_id are ignored: a Pod always runs in its DAG's cluster"
        if arguments.get("container_logs") or arguments.get("init_container_logs"):
            yield "container_logs and init_container_logs are ignored: the log is that of the task's own container"

    def templated_values(self) -> list[Any]:
        return [rebuild(super().templated_values(), lambda item: plain(item) if fields_of(item) else item)]

    def render_template(self, content: Any, context: Context, jinja_env: Any = None, seen_oids: object = None) -> Any:
        """Also inside the Kubernetes client's objects."""
        usual = super().render_template

        def render(item: Any) -> Any:
            if not (fields := fields_of(item)):
                return usual(item, context, jinja_env)
            twin = copy.copy(item)
            for name in fields:
                if (value := getattr(item, name, None)) is not None:
                    rendered = rebuild(value, render)
                    setattr(twin, name, str(rendered) if isinstance(value, str) else rendered)
            return twin

        return rebuild(content, render)

    def build_pod(self) -> Manifest:
        templates = [self.pod_template_dict, self.full_pod_spec]
        if self.pod_template_file:
            templates[0] = manifests.read_pod(self.pod_template_file, self.dag.folder if self.has_dag() else ".")
        layers = [manifests.template(each, self.base_container_name) for each in templates if each]
        pod: Manifest = reduce(merge_pods, [*layers, self._from_arguments()], {})
        return pod

    def _from_arguments(self) -> Manifest:
        configmaps = manifests.words(self.configmaps, "configmaps")
        lists = {
            "env": manifests.variables(self.env_vars) + manifests.variables(self.pod_runtime_info_envs),
            "envFrom": [*self.env_from, *({"configMapRef": {"name": name}} for name in configmaps)],
            "volumeMounts": list(self.volume_mounts),
            "volumes": list(self.volumes),
        }
        for number, secret in enumerate(self.secrets):
            for name, parts in secret.parts(f"secret-{number}").items():
                lists[name] += parts
        volumes = lists.pop("volumes")
        container = given(
            name=TASK_CONTAINER,
            image=self.image,
            command=manifests.words(self.cmds, "cmds"),
            args=manifests.words(self.arguments, "arguments"),
            ports=self.ports,
            resources=manifests.resources(self.container_resources),
            imagePullPolicy=self.image_pull_policy,
            securityContext=self.container_security_context,
            terminationMessagePolicy=self.termination_message_policy,
            **lists,
        )
        spec = given(
            containers=[container],
            volumes=volumes,
            hostNetwork=self.hostnetwork or None,
            imagePullSecrets=manifests.pull_secrets(self.image_pull_secrets),
            **{field: getattr(self, name) for name, field in _SPEC.items()},
        )
        return {"metadata": given(labels=self.labels, annotations=self.annotations), "spec": spec}


def _listed(value: Any) -> Any:
    """A list of the operator's own, for subclasses to add to. A reference or a template becomes a list later."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else value
