"""What Airflow plugins list: macros, which templates reach as `macros.<plugin>.<name>`, and 1.10's operators."""

import os
import re
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace


def plugin_files(folder: Path, part: str = "macros") -> list[Path]:
    """Only those that list the part: the others may import Airflow's web server, and have nothing for a task."""
    lists = re.compile(rf"\bAirflowPlugin\b.*\b{part}\b".encode(), re.DOTALL)
    return [file for file in sorted(folder.rglob("*.py")) if file.is_file() and lists.search(file.read_bytes())]


def listed_by(plugin: str, part: str = "macros") -> SimpleNamespace | None:
    if not (setting := os.environ.get("AIRFLOW__CORE__PLUGINS_FOLDER")):
        return None
    folder = Path(setting)
    for file in plugin_files(folder, part):
        if part != "macros" and plugin.encode() not in file.read_bytes():  # Any mistyped import comes here.
            continue
        parts = file.relative_to(folder.parent).with_suffix("").parts
        for value in vars(import_module(".".join(parts).removesuffix(".__init__"))).values():
            if isinstance(value, type) and getattr(value, "name", None) == plugin and hasattr(value, part):
                return SimpleNamespace(**{each.__name__: each for each in getattr(value, part)})
    return None
