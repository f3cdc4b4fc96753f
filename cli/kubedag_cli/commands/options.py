"""Arguments and flags that several verbs share."""

import functools
import inspect
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any

import typer

from kubedag_cli.commands import completion
from kubedag_cli.errors import BadInput
from kubedag_cli.source.options import Source
from kubedag_cli.target import Target

PathArgument = Annotated[Path, typer.Argument(help="A Python or YAML file, or a project's folder.")]
DagArgument = Annotated[str, typer.Argument(help="A DAG's id or resource name.", autocompletion=completion.dags)]
RunArgument = Annotated[
    str, typer.Argument(help="A run, or a DAG for its latest run.", autocompletion=completion.dags_and_runs)
]
TaskArgument = Annotated[str, typer.Argument(help="A task's id.", autocompletion=completion.tasks)]

Dag = Annotated[str | None, typer.Option("--dag", metavar="ID", help="Which DAG, if there are several.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]
Conf = Annotated[str | None, typer.Option(metavar="JSON", help="Values for the DAG's params.")]
LogicalDate = Annotated[
    str | None, typer.Option(metavar="ISO", help="The date that the run is about; UTC unless it has an offset.")
]
Index = Annotated[
    str | None, typer.Option("--index", metavar="I", help="Which instance of a mapped task: 2, or 0,2 if nested.")
]
Local = Annotated[bool, typer.Option("--local", help="Look among the runs made on this machine.")]
Everywhere = Annotated[bool, typer.Option("--all-namespaces", "-A", help="List those of every namespace.")]

ImportPaths = Annotated[
    list[Path] | None, typer.Option("--path", metavar="FOLDER", help="One more folder that the DAGs import from.")
]
Image = Annotated[str | None, typer.Option("--image", metavar="IMAGE", help="For the tasks that name no image.")]
CodeInImage = Annotated[
    str | None, typer.Option(metavar="FOLDER", help="Ship no code: the image holds PATH's folder at this place.")
]
ParseInImage = Annotated[
    bool, typer.Option("--parse-in-image", help="Load the files on the cluster, in the tasks' image.")
]

Namespace = Annotated[
    str | None, typer.Option("--namespace", "-n", metavar="NAME", help="Default: that of the kube context.")
]
Context = Annotated[str | None, typer.Option(metavar="NAME", help="A kube context other than the current one.")]
Kubeconfig = Annotated[str | None, typer.Option(metavar="FILE", help="Default: $KUBECONFIG, or ~/.kube/config.")]

_TARGET_FLAGS = {"namespace": Namespace, "context": Context, "kubeconfig": Kubeconfig}
_SOURCE_FLAGS = {
    "import_paths": ImportPaths,
    "image": Image,
    "code_in_image": CodeInImage,
    "parse_in_image": ParseInImage,
}


def targeted(verb: Callable[..., None]) -> Callable[..., None]:
    """Gives a verb kubectl's flags, which it receives as its parameter `target`."""

    @functools.wraps(verb)
    def command(**arguments: Any) -> None:
        target = Target(*(arguments.pop(name) for name in _TARGET_FLAGS))
        verb(target=target, **arguments)

    return _with_flags(command, verb, "target", _TARGET_FLAGS)


def sourced(verb: Callable[..., None]) -> Callable[..., None]:
    """Gives a targeted verb the flags about a project, which it receives as its parameter `source`."""

    @functools.wraps(verb)
    def command(
        import_paths: list[Path] | None,
        image: str | None,
        code_in_image: str | None,
        parse_in_image: bool,
        **arguments: Any,
    ) -> None:
        parse_on = arguments["target"] if parse_in_image else None
        verb(source=Source(tuple(import_paths or ()), image, code_in_image, parse_on), **arguments)

    return _with_flags(command, verb, "source", _SOURCE_FLAGS)


def _with_flags(
    command: Callable[..., None], verb: Callable[..., None], instead_of: str, flags: dict[str, Any]
) -> Callable[..., None]:
    parameters = [each for each in inspect.signature(verb).parameters.values() if each.name != instead_of]
    for name, flag in flags.items():
        default = False if flag.__origin__ is bool else None
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=flag))
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def finish(work: Coroutine[Any, Any, bool | None]) -> None:
    """Carries out a verb, and exits with 1 if it gives False."""
    import asyncio

    if asyncio.run(work) is False:
        raise typer.Exit(1)


def index_path(text: str | None) -> list[int]:
    if text is None:
        return []
    parts = [part.strip() for part in text.replace("][", ",").strip("[]").split(",")]
    if not all(part.isdecimal() for part in parts):
        raise BadInput(f"--index takes a number from 0, or one per level of mapping as in 0,2, not {text!r}")
    return [int(part) for part in parts]
