"""The board's questions by name, each with the model of its query. An answer is None if there is no such thing."""

from collections.abc import Awaitable, Callable
from typing import Any, Final

from pydantic import BaseModel

from kubedag_controller.board import assets, dags, grid
from kubedag_controller.board.shelf import Shelf

CALLS: Final[dict[str, tuple[type[BaseModel], Callable[[Shelf, Any], Awaitable[dict[str, Any] | None]]]]] = {
    "dags": (dags.DagsQuery, dags.list_dags),
    "dag": (dags.DagQuery, dags.show_dag),
    "grid": (grid.GridQuery, grid.grid),
    "assets": (assets.AssetsQuery, assets.list_assets),
    "asset": (assets.AssetQuery, assets.show_asset),
}


async def answer(shelf: Shelf, call: str, query: dict[str, str]) -> dict[str, Any] | None:
    """Raises ValidationError."""
    model, function = CALLS[call]
    return await function(shelf, model.model_validate(query))
