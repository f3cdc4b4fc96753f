"""The macros of Airflow plugins, which templates reach as `macros.<plugin>.<name>`."""

import os
import re
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

_WITH_MACROS = re.compile(rb"\bAirflowPlugin\b.*\bmacros\b", re.DOTALL)


def plugin_files(folder: Path) -> list[Path]:
    """Only those with macros: the others may import Airflow's web server, and have nothing for a task."""
    return [file for file in sorted(folder.rglob("*.py")) if file.is_file() and _WITH_MACROS.search(file.read_bytes())]


def macros_of(plugin: str) -> SimpleNamespace | None:
    if not (setting := os.environ.get("AIRFLOW__CORE__PLUGINS_FOLDER")):
        return None
    folder = Path(setting)
    for file in plugin_files(folder):
        parts = file.relative_to(folder.parent).with_suffix("").parts
        for value in vars(import_module(".".join(parts).removesuffix(".__init__"))).values():
            if isinstance(value, type) and getattr(value, "name", None) == plugin and hasattr(value, "macros"):
                return SimpleNamespace(**{macro.__name__: macro for macro in value.macros})
    return None
