"""Modules under plugins/ declare a plugin beside the classes that DAGs import from them."""


class AirflowPlugin:
    """What a subclass lists is looked up by its name when it is used. Views and listeners never are."""

    name: str | None = None
