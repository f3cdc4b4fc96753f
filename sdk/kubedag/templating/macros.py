"""What templates reach as `macros`."""

import json
import time
import uuid
from datetime import datetime, timedelta
from importlib import import_module
from random import random
from typing import Any

__all__ = ["datetime", "datetime_diff_for_humans", "ds_add", "ds_format", "ds_format_locale"]
__all__ += ["json", "random", "time", "timedelta", "uuid"]


def ds_add(ds: str, days: int) -> str:
    """`ds_add("2026-01-02", -3)` is `"2025-12-30"`."""
    return (datetime.strptime(str(ds), "%Y-%m-%d") + timedelta(days=days)).strftime("%Y-%m-%d")


def ds_format(ds: str, input_format: str, output_format: str) -> str:
    return datetime.strptime(str(ds), input_format).strftime(output_format)


def ds_format_locale(ds: str, input_format: str, output_format: str, locale: str | None = None) -> str:
    """`output_format` is a pattern of Babel's, such as "d MMMM yyyy". The image must have the babel package."""
    moment = datetime.strptime(str(ds), input_format)
    return str(import_module("babel.dates").format_datetime(moment, output_format, locale=locale or "en_US"))


def datetime_diff_for_humans(dt: datetime, since: datetime | None = None) -> str:
    """Such as "3 days ago", or "3 days before" when `since` is given."""
    import pendulum

    return pendulum.instance(dt).diff_for_humans(pendulum.instance(since) if since else None)


def __getattr__(name: str) -> Any:
    if name in ("dateutil", "yaml"):
        return import_module(name)
    from kubedag.templating.plugins import listed_by

    if not name.startswith("_") and (plugin := listed_by(name)):
        return plugin
    raise AttributeError(f"There is no macro {name!r}")
