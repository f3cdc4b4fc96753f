"""Hooks report what they read and write to a collector. Nothing listens: lineage has only inlets and outlets."""

from typing import Any


class NoOpCollector:
    has_collected = False
    # The compat provider patches any collector that lacks these two.
    collected_assets = None
    _extra = None

    def _ignore(self, *args: Any, **kwargs: Any) -> None:
        pass

    create_asset = add_input_asset = add_output_asset = add_extra = _ignore


def get_hook_lineage_collector() -> NoOpCollector:
    return NoOpCollector()
