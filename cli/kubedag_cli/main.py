"""The `kubedag` command: gathers the verbs, and turns errors into exit statuses."""

import sys
from io import TextIOWrapper
from typing import Annotated, cast

import typer

from kubedag.version import __version__
from kubedag_cli.commands import authoring, changing, reading, settings
from kubedag_cli.commands.options import Context, Kubeconfig, Namespace
from kubedag_cli.errors import BadInput, Trouble

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 120},
)
for _verbs in (authoring, reading, changing):
    app.registered_commands += _verbs.app.registered_commands
app.add_typer(settings.connections)
app.add_typer(settings.variables)

_CLUSTER_EXTRA = ("kubernetes", "kopf", "boto3")


def _version(wanted: bool) -> None:
    if wanted:
        print(f"kubedag {__version__}")
        raise typer.Exit


@app.callback()
def kubedag(
    ctx: typer.Context,
    namespace: Namespace = None,
    context: Context = None,
    kubeconfig: Kubeconfig = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_version)] = False,
) -> None:
    """Run Airflow-style DAGs here or on Kubernetes."""
    # As with kubectl, these may stand before the verb.
    given = {"namespace": namespace, "context": context, "kubeconfig": kubeconfig}
    ctx.default_map = {ctx.invoked_subcommand or "": {name: value for name, value in given.items() if value}}


def main() -> None:
    # A terminal that lacks a character is no reason to lose a result.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        app()
    except (BadInput, Trouble) as error:
        _fail(error)
    except ModuleNotFoundError as error:
        if (missing := (error.name or "").partition(".")[0]) not in _CLUSTER_EXTRA:
            raise
        _fail(BadInput(f"reaching a cluster needs kubedag's `cluster` extra, and {missing} is not installed"))
    except OSError as error:
        if not error.strerror:
            raise
        _fail(Trouble(f"{error.filename}: {error.strerror}" if error.filename else error.strerror))
    except Exception as error:
        from kubedag_controller.store.journal import Damaged

        if not isinstance(error, Damaged):
            raise
        _fail(Trouble(str(error)))


def _fail(error: BadInput | Trouble) -> None:
    from kubedag_cli.terminal import clean

    print(f"error: {clean(str(error))}", file=sys.stderr)
    sys.exit(error.exit_code)
