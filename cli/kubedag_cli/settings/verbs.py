"""What `kubedag connections` and `kubedag variables` do. A target of None is this machine."""

import getpass
import sys
from typing import Any, Final
from urllib.parse import urlsplit

from kubedag.connections import Connection
from kubedag.masking import redact
from kubedag.setting_names import CONNECTION, VARIABLE, key_of, misfit, name_of
from kubedag_cli.errors import BadInput
from kubedag_cli.settings.places import opened
from kubedag_cli.target import Target
from kubedag_cli.terminal import clean, note, print_json, print_table

_NOUNS: Final = {CONNECTION: "Connection", VARIABLE: "Variable"}


def given_value(argument: str | None) -> str:
    """From standard input if there is no argument, which keeps a secret out of the shell's history."""
    if argument not in (None, "-"):
        return argument
    if sys.stdin.isatty():
        return getpass.getpass("Value: ")
    if not (data := sys.stdin.buffer.read()):
        raise BadInput("there is no value, either as an argument or on standard input")
    text = data.decode("utf-8-sig", errors="surrogateescape")
    return text.removesuffix("\r\n" if text.endswith("\r\n") else "\n")


async def store(target: Target | None, prefix: str, pairs: list[tuple[str, str]], *, as_json: bool) -> None:
    """All of them, or none if one is wrong."""
    noun = _NOUNS[prefix]
    keys: dict[str, str] = {}
    for key, text in pairs:
        if problem := misfit(prefix, key, text) or (prefix == CONNECTION and _malformed(text)):
            raise BadInput(f"the {noun} {key[:80]!r} cannot be set: {problem}")
        if (name := name_of(prefix, key)) in keys:
            raise BadInput(f"{keys[name]!r} and {key!r} are the same {noun}, since case does not count: keep one")
        keys[name] = key
    async with opened(target) as place:
        await place.put({name_of(prefix, key): text for key, text in pairs})
    if as_json:
        print_json({"set": list(keys.values())})
    else:
        what = f"the {noun} {pairs[0][0]}" if len(pairs) == 1 else f"{len(pairs)} {noun}s"
        print(clean(f"set {what} {place.title}"))


async def delete(target: Target | None, prefix: str, key: str, *, as_json: bool) -> None:
    async with opened(target) as place:
        if not await place.remove(name_of(prefix, key)):
            raise BadInput(f"there is no {_NOUNS[prefix]} {key!r} {place.title}")
    if as_json:
        print_json({"deleted": [key]})
    else:
        print(clean(f"deleted the {_NOUNS[prefix]} {key} {place.title}"))


async def get_variable(target: Target | None, key: str, *, as_json: bool) -> None:
    async with opened(target) as place:
        held = (await place.read()).get(name_of(VARIABLE, key))
    if held is None or held.text is None:
        raise BadInput(f"there is no Variable {key!r} {place.title}{': a task deleted it' if held else ''}")
    if as_json:
        print_json({"key": key, "value": held.text, "source": held.source})
    else:
        print(clean(held.text) if sys.stdout.isatty() else held.text)


async def list_settings(target: Target | None, prefix: str, *, as_json: bool) -> None:
    async with opened(target) as place:
        held = await place.read(partly=True)
    rows: list[dict[str, Any]] = []
    for name, (text, source) in sorted(held.items()):
        if text is None or not name.startswith(prefix):
            continue
        if (right := name_of(prefix, key := key_of(prefix, name))) != name:
            note(f"warning: no task finds {name} in {source}: name it {right}")
        else:
            rows.append(({"id": key, **_outline(text)} if prefix == CONNECTION else {"key": key}) | {"source": source})
    if as_json:
        print_json(rows)
    elif rows:
        print_table([[column.upper() for column in rows[0]], *([cell or "-" for cell in row.values()] for row in rows)])
    else:
        note(f"There are no {_NOUNS[prefix]}s {place.title}.")


def _malformed(text: str) -> str | None:
    try:
        Connection.from_text(text)
    except ValueError as error:
        return str(error)
    return None


def _outline(text: str) -> dict[str, str | None]:
    try:
        connection = Connection.from_text(text)
        host = connection.host or ""
        # A host may be a whole URL, with a login or a webhook's token in it.
        if not host.startswith("/"):
            host = urlsplit(host if "://" in host else f"//{host}").hostname or ""
    except ValueError:
        return {"type": "(invalid)", "host": None}
    return {"type": connection.conn_type, "host": redact(host) or None}
