"""When a DAG runs, worked out from its spec alone: no I/O, and no clock but the one that is passed in."""

from kubedag_controller.schedule.assets import asset_names, assets_ready
from kubedag_controller.schedule.reading import check, describe, timetable_of
from kubedag_controller.schedule.timetable import Tick, Timetable
from kubedag_controller.schedule.zones import in_zone, zone_of

__all__ = [
    "Tick",
    "Timetable",
    "asset_names",
    "assets_ready",
    "check",
    "describe",
    "in_zone",
    "timetable_of",
    "zone_of",
]
