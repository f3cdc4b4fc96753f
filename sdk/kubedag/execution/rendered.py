"""An attempt's template fields as they were rendered, for people to look at."""

from contextlib import suppress
from typing import Final

from kubedag.definitions.operator import BaseOperator
from kubedag.sketches import sketch
from kubedag.wire import ARGUMENT_FIELDS

_FIELD_ROOM: Final = 32_000
_ALL_ROOM: Final = 64_000
# Arguments are mostly other tasks' values, which can be seen there. So little of them always fits into the result.
_ARGUMENT_ROOM: Final = 600


def rendered_fields(operator: BaseOperator) -> dict[str, str]:
    """Those that are not empty."""
    fields, room = {}, _ALL_ROOM
    for name in operator.template_fields:
        # A value that cannot be drawn must not fail the task.
        with suppress(Exception):
            value = getattr(operator, name)
            if value is None or (isinstance(value, str | list | tuple | dict) and not value):
                continue
            most = _ARGUMENT_ROOM if name in ARGUMENT_FIELDS else _FIELD_ROOM
            fields[name] = sketch(value, max(min(most, room), 20), name)
            room -= len(fields[name])
    return fields
