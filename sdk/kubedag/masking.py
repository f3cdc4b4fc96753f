"""The secrets that this process has read, so that what it prints can leave them out."""

import binascii
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast
from urllib.parse import quote, quote_plus, unquote

MASK = "***"
UNMISTAKABLE = 12
"""A shorter secret, such as the password `postgres`, may be in a text by chance."""
_SHORTEST = 5
"""Hiding every "a" or "123" would ruin a log and give the secret away."""
_SENSITIVE = (
    *("password", "passwd", "passphrase", "secret", "token", "authorization", "credential"),
    *("api_key", "apikey", "access_key", "private_key", "keyfile_dict", "service_account", "service_key"),
    *("auth_header", "bearer", "connection_string", "dsn", "proxy", "proxies", "webhook_url"),
)
_PUBLIC = (
    *("type", "project", "project_id", "universe_domain", "client_email"),
    *("host", "port", "region", "database", "schema", "user", "username", "login"),
)
"""Fields that stay readable even in a secret object, such as a key file, since DAGs are built from them."""
_COMMONPLACE = ("airflow", "false")
"""The password of Airflow's own examples, which is a word in every traceback, and a flag such as `use_proxy`."""

_secrets: set[str] = set()
_longest_first: list[str] = []
"""One secret may hold another."""
_listeners: list[Callable[[str], None]] = []


def should_hide_value_for_key(name: object) -> bool:
    """Whether a variable or field of this name is taken to hold a secret."""
    if not isinstance(name, str):
        return False
    extra = os.environ.get("AIRFLOW__CORE__SENSITIVE_VAR_CONN_NAMES", "").lower().replace(",", " ").split()
    # No pattern, which each fork of a reused worker would compile again.
    plain = (lower := name.lower()).replace("-", "_").replace(".", "_").replace(" ", "_")
    return any(word in plain or word in lower for word in (*_SENSITIVE, *extra))


def _is_secret(name: str | None) -> bool:
    """A `secret_name` or a `password_file` only says where one is."""
    return should_hide_value_for_key(name) and not str(name).lower().endswith(("_name", "_path", "_file", "conn_id"))


def mask_secret(secret: object, name: str | None = None) -> None:
    """Remember a secret. With a `name`, or inside a dict, only what has a sensitive name counts."""
    if isinstance(secret, Mapping):
        for key, value in secret.items():
            mask_secret(value, name if _is_secret(name) and str(key).lower() not in _PUBLIC else str(key))
    elif isinstance(secret, str):
        if name is None or _is_secret(name):
            _remember(secret)
        _mask_within(secret)
    elif isinstance(secret, bytes | bytearray):
        mask_secret(secret.decode(errors="replace"), name)
    elif type(secret) is int:
        # Under other names, such as `token_ttl`, it is a setting.
        if name is None or name.lower().endswith("password"):
            _remember(str(secret))
    elif isinstance(secret, Iterable):
        for each in secret:
            mask_secret(each, name)


def forms_of(secret: str) -> set[str]:
    """How it turns up in output: in a URL, in JSON, in a repr, for a shell, in base64 and line by line."""
    if len(secret) < _SHORTEST or secret.lower() in _COMMONPLACE:
        return set()
    escaped = {secret, json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]}
    raw = [text.encode(errors="replace") for text in escaped]
    quoted = {form for data in raw for form in (quote(data), quote(data, safe=""), quote_plus(data))}
    forms = {*escaped, *quoted, *(line.strip() for line in secret.splitlines())}
    # A connection's extra is JSON already, and is escaped again when it is printed as part of something.
    forms.update(form for text in escaped for form in (json.dumps(text)[1:-1], *_in_repr(text)))
    # As `shlex.quote` and Jinja's `tojson` write it.
    forms.add(secret.replace("'", "'\"'\"'"))
    forms.add(json.dumps(secret)[1:-1].translate({ord(each): f"\\u{ord(each):04x}" for each in "<>&'"}))
    forms.update(_in_base64(secret.encode(errors="replace")))
    return {form for form in forms if len(form) >= _SHORTEST and form.lower() not in _COMMONPLACE}


def _in_repr(text: str) -> Iterator[str]:
    """Of text and of bytes. Whether an apostrophe is escaped depends on the quotes in the rest of the string."""
    for whole in (text, text + '"'):
        end = -1 if whole == text else -2
        yield repr(whole)[1:end]
        yield repr(whole.encode(errors="replace"))[2:end]


def _in_base64(data: bytes) -> Iterator[str]:
    """By itself, and the letters that depend on it alone at each place in a longer text, such as `login:password`."""
    for before, mixed in enumerate((0, 2, 3)):
        text = binascii.b2a_base64(bytes(before) + data, newline=False).decode()
        yield text[mixed : (before + len(data)) * 4 // 3]
        if not before:
            yield text


def texts_in(value: Any, where: str) -> Iterator[tuple[str, str]]:
    """Each place in a manifest where a secret could stand, with its text."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"a key of {where}", str(key)
            yield from texts_in(item, f"{where}.{key}")
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from texts_in(item, f"{where}[{position}]")
    elif value is not None and not isinstance(value, bool):
        yield where, str(value)


def known_secrets() -> list[str]:
    """Longest first."""
    global _longest_first
    if len(_longest_first) != len(_secrets):
        _longest_first = sorted(_secrets, key=len, reverse=True)
    return _longest_first


@contextmanager
def reporting_secrets(listener: Callable[[str], None]) -> Iterator[None]:
    """The listener hears of each new secret before the code that read it gets it."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@contextmanager
def forgetting() -> Iterator[None]:
    """Secrets that are first read in this block do not count as read after it."""
    global _longest_first
    before = set(_secrets)
    try:
        yield
    finally:
        _secrets.intersection_update(before)
        _longest_first = []


def _mask_within(text: str) -> None:
    """Whatever its name, text may be JSON with sensitive fields, or hold a URL with a password."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            mask_secret(json.loads(text), "")
    in_logins = re.findall(r"://[^\s/:@\"']*:([^\s/@\"']+)@", text) if "@" in text else []
    # As JDBC and ODBC write it, unless it is a placeholder.
    has_parameter = "password=" in (lower := text.lower()) or "pwd=" in lower
    in_parameters = (
        re.findall(r"(?i)[;?&](?:password|pwd)=(?![$<]|%[(s]|\{)([^;&\s\"]+)", text) if has_parameter else []
    )
    for password in in_logins + in_parameters:
        _remember(password)
        _remember(unquote(password))


def _remember(secret: str) -> None:
    if secret not in _secrets and (forms := forms_of(secret) - _secrets):
        for listener in _listeners:
            listener(secret)
        _secrets.update(forms)


def redact(value: Any, name: str | None = None, max_depth: int | None = None, replacement: str = MASK) -> Any:
    """A copy without the known secrets, and without text that has a sensitive name. `max_depth` sets no limit."""
    hidden = should_hide_value_for_key(name)
    if isinstance(value, str):
        if hidden:
            return replacement
        for secret in known_secrets():
            value = value.replace(secret, replacement)
        return value
    if isinstance(value, Mapping):
        return {key: redact(item, name if hidden else key, None, replacement) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        items = [redact(item, name, None, replacement) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


class _Masked:
    """A text stream that leaves out the secrets which this process has read."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(redact(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def masked_output() -> Iterator[None]:
    with redirect_stdout(cast(TextIO, _Masked(sys.stdout))), redirect_stderr(cast(TextIO, _Masked(sys.stderr))):
        yield
