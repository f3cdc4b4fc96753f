"""The verbs that start, stop and repair runs."""

from enum import StrEnum
from typing import Annotated

import typer

from kubedag_cli.commands import completion
from kubedag_cli.commands.options import (
    Conf,
    DagArgument,
    Index,
    Json,
    LogicalDate,
    RunArgument,
    finish,
    index_path,
    targeted,
)
from kubedag_cli.target import Target

app = typer.Typer()

Wait = Annotated[bool, typer.Option("--wait", help="Follow the run to its end, and exit 1 if it fails.")]
Latest = Annotated[bool, typer.Option("--latest", help="Use the DAG as it is deployed now. The run must have ended.")]


class Marked(StrEnum):
    SUCCESS = "success"
    FAILED = "failed"


class Rerun(StrEnum):
    NONE = "none"
    FAILED = "failed"
    ALL = "all"


@app.command()
@targeted
def trigger(
    target: Target,
    dag: DagArgument,
    conf: Conf = None,
    logical_date: LogicalDate = None,
    run_id: Annotated[
        str | None, typer.Option(metavar="ID", help="The id that tasks see. A second run with it is refused.")
    ] = None,
    wait: Wait = False,
    as_json: Json = False,
) -> None:
    """Start a run of a deployed DAG, and print its name."""
    from kubedag_cli.verbs.operating import trigger

    finish(trigger(target, dag, conf=conf, logical_date=logical_date, run_id=run_id, wait=wait, as_json=as_json))


@app.command()
@targeted
def pause(target: Target, dag: DagArgument) -> None:
    """Stop a DAG's schedule. Runs that have begun go on."""
    from kubedag_cli.verbs.operating import set_paused

    finish(set_paused(target, dag, paused=True))


@app.command()
@targeted
def resume(target: Target, dag: DagArgument) -> None:
    """Follow a paused DAG's schedule again."""
    from kubedag_cli.verbs.operating import set_paused

    finish(set_paused(target, dag, paused=False))


@app.command()
@targeted
def cancel(target: Target, run: RunArgument, as_json: Json = False) -> None:
    """Stop a run. Its teardowns still run, until a second cancel."""
    from kubedag_cli.verbs.operating import change_run

    finish(change_run(target, run, "cancel", {}, as_json=as_json))


@app.command()
@targeted
def retry(target: Target, run: RunArgument, latest: Latest = False, wait: Wait = False, as_json: Json = False) -> None:
    """Run again what failed or was stopped. What follows it runs too."""
    from kubedag_cli.verbs.operating import change_run

    finish(change_run(target, run, "retry", {"latest": latest}, wait=wait, as_json=as_json))


@app.command()
@targeted
def clear(
    target: Target,
    run: RunArgument,
    task: Annotated[
        str | None, typer.Argument(help="A task or a group. Default: the whole run.", autocompletion=completion.tasks)
    ] = None,
    index: Index = None,
    latest: Latest = False,
    wait: Wait = False,
    as_json: Json = False,
) -> None:
    """Run a task again, with what follows it. Other results are kept."""
    from kubedag_cli.verbs.operating import change_run

    fields = {"task": task, "index": index_path(index), "latest": latest}
    finish(change_run(target, run, "clear", fields, wait=wait, as_json=as_json))


@app.command()
@targeted
def mark(
    target: Target,
    run: RunArgument,
    task: Annotated[str, typer.Argument(help="A task or a group.", autocompletion=completion.tasks)],
    state: Annotated[Marked, typer.Argument(help="The state to give it.")],
    index: Index = None,
    as_json: Json = False,
) -> None:
    """Give a task a state without running it."""
    from kubedag_cli.verbs.operating import change_run

    fields = {"task": task, "index": index_path(index), "state": state.value}
    finish(change_run(target, run, "mark", fields, as_json=as_json))


@app.command()
@targeted
def backfill(
    target: Target,
    dag: DagArgument,
    first: Annotated[
        str, typer.Option("--from", metavar="ISO", help="The earliest logical date, by default in the DAG's zone.")
    ],
    last: Annotated[str, typer.Option("--to", metavar="ISO", help="The latest logical date.")],
    max_active_runs: Annotated[int, typer.Option(min=1, metavar="N", help="The most of its runs at once.")] = 4,
    rerun: Annotated[Rerun, typer.Option(help="Which dates that already have a run to run again.")] = Rerun.NONE,
    conf: Conf = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the dates.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for its runs, and exit 1 if any fails.")] = False,
    as_json: Json = False,
) -> None:
    """Run a DAG for each tick of its schedule in a range of dates."""
    from kubedag_cli.verbs.operating import backfill

    fields = {"from": first, "to": last, "maxActiveRuns": max_active_runs, "rerun": rerun.value, "dryRun": dry_run}
    finish(backfill(target, dag, fields | {"conf": {} if conf is None else conf}, wait=wait, as_json=as_json))


@app.command()
@targeted
def emit(
    target: Target,
    asset: Annotated[str, typer.Argument(help="The asset's URI or name.")],
    extra: Annotated[str, typer.Option(metavar="JSON", help="An object for the runs that this starts.")] = "{}",
    as_json: Json = False,
) -> None:
    """Say that an asset has been updated. DAGs that are scheduled on it may then run."""
    from kubedag_cli.verbs.operating import emit

    finish(emit(target, asset, extra, as_json=as_json))


@app.command()
@targeted
def restore(target: Target, as_json: Json = False) -> None:
    """Bring back the runs of a lost cluster from the bucket. Unfinished ones carry on."""
    from kubedag_cli.verbs.operating import restore

    finish(restore(target, as_json=as_json))
