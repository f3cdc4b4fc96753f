"""Airflow's own small classes for parts of a Pod."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from kubedag.containers.manifests import Manifest, given
from kubedag.exceptions import AirflowConfigException


@dataclass
class Secret:
    """A Secret of the namespace as one variable, as all of its keys, or as files. Only the kubelet reads it."""

    deploy_type: str
    deploy_target: str | None
    secret: str
    key: str | None = None
    items: Any = None

    def __post_init__(self) -> None:
        if self.deploy_type not in ("env", "volume"):
            raise AirflowConfigException(f"A Secret's deploy_type is env or volume, not {self.deploy_type!r}")
        if self.deploy_target is None and (self.key is not None or self.deploy_type == "volume"):
            raise AirflowConfigException(f"The Secret {self.secret!r} needs a deploy_target")
        if self.deploy_type == "env" and self.deploy_target:
            self.deploy_target = self.deploy_target.upper()

    def parts(self, volume: str) -> dict[str, list[Manifest]]:
        """What it adds to each list of the container, and to the Pod's volumes."""
        if self.deploy_type == "volume":
            return {
                "volumes": [{"name": volume, "secret": given(secretName=self.secret, items=self.items)}],
                "volumeMounts": [{"name": volume, "mountPath": self.deploy_target, "readOnly": True}],
            }
        if self.key is None:
            return {"envFrom": [{"secretRef": {"name": self.secret}}]}
        source = {"secretKeyRef": {"name": self.secret, "key": self.key}}
        return {"env": [{"name": self.deploy_target, "valueFrom": source}]}


@dataclass
class EnvVar:
    """Stands in for V1EnvVar when `env_vars` is a dict, since subclasses expect a list of those."""

    template_fields: ClassVar[tuple[str, ...]] = ("name", "value")

    name: str
    value: Any

    def manifest(self) -> Manifest:
        return {"name": self.name, "value": "" if self.value is None else str(self.value)}


@dataclass
class Volume:
    name: str
    configs: Mapping[str, Any]

    def manifest(self) -> Manifest:
        return {"name": self.name, **self.configs}


@dataclass
class VolumeMount:
    name: str
    mount_path: str
    sub_path: str | None = None
    read_only: bool = False

    def manifest(self) -> Manifest:
        return asdict(self)


@dataclass
class Port:
    name: str | None = None
    container_port: int | None = None

    def manifest(self) -> Manifest:
        return asdict(self)
