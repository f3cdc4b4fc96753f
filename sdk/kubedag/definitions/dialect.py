"""Which Airflow a DAG's file was written for. Some forms are valid in both 2 and 3, and mean different things."""

import functools
import os
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType
from typing import Final

VERSION_VARIABLE: Final = "KUBEDAG_AIRFLOW_VERSION"


class Dialect:
    def __init__(self, caller: FrameType, *, has_schedule_interval: bool) -> None:
        imported = _top_level_names(caller)
        self.imports_sdk = _has(imported, "airflow.sdk")
        self.is_for_airflow = _has(imported, "airflow") and not _has(imported, "kubedag")
        fits_both = self.is_for_airflow and not self.imports_sdk and not has_schedule_interval
        self.declared = _declared_version() if fits_both else None
        """What the environment says of a file that does not tell."""
        self.is_in_doubt = fits_both and self.declared is None
        """Nothing tells, so it is read as Airflow 3 would read it."""
        self.is_airflow_2 = has_schedule_interval or self.declared == "2"

    @property
    def lists_airflow_2_keys(self) -> bool:
        """Airflow 3 dropped `execution_date` and its kin. Only a file that imports its SDK is sure not to want them."""
        return self.is_airflow_2 or not self.imports_sdk


def calling_frame() -> FrameType:
    """The innermost that is not kubedag's."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("kubedag."):
        frame = frame.f_back
    return frame


def _declared_version() -> str | None:
    version = os.environ.get(VERSION_VARIABLE) or None
    if version not in (None, "2", "3"):
        raise ValueError(f"{VERSION_VARIABLE} must be 2 or 3, not {version!r}")
    return version


def _top_level_names(caller: FrameType) -> tuple[str, ...]:
    """Those of the DAG's file, which include what it imports. If it leaves all that to a factory, the factory's."""
    frame = caller
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    names, module = frame.f_code.co_names, caller.f_globals.get("__name__", "")
    if _has(names, "airflow") or _has(names, "kubedag") or module.startswith("kubedag_"):
        return names
    return _names_around(caller.f_code, module)


@functools.lru_cache(maxsize=16)
def _names_around(function: CodeType, module: str) -> tuple[str, ...]:
    """A module that has been imported no longer holds its top-level code."""
    try:
        code = SourceFileLoader(module, function.co_filename).get_code(module)
    except OSError:  # It was made by `exec`.
        return ()
    return code.co_names if code else ()


def _has(names: tuple[str, ...], package: str) -> bool:
    return any(f"{name}.".startswith(f"{package}.") for name in names)
