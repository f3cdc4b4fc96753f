"""Connections and Variables, as the `kubedag` command reads and writes them."""

from kubedag_cli.settings.parsing import parse_environment, refuse_secrets

__all__ = ["parse_environment", "refuse_secrets"]
