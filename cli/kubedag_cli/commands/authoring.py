"""The verbs that start from the user's files."""

from typing import Annotated

import typer

from kubedag_cli.commands.options import Conf, Dag, Json, LogicalDate, PathArgument, finish, sourced, targeted
from kubedag_cli.source.options import Source
from kubedag_cli.target import Target

app = typer.Typer()


@app.command()
@targeted
@sourced
def run(
    target: Target,
    source: Source,
    path: PathArgument,
    dag: Dag = None,
    task: Annotated[
        str | None, typer.Option(metavar="ID", help="Run only this task, on the inputs of an earlier local run.")
    ] = None,
    from_run: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --task: which run. Default: the latest that reached it.")
    ] = None,
    conf: Conf = None,
    logical_date: LogicalDate = None,
    env: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A variable for loading the file and for every task."),
    ] = None,
    cluster: Annotated[bool, typer.Option("--cluster", help="Run on the cluster of the kube context.")] = False,
    retry: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="With --cluster: go on with this failed run, with the file as it is now."),
    ] = None,
    reuse_pods: Annotated[bool, typer.Option("--reuse-pods", help="Let each Pod or process serve many tasks.")] = False,
    logs: Annotated[bool, typer.Option("--logs", help="Print every task's log at the end.")] = False,
    as_json: Json = False,
) -> None:
    """Run one DAG to its end. Exits 0 for success, 1 for a failed run and 2 for bad input."""
    from kubedag_cli.verbs.run import Options, run

    options = Options(
        path=path,
        source=source,
        dag=dag,
        task=task,
        from_run=from_run,
        conf=conf,
        logical_date=logical_date,
        env=env or [],
        cluster=cluster,
        retry=retry,
        reuse_pods=reuse_pods,
        target=target,
        logs=logs,
        as_json=as_json,
    )
    raise typer.Exit(0 if run(options) else 1)


@app.command()
@targeted
@sourced
def check(target: Target, source: Source, path: PathArgument, as_json: Json = False) -> None:
    """Say for each file that it loads, or what it needs. Exits 1 if there are problems."""
    from kubedag_cli.verbs.check import check

    raise typer.Exit(
        0 if check(path, source._replace(settings_of=target if any(target) else None), as_json=as_json) else 1
    )


@app.command("compile")
@targeted
@sourced
def compile_(
    target: Target,
    source: Source,
    path: PathArgument,
    dag: Dag = None,
    upload: Annotated[bool, typer.Option("--upload", help="Send code bundles to the cluster.")] = False,
) -> None:
    """Print DAG and Pool resources, ready for kubectl apply. Exits 1 if some files are left out."""
    from kubedag_cli.verbs.compile import compile_manifests

    source = source._replace(settings_of=target if upload or any(target) else None)
    raise typer.Exit(0 if compile_manifests(path, source, dag, target if upload else None) else 1)


@app.command("next")
def next_(
    path: PathArgument,
    dag: Dag = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="ISO", help="Begin here, by default in the DAG's zone. Default: now."),
    ] = None,
    count: Annotated[int, typer.Option(metavar="N", help="How many ticks.")] = 5,
    as_json: Json = False,
) -> None:
    """Preview the ticks of a DAG's schedule."""
    from kubedag_cli.verbs.next import preview

    preview(path, dag, start, count, as_json=as_json)


@app.command()
@targeted
@sourced
def deploy(
    target: Target,
    source: Source,
    path: PathArgument,
    prune: Annotated[bool, typer.Option("--prune", help="Delete the project's DAGs that are no longer here.")] = False,
    project: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Whose DAGs these are. Default: the Git remote and the path within it."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    as_json: Json = False,
) -> None:
    """Create or update DAGs and Pools on the cluster. A paused DAG stays paused."""
    from kubedag_cli.source.gathering import gather
    from kubedag_cli.verbs.deploy import deploy

    found = gather(path, source._replace(settings_of=target))
    finish(deploy(target, found, project=project, prune=prune, dry_run=dry_run, as_json=as_json))
