"""The command's verbs and flags. Each verb imports what it needs when it runs, which keeps --help quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kubedag.version import __version__
from kubedag_cli.errors import BadInput, Trouble

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

PathArgument = Annotated[Path, typer.Argument(help="A Python or YAML file, or a folder of them.", show_default=False)]
DagOption = Annotated[str | None, typer.Option("--dag", metavar="ID", help="Which DAG, if there are several.")]
JsonOption = Annotated[
    bool, typer.Option("--json", help="Print a report as JSON, and nothing else, on standard output.")
]


def _version(wanted: bool) -> None:
    if wanted:
        print(f"kubedag {__version__}")
        raise typer.Exit


@app.callback()
def kubedag(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_version)] = False,
) -> None:
    """Run Airflow-style DAGs here or on Kubernetes."""


@app.command()
def run(
    file: Annotated[Path, typer.Argument(help="A Python or YAML file.", show_default=False)],
    dag: DagOption = None,
    task: Annotated[
        str | None, typer.Option(metavar="ID", help="Run only this task, on the inputs of an earlier local run.")
    ] = None,
    from_run: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --task: which run. Default: the latest that reached it.")
    ] = None,
    conf: Annotated[str | None, typer.Option(metavar="JSON", help="Values for the DAG's params.")] = None,
    logical_date: Annotated[
        str | None, typer.Option(metavar="ISO", help="The date that the run is about; UTC unless it has an offset.")
    ] = None,
    env: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="A variable for every task. With --cluster, it stands in the Pod spec."
        ),
    ] = None,
    cluster: Annotated[bool, typer.Option("--cluster", help="Run on the cluster of the kube context.")] = False,
    reuse_pods: Annotated[bool, typer.Option("--reuse-pods", help="Let each Pod or process serve many tasks.")] = False,
    namespace: Annotated[str | None, typer.Option("--namespace", "-n", help="With --cluster: where to run.")] = None,
    context: Annotated[str | None, typer.Option(help="With --cluster: another kube context.")] = None,
    logs: Annotated[bool, typer.Option("--logs", help="Print every task's log at the end.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Run one DAG to its end. Exits 0 for success, 1 for a failed run and 2 for bad input."""
    from kubedag_cli.run import Options, run

    options = Options(
        file, dag, task, from_run, conf, logical_date, env or [], cluster, reuse_pods, namespace, context, logs, as_json
    )
    raise typer.Exit(0 if run(options) else 1)


@app.command("compile")
def compile_(path: PathArgument, dag: DagOption = None) -> None:
    """Print DAG resources, ready for kubectl apply."""
    from kubedag_cli.compile import compile_manifests

    compile_manifests(path, dag)


@app.command()
def check(path: PathArgument, as_json: JsonOption = False) -> None:
    """Load DAGs and report their problems. Exits 1 if there are any."""
    from kubedag_cli.compile import check

    raise typer.Exit(0 if check(path, as_json=as_json) else 1)


def main() -> None:
    try:
        app()
    except (BadInput, Trouble) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
