"""What the board is made from. A controller has it in memory, and local runs give it from their journals."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final, Protocol, Self

from kubedag.wire import AssetEvent
from kubedag_controller.catalog.history import Entry
from kubedag_controller.engine.graph import Graph
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.runs.summary import brief
from kubedag_controller.schedule import asset_names, describe

_MAX_TAGS: Final = 20


@dataclass
class Card:
    """The little that the board needs of a DAG."""

    id: str
    deployed: bool = False
    description: str = ""
    tags: list[str] = field(default_factory=list)
    schedule: str = ""
    paused: bool = False
    next_run: str | None = None
    problem: str = ""
    tasks: dict[str, str | None] = field(default_factory=dict)
    """The group of each, upstream tasks first."""
    groups: dict[str, str | None] = field(default_factory=dict)
    consumes: set[str] = field(default_factory=set)
    produces: list[tuple[str, str]] = field(default_factory=list)
    """Pairs of an asset and a task."""
    asset_names: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, dag_id: str, spec: DagSpec) -> Self:
        return cls(
            dag_id,
            description=brief(spec.description or ""),
            tags=[brief(tag, 100) for tag in dict.fromkeys(spec.tags[:_MAX_TAGS])],
            schedule=describe(spec),
            tasks={node.id: node.spec.group for node in Graph(spec).ordered},
            groups={group.id: group.group for group in spec.groups},
            consumes=asset_names(spec),
            produces=[(asset, task.id) for task in spec.tasks for asset in task.outlets],
            asset_names=spec.asset_names,
        )


class Shelf(Protocol):
    async def cards(self) -> Mapping[str, Card]:
        """By the DAG's name."""

    async def runs(self, dag: str, offset: int, limit: int) -> tuple[list[Entry], int]:
        """A page of them, newest first, and how many there are."""

    def events(self, asset: str, limit: int) -> list[AssetEvent]:
        """Newest first."""

    def run_named(self, dag_id: str, run_id: str) -> str | None:
        """The name of a run that is still kept."""
