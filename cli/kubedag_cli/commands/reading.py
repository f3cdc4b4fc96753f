"""The verbs that change nothing."""

from enum import StrEnum
from typing import Annotated

import typer

from kubedag_cli.commands import completion
from kubedag_cli.commands.options import (
    Dag,
    Everywhere,
    Index,
    Json,
    Local,
    RunArgument,
    TaskArgument,
    finish,
    index_path,
    targeted,
)
from kubedag_cli.target import Target

app = typer.Typer()


class Format(StrEnum):
    TERMINAL = "terminal"
    MERMAID = "mermaid"
    DOT = "dot"


@app.command()
@targeted
def dags(target: Target, everywhere: Everywhere = False, as_json: Json = False) -> None:
    """List deployed DAGs, with their schedules and last results."""
    from kubedag_cli.verbs.lists import list_dags

    finish(list_dags(target, everywhere=everywhere, as_json=as_json))


@app.command()
@targeted
def runs(
    target: Target,
    dag: Annotated[str | None, typer.Argument(help="Only this DAG's.", autocompletion=completion.dags)] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="At most this many. Default: 50, or all with --json.")
    ] = None,
    local: Local = False,
    everywhere: Everywhere = False,
    as_json: Json = False,
) -> None:
    """List runs, newest first."""
    from kubedag_cli.verbs.lists import list_runs

    finish(list_runs(target, dag, limit=limit, local=local, everywhere=everywhere, as_json=as_json))


@app.command()
@targeted
def pools(target: Target, everywhere: Everywhere = False, as_json: Json = False) -> None:
    """List pools, with the slots in use and the instances that wait."""
    from kubedag_cli.verbs.lists import list_pools

    finish(list_pools(target, everywhere=everywhere, as_json=as_json))


@app.command()
@targeted
def status(
    target: Target,
    run: RunArgument,
    everything: Annotated[bool, typer.Option("--all", help="Show every instance of wide maps.")] = False,
    local: Local = False,
    as_json: Json = False,
) -> None:
    """Show a run's tasks, and why each waits or failed."""
    from kubedag_cli.verbs.status import show_status

    finish(show_status(target, run, everything=everything, local=local, as_json=as_json))


@app.command()
@targeted
def logs(
    target: Target,
    run: RunArgument,
    task: TaskArgument,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the instance has ended.")] = False,
    try_number: Annotated[
        int | None, typer.Option("--try", min=1, metavar="N", help="Which try. Default: the last.")
    ] = None,
    index: Index = None,
    local: Local = False,
) -> None:
    """Print a task's log, also after its Pod is gone."""
    from kubedag_cli.verbs.logs import show_log

    finish(show_log(target, run, task, index_path(index), try_number=try_number, follow=follow, local=local))


@app.command()
@targeted
def xcom(
    target: Target,
    run: RunArgument,
    task: TaskArgument,
    key: Annotated[str, typer.Option("--key", metavar="KEY", help="Which of its values.")] = "return_value",
    index: Index = None,
    local: Local = False,
    as_json: Json = False,
) -> None:
    """Print a task's value. That of a mapped task is the list of its instances' values."""
    from kubedag_cli.verbs.values import show_value

    finish(show_value(target, run, task, index_path(index), key=key, local=local, as_json=as_json))


@app.command()
@targeted
def graph(
    target: Target,
    what: Annotated[
        str, typer.Argument(help="A file, a deployed DAG or a run.", autocompletion=completion.dags_and_runs)
    ],
    form: Annotated[Format, typer.Option("--format", "-o", help="How to draw it.")] = Format.TERMINAL,
    dag: Dag = None,
    run: Annotated[bool, typer.Option("--run", help="For a DAG: draw its latest run, with states.")] = False,
    local: Local = False,
    as_json: Json = False,
) -> None:
    """Draw the graph of a file, a deployed DAG or a run."""
    from kubedag_cli.verbs.graph import show_graph

    show_graph(target, what, "json" if as_json else form.value, dag_id=dag, run=run, local=local)


@app.command()
@targeted
def ui(
    target: Target,
    local: Local = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="Default: 8642, or a free one if that is in use.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """Open the web UI, with your own rights."""
    from kubedag_cli.ui.command import serve

    finish(serve(target, local=local, port=port, browser=not no_browser))
