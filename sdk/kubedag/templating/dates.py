"""The ways to write a date that are both context values, as in `{{ ds }}`, and filters, as in `{{ day | ds }}`."""

from collections.abc import Callable
from datetime import date
from typing import Final

FORMATS: Final[dict[str, Callable[[date], str]]] = {
    "ds": lambda moment: moment.strftime("%Y-%m-%d"),
    "ds_nodash": lambda moment: moment.strftime("%Y%m%d"),
    "ts": lambda moment: moment.isoformat(),
    "ts_nodash": lambda moment: moment.strftime("%Y%m%dT%H%M%S"),
    "ts_nodash_with_tz": lambda moment: moment.isoformat().replace("-", "").replace(":", ""),
}
