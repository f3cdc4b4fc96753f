"""Where Airflow's names for containers lead. They need no provider package."""

from kubedag.airflow_compat.targets import Names, Row, from_module

_CNCF = "providers.cncf.kubernetes"
_POD = f"{_CNCF}.operators.kubernetes_pod {_CNCF}.operators.pod"
_DOCKER = "providers.docker.operators.docker"

STOOD_IN_FOR = (f"airflow.{_CNCF}", "airflow.providers.docker")
"""Providers that need not be installed for the names below."""
REPLACED = frozenset(f"airflow.{module}" for module in f"{_POD} {_CNCF}.secret {_DOCKER}".split())
"""These win over an installed provider, whose operators would keep a runner waiting beside the container."""


def _own(names: str) -> Names:
    return from_module("kubedag.containers", names)


CONTAINERS: list[Row] = [
    (f"contrib.operators.kubernetes_pod_operator {_POD}", _own("KubernetesPodOperator")),
    (f"{_CNCF}.utils.pod_manager {_CNCF}.operators.pod", _own("OnFinishAction")),
    (f"contrib.kubernetes.secret kubernetes.secret {_CNCF}.secret", _own("Secret")),
    (f"contrib.kubernetes.volume kubernetes.volume {_CNCF}.backcompat.volume", _own("Volume")),
    (f"contrib.kubernetes.volume_mount kubernetes.volume_mount {_CNCF}.backcompat.volume_mount", _own("VolumeMount")),
    (f"contrib.kubernetes.pod kubernetes.pod {_CNCF}.backcompat.pod", _own("Port")),
    (f"operators.docker_operator {_DOCKER}", _own("DockerOperator")),
]
