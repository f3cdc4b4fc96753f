"""Tasks that run in any image. A runner works out the Pod, and the controller launches and follows it."""

from kubedag.containers.docker import DockerOperator
from kubedag.containers.function import KubernetesFunctionOperator
from kubedag.containers.kubernetes import KubernetesPodOperator, OnFinishAction
from kubedag.containers.objects import Port, Secret, Volume, VolumeMount

__all__ = [
    "DockerOperator",
    "KubernetesFunctionOperator",
    "KubernetesPodOperator",
    "OnFinishAction",
    "Port",
    "Secret",
    "Volume",
    "VolumeMount",
]
