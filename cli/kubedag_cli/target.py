"""Which cluster and namespace a command is about."""

from typing import NamedTuple


class Target(NamedTuple):
    """kubectl's flags. What is None comes from the environment and the kubeconfig."""

    namespace: str | None = None
    context: str | None = None
    kubeconfig: str | None = None
