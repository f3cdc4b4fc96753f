"""The names under which Connections and Variables stand in a Secret, a ConfigMap and the environment."""

import os
import re

CONNECTION = "AIRFLOW_CONN_"
VARIABLE = "AIRFLOW_VAR_"
GIVEN = "KUBEDAG_GIVEN_VARIABLES"
"""The names that `run --env` has set, as a JSON list. They go over what other runs wrote."""
MAX_VALUE = 120 * 1024
"""Linux starts no process whose environment has an entry of 128 KiB."""

_MAX_NAME = 253


def name_of(prefix: str, key: str) -> str:
    """Airflow's own form. What a Secret's key cannot hold is spelt out, as x20x for a space."""
    if not key.isascii():
        import unicodedata

        key = unicodedata.normalize("NFC", key)
    return prefix + re.sub("[^-._A-Z0-9]", lambda found: f"x{ord(found[0]):X}x", key.upper())


def key_of(prefix: str, name: str) -> str:
    """In lower case, as a name does not keep its key's own."""
    return re.sub("x([0-9A-F]{1,5})x", lambda found: chr(int(found[1], 16)), name.removeprefix(prefix)).lower()


def from_environment(prefix: str, key: str) -> str | None:
    return os.environ.get(prefix + key.upper(), os.environ.get(name_of(prefix, key)))


def misfit(prefix: str, key: str, text: str) -> str | None:
    """Why this cannot be stored. It never quotes the value."""
    if not key.strip() or not key.isprintable():
        return "its name is blank, or holds a control character"
    if len(name_of(prefix, key)) > _MAX_NAME:
        return f"its name is longer than the {_MAX_NAME} characters of a Secret's key"
    if re.search("[\0\ud800-\udfff]", text):
        return "its value is not UTF-8 text without NUL characters: encode it, for example as base64"
    if (size := len(text.encode())) > MAX_VALUE:
        return f"its value takes {size:,} bytes, and at most {MAX_VALUE:,} fit in an environment variable"
    return None
