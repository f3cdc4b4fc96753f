"""Airflow's `conf`, read from `AIRFLOW__<SECTION>__<KEY>` in the environment. There is no airflow.cfg."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kubedag.exceptions import AirflowConfigException
from kubedag.module_loading import import_string

_FOLDERS = {("core", "dags_folder"): "dags", ("core", "plugins_folder"): "plugins"}
_DEFAULTS = {
    ("core", "default_timezone"): "utc",
    ("core", "unit_test_mode"): "false",
    ("logging", "logging_level"): "INFO",
    ("operators", "default_deferrable"): "false",
    ("operators", "default_owner"): "airflow",
    ("operators", "default_queue"): "default",
}
_TRUTH = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_REQUIRED: Any = object()


class Configuration:
    """Every getter gives `fallback` as it is for a setting that is absent, and raises if there is no fallback."""

    def get(self, section: str, key: str, fallback: Any = _REQUIRED, **_: Any) -> Any:
        return _setting(section, key, fallback, str, "text")

    get_mandatory_value = get

    def getboolean(self, section: str, key: str, fallback: Any = _REQUIRED, **_: Any) -> Any:
        return _setting(section, key, fallback, lambda text: _TRUTH[text.strip().lower()], "true or false")

    def getint(self, section: str, key: str, fallback: Any = _REQUIRED, **_: Any) -> Any:
        return _setting(section, key, fallback, int, "a whole number")

    def getfloat(self, section: str, key: str, fallback: Any = _REQUIRED, **_: Any) -> Any:
        return _setting(section, key, fallback, float, "a number")

    def getjson(self, section: str, key: str, fallback: Any = None, **_: Any) -> Any:
        return _setting(section, key, fallback, json.loads, "JSON")

    def getlist(self, section: str, key: str, delimiter: str = ",", fallback: Any = _REQUIRED, **_: Any) -> Any:
        return _setting(section, key, fallback, lambda text: [each.strip() for each in text.split(delimiter)], "a list")

    def getimport(self, section: str, key: str, fallback: Any = _REQUIRED, **_: Any) -> Any:
        path = self.get(section, key, fallback)
        return import_string(path) if path else None

    def has_option(self, section: str, option: str) -> bool:
        return self.get(section, option, None) is not None


def _setting(section: str, key: str, fallback: Any, convert: Callable[[str], Any], expected: str) -> Any:
    variable = f"AIRFLOW__{section}__{key}".replace(".", "_").upper()
    text = os.environ.get(variable, _default((section.lower(), key.lower())))
    if text is None:
        if fallback is _REQUIRED:
            raise AirflowConfigException(f"The setting [{section}] {key} has no value: set {variable}")
        return fallback
    try:
        return convert(text)
    except (KeyError, ValueError):
        raise AirflowConfigException(f"{variable} must be {expected}") from None


def _default(setting: tuple[str, str]) -> str | None:
    return str(Path(_home(), _FOLDERS[setting])) if setting in _FOLDERS else _DEFAULTS.get(setting)


def _home() -> str:
    return os.path.expanduser(os.environ.get("AIRFLOW_HOME", "~/airflow"))  # noqa: PTH111 (Path's needs a home.)


def __getattr__(name: str) -> str:
    """These follow the project that is being loaded, so they cannot be constants."""
    if name == "AIRFLOW_HOME":
        return _home()
    if name in ("DAGS_FOLDER", "PLUGINS_FOLDER"):
        return str(conf.get("core", name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


conf = Configuration()
