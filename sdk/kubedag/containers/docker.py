"""DockerOperator, as a Pod. There is no Docker daemon, so what depends on its host is refused."""

from __future__ import annotations

import ast
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Final

from kubedag.containers import manifests
from kubedag.containers.base import ContainerOperator
from kubedag.containers.manifests import Manifest, given, verbatim
from kubedag.exceptions import Unsupported
from kubedag.masking import mask_secret
from kubedag.wire import TASK_CONTAINER, ValueSource

if TYPE_CHECKING:
    from kubedag.templating.guard import Guard

_VOLUMES: Final = "a Pod has no Docker host to mount from, so use KubernetesPodOperator with volumes"
_USE_POD: Final = "use KubernetesPodOperator, which can say it in a Pod's terms"
_REFUSED: Final = {
    **dict.fromkeys(("mounts", "volumes", "host_tmp_dir"), _VOLUMES),
    **dict.fromkeys(("device_requests", "devices", "port_bindings", "ulimits", "ipc_mode"), _USE_POD),
    **dict.fromkeys(("dns", "dns_search"), _USE_POD),
    **dict.fromkeys(
        ("xcom_all", "retrieve_output", "retrieve_output_path"),
        "use KubernetesPodOperator with do_xcom_push=True, and write /airflow/xcom/return.json",
    ),
}
# About reaching the daemon, and how it keeps containers.
_IGNORED: Final = frozenset(
    {"docker_url", "api_version", "docker_conn_id", "timeout", "auto_remove", "container_name", "network_mode"}
    | {"tls_ca_cert", "tls_client_cert", "tls_client_key", "tls_verify", "tls_hostname", "tls_ssl_version"}
    | {"log_opts_max_size", "log_opts_max_file", "log_driver"}
)
_UNITS: Final = {"": "", "k": "Ki", "m": "Mi", "g": "Gi"}


