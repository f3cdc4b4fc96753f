"""The ways in which a command ends badly, each with its exit status."""


class BadInput(Exception):
    """Nothing was started."""

    exit_code = 2


class Trouble(Exception):
    """The cluster or the store got in the way."""

    exit_code = 1


class Forbidden(Trouble):
    """Kubernetes RBAC did."""
