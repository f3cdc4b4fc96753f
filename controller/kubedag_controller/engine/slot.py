"""What the dispatcher knows of a worker."""

from collections.abc import Hashable
from dataclasses import dataclass

from kubedag_controller.engine.instance import Instance


@dataclass(eq=False)
class Slot:
    """The place of one worker. It holds an instance from the moment it is launched for it."""

    run: Hashable
    namespace: str
    shape: str
    reusable: bool
    since: float
    instance: Instance | None = None
    warm: bool = False
    """Its worker has started and asked for work."""
    began: float | None = None
    """When its worker got the instance."""
    served: int = 0