class DockerOperator(ContainerOperator):
    """Its value is the last line of the container's output."""

    template_fields: Collection[str] = ("image", "command", "environment", "env_file")
    template_ext: Sequence[str] = (".sh", ".bash", ".env")
    value_source: ValueSource = "log"

    def __init__(
        self,
        *,
        image: str,
        command: Any = None,
        entrypoint: Any = None,
        environment: Any = None,
        private_environment: Mapping[str, Any] | None = None,
        env_file: str | None = None,
        working_dir: str | None = None,
        user: str | int | None = None,
        cpus: float | None = None,
        mem_limit: float | str | None = None,
        shm_size: int | str | None = None,
        force_pull: bool = False,
        privileged: bool = False,
        cap_add: Collection[str] | None = None,
        extra_hosts: Mapping[str, str] | None = None,
        hostname: str | None = None,
        labels: Any = None,
        tty: bool = False,
        mount_tmp_dir: bool = True,
        tmp_dir: str = "/tmp/airflow",
        skip_exit_code: int | None = None,
        **kwargs: Any,
    ) -> None:
        for name, instead in _REFUSED.items():
            if kwargs.pop(name, None):
                raise Unsupported(f"DockerOperator's {name} is not supported: {instead}")
        if user is not None and not re.fullmatch(r"(\d+|root)(:(\d+|root))?", str(user)):
            raise Unsupported(f"DockerOperator's user must be a number here, as a Pod cannot look up {user!r}")
        vars(self).update({name: kwargs.pop(name, None) for name in _IGNORED})
        if skip_exit_code is not None:
            kwargs["skip_on_exit_code"] = skip_exit_code
        super().__init__(**kwargs)
        self.image = image
        self.command = command
        self.entrypoint = entrypoint
        self.environment = environment or {}
        self._private_environment = private_environment or {}
        self.env_file = env_file
        self.working_dir = working_dir
        self.user = user
        self.cpus = cpus
        self.mem_limit = mem_limit
        self.shm_size = shm_size
        self.force_pull = force_pull
        self.privileged = privileged
        self.cap_add = cap_add
        self.extra_hosts = extra_hosts
        self.hostname = hostname
        self.labels = dict.fromkeys(labels, "") if isinstance(labels, list) else labels
        self.tty = tty
        self.mount_tmp_dir = mount_tmp_dir
        self.tmp_dir = tmp_dir

    @classmethod
    def _known_arguments(cls) -> frozenset[str]:
        return super()._known_arguments().union(_IGNORED, _REFUSED)

    @classmethod
    def container_warnings(cls, arguments: Mapping[str, Any]) -> Iterator[str]:
        if arguments.get("network_mode") not in (None, "bridge", "default"):
            yield f"network_mode={arguments['network_mode']!r} is ignored: the container is on the cluster's network"
        if arguments.get("docker_conn_id"):
            yield "docker_conn_id is ignored: name a pull Secret in pod={'imagePullSecrets': ...}"

    def build_pod(self) -> Manifest:
        mask_secret([str(value) for value in self._private_environment.values()])
        self.private_variables = list(self._private_environment)
        env = _read_env(self.env_file or "") | dict(self.environment) | dict(self._private_environment)
        folders: dict[str, tuple[str, Manifest]] = {}
        if self.mount_tmp_dir:
            folders["tmp"] = self.tmp_dir, {}
            env["AIRFLOW_TMP_DIR"] = self.tmp_dir
        if self.shm_size:
            folders["shm"] = "/dev/shm", {"medium": "Memory", "sizeLimit": _quantity(self.shm_size)}
        ids = [] if self.user is None else [int(each) for each in str(self.user).replace("root", "0").split(":")]
        # Docker expands no variables, so neither may the kubelet.
        container = given(
            name=TASK_CONTAINER,
            image=self.image,
            command=[verbatim(word) for word in _split(self.entrypoint, "entrypoint")],
            args=[verbatim(word) for word in _split(self.command, "command")],
            env=[each | {"value": verbatim(each["value"])} for each in manifests.variables(env)],
            workingDir=self.working_dir,
            imagePullPolicy="Always" if self.force_pull else None,
            tty=self.tty or None,
            resources=manifests.resources({"request_cpu": self.cpus, "limit_memory": _quantity(self.mem_limit)}),
            securityContext=given(
                privileged=self.privileged or None,
                capabilities=given(add=list(self.cap_add or ())),
                **dict(zip(("runAsUser", "runAsGroup"), ids, strict=False)),
            ),
            volumeMounts=[{"name": name, "mountPath": path} for name, (path, _) in folders.items()],
        )
        spec = given(
            containers=[container],
            volumes=[{"name": name, "emptyDir": kind} for name, (_, kind) in folders.items()],
            hostname=self.hostname,
            hostAliases=[{"ip": ip, "hostnames": [name]} for name, ip in (self.extra_hosts or {}).items()],
        )
        # Docker's labels may hold any text, as only annotations may.
        return {"metadata": given(annotations=self.labels), "spec": spec}

    def guarded_pod(self, guard: Guard) -> Manifest:
        from kubedag.containers.outside_text import check_command, check_env_file, marked_words

        check_env_file(self.env_file or "", _read_env, guard)
        parts = [
            marked_words(getattr(self, name), partial(_split, name=name), guard) for name in ("entrypoint", "command")
        ]
        check_command([word for part in parts for word in part])
        return self.build_pod()


def _split(command: Any, name: str) -> list[str]:
    if isinstance(command, str):
        command = ast.literal_eval(command.strip()) if command.lstrip().startswith("[") else shlex.split(command)
    return manifests.words(command, name)


def _quantity(size: float | str | None) -> str | None:
    if size is None:
        return None
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmg]?)b?", str(size).lower())):
        raise ValueError(f"{size!r} is not a size: write bytes, or text such as 512m or 2g")
    return found[1] + _UNITS[found[2]]


def _read_env(text: str) -> dict[str, Any]:
    lines = re.findall(r"^\s*(?:export\s+)?([^#=\s]+)[ \t]*=[ \t]*(.*?)[ \t]*$", text, re.MULTILINE)
    return {name: _env_value(written) for name, written in lines}


def _env_value(written: str) -> str:
    """Without its quotes, or a comment after it."""
    quoted = re.fullmatch(r"""(["'])(.*?)\1(?:\s+#.*)?""", written)
    return quoted[2] if quoted else re.split(r"\s#", written)[0].rstrip()
