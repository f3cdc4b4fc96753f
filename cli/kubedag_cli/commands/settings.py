"""The verbs for Connections and Variables."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kubedag.setting_names import CONNECTION, VARIABLE
from kubedag_cli.commands.options import Json, finish, targeted
from kubedag_cli.errors import BadInput
from kubedag_cli.target import Target


class Format(StrEnum):
    JSON = "json"
    YAML = "yaml"
    ENV = "env"


Key = Annotated[str, typer.Argument(help="Its id or key. Case does not count.")]
Local = Annotated[bool, typer.Option("--local", help="Those of runs on this machine, and not the namespace's.")]


def _place(target: Target, local: bool) -> Target | None:
    if local and any(target):
        raise BadInput("--local does not go with --namespace, --context or --kubeconfig")
    return None if local else target


def _group(prefix: str, noun: str, form: str) -> typer.Typer:
    group = typer.Typer(name=f"{noun.lower()}s", help=f"Set, list, delete and import {noun}s.", no_args_is_help=True)

    @group.callback()
    def pass_flags_on(ctx: typer.Context) -> None:
        ctx.default_map = {ctx.invoked_subcommand or "": ctx.default_map or {}}

    @group.command("set", help=f"Set a {noun} to {form}.")
    @targeted
    def set_(
        target: Target,
        key: Key,
        value: Annotated[str | None, typer.Argument(help="Default: standard input, less a last line break.")] = None,
        local: Local = False,
        as_json: Json = False,
    ) -> None:
        from kubedag_cli.settings.verbs import given_value, store

        finish(store(_place(target, local), prefix, [(key, given_value(value))], as_json=as_json))

    @group.command("list", help=f"List the {noun}s and where each comes from, without secrets.")
    @targeted
    def list_(target: Target, local: Local = False, as_json: Json = False) -> None:
        from kubedag_cli.settings.verbs import list_settings

        finish(list_settings(_place(target, local), prefix, as_json=as_json))

    @group.command(help=f"Delete a {noun}.")
    @targeted
    def delete(target: Target, key: Key, local: Local = False, as_json: Json = False) -> None:
        from kubedag_cli.settings import verbs

        finish(verbs.delete(_place(target, local), prefix, key, as_json=as_json))

    @group.command("import", help=f"Set the {noun}s in a file that Airflow exported. Others stay as they are.")
    @targeted
    def import_(
        target: Target,
        file: Annotated[Path, typer.Argument(help="A .json, .yaml or .env file, or - for standard input.")],
        form: Annotated[Format | None, typer.Option("--format", help="Default: by the file's name.")] = None,
        local: Local = False,
        as_json: Json = False,
    ) -> None:
        from kubedag_cli.settings.exports import read_export
        from kubedag_cli.settings.verbs import store

        finish(store(_place(target, local), prefix, read_export(file, prefix, form), as_json=as_json))

    return group


connections = _group(CONNECTION, "Connection", "a URI or a JSON object")
variables = _group(VARIABLE, "Variable", "some text, in place of whatever a task wrote")


@variables.command()
@targeted
def get(target: Target, key: Key, local: Local = False, as_json: Json = False) -> None:
    """Print a Variable's value, secret or not."""
    from kubedag_cli.settings.verbs import get_variable

    finish(get_variable(_place(target, local), key, as_json=as_json))
