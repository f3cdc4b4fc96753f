"""How the tables of paths are written. A target is `module:name`, or a module alone."""

EVERYTHING = "*"
"""As a name: whatever else the target module has."""

Names = dict[str, str]
Row = tuple[str, Names]
"""Airflow's modules, without "airflow." and with spaces between them, and what they hold."""


def from_module(module: str, names: str) -> Names:
    """`Old=New` offers the module's `New` under the name `Old`."""
    return {name.partition("=")[0]: f"{module}:{name.rpartition('=')[2]}" for name in names.split()}


def sdk(names: str) -> Names:
    return from_module("kubedag", names)


def own(module: str, names: str) -> Names:
    return from_module(f"kubedag.airflow_compat.{module}", names)


def provider(module: str, names: str) -> Names:
    return from_module(f"airflow.providers.{module}", names)
