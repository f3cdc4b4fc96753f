"""Modules under plugins/ declare a plugin beside the classes that DAGs import from them."""


class AirflowPlugin:
    """What a subclass lists is for Airflow's own processes, and is not registered."""

    name: str | None = None
