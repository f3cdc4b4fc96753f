"""DAGs from a file or a project's folder, in Python or YAML."""

from pathlib import Path
from typing import Final

from kubedag_cli.errors import BadInput
from kubedag_cli.source.dag_file import SUFFIXES, DagFile
from kubedag_cli.source.options import Depth, Source

_PLAIN: Final = Source()


def read_all(path: Path, depth: Depth = "graph", source: Source = _PLAIN) -> list[DagFile]:
    """A file, or those of a folder that may hold DAGs."""
    for missing in (folder for folder in source.paths if not folder.is_dir()):
        raise BadInput(f"--path takes a folder, and there is none at {missing}")
    found = [DagFile(file) for file in _files(path)]
    if in_python := [file for file in found if file.path.suffix.lower() == ".py"]:
        from kubedag_cli.source.python_files import read_python

        read_python(in_python, path, depth, source)
    for file in (file for file in found if file.path.suffix.lower() != ".py"):
        from kubedag_cli.source.yaml_files import read_yaml

        read_yaml(file)
    for spec in (dag.manifest["spec"] for file in found for dag in file.dags if source.image):
        spec["defaults"] = {"image": source.image} | (spec.get("defaults") or {})
    return found


def read(path: Path) -> DagFile:
    if path.is_dir():
        raise BadInput(f"{path} is a folder, not a file")
    return read_all(path)[0]


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        from kubedag_cli.source.discovery import candidates

        return candidates(path)
    if not path.is_file():
        raise BadInput(f"there is no file {path}")
    if path.suffix.lower() not in SUFFIXES:
        raise BadInput(f"{path} is not a DAG file: those end in .py, .yaml or .yml")
    return [path]
