"""What the installed Airflow provider packages say they offer, read from their entry points."""

from functools import cache
from typing import Any, NamedTuple

from kubedag import airflow_compat
from kubedag.exceptions import AirflowException
from kubedag.module_loading import import_string


class ProviderInfo(NamedTuple):
    version: str
    data: dict[str, Any]


class DialectInfo(NamedTuple):
    name: str
    dialect_class_name: str
    provider_name: str


class HookInfo(NamedTuple):
    hook_class_name: str
    package_name: str
    connection_type: str

    @property
    def connection_id_attribute_name(self) -> str:
        return str(import_string(self.hook_class_name).conn_name_attr)


class ProvidersManager:
    @property
    def providers(self) -> dict[str, ProviderInfo]:
        """By the name of the distribution."""
        return _installed()

    @property
    def hooks(self) -> dict[str, HookInfo]:
        """By type of connection. Listing them imports none."""
        return {
            entry["connection-type"]: HookInfo(entry["hook-class-name"], package, entry["connection-type"])
            for package, entry in _entries("connection-types")
        }

    @property
    def dialects(self) -> dict[str, DialectInfo]:
        return {
            entry["dialect-type"]: DialectInfo(entry["dialect-type"], entry["dialect-class-name"], package)
            for package, entry in _entries("dialects")
        }

    @property
    def filesystem_module_names(self) -> list[str]:
        return [module for provider in _installed().values() for module in provider.data.get("filesystems", ())]

    def hook_class(self, conn_type: str) -> Any:
        hooks = self.hooks
        if conn_type not in hooks:
            raise AirflowException(
                f"No installed provider package has a hook for connections of type {conn_type!r}. "
                f"There are hooks for: {', '.join(sorted(hooks)) or 'nothing'}."
            )
        return import_string(hooks[conn_type].hook_class_name)


def _entries(section: str) -> list[tuple[str, dict[str, Any]]]:
    return [(name, entry) for name, provider in _installed().items() for entry in provider.data.get(section, ())]


@cache
def _installed() -> dict[str, ProviderInfo]:
    from importlib.metadata import entry_points

    # Every provider imports `airflow`, even for a DAG that itself imports only kubedag.
    airflow_compat.install()
    providers = {}
    for entry in entry_points(group="apache_airflow_provider"):
        if entry.dist:
            data = entry.load()()
            providers[data["package-name"]] = ProviderInfo(entry.dist.version, data)
    return providers
