"""The Pool resource: slots that the tasks of a namespace share."""

from pydantic import Field

from kubedag_controller.resources.base import Model


class PoolSpec(Model):
    slots: int = Field(ge=0, description="How many slots its tasks may hold at once. 0 holds them all back.")
    description: str | None = Field(None, description="What it protects, for people.")


class PoolStatus(Model):
    used: int = Field(0, description="The slots that are held now.")
    waiting: int = Field(0, description="How many instances wait for slots.")
