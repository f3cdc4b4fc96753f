"""What the user says about a project, besides where it is."""

from pathlib import Path
from typing import Literal, NamedTuple

from kubedag_cli.target import Target

Depth = Literal["graph", "files", "migration"]
"""How much to find out: the DAGs, also the files that they need, or also what stands in their way."""


class Source(NamedTuple):
    paths: tuple[Path, ...] = ()
    """More folders to import from."""
    image: str | None = None
    """For the tasks that name none."""
    code_in_image: str | None = None
    """Where that image holds the folder that the user named."""
    parse_on: Target | None = None
    """The cluster on which to load the files, in that image."""
    settings_of: Target | None = None
    """The cluster whose Connections and Variables the files see. Default: those of this machine."""
    env_names: tuple[str, ...] = ()
    """The variables that --env has set, which go over those."""
