"""Kubernetes names and label values for ids of any length or script, and the spelling of an asset's URI."""

import re
import zlib

_LABEL = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?")


def slug(text: str, length: int) -> str:
    """The part of `text` that a DNS label can hold. Different texts may give the same one, or an empty one."""
    return re.sub("[^a-z0-9]+", "-", text.lower())[:length].strip("-")


def resource_name(dag_id: str) -> str:
    """A readable name. Underscores become dashes; an id that loses more than that gains a checksum."""
    plain = dag_id.replace("_", "-")
    return plain if plain == slug(dag_id, 63) else _with_checksum(dag_id)


def label_value(text: str) -> str:
    return text if _LABEL.fullmatch(text) else _with_checksum(text)


def normal_uri(uri: str) -> str:
    """One spelling for URIs that mean the same, without a password. Plain names and `x-` schemes stay as they are."""
    if ":" not in uri:
        return uri
    from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

    try:
        parts = urlsplit(uri)
    except ValueError:
        return uri
    if not parts.scheme or parts.scheme.startswith("x-"):
        return uri
    place = parts.netloc.rpartition("@")[2] if parts.password else parts.netloc
    query = urlencode(sorted(parse_qsl(parts.query)))
    return urlunsplit((parts.scheme, place, parts.path.rstrip("/") or "/", query, ""))


def without_password(place: str) -> str:
    """Of an address that need not be a valid URI, as those of JDBC are not."""
    place = re.sub(r"(?is)[;?&] ?[\w.]*(?:password|pwd|token|secret)=.*", "", place)
    place = re.sub(r"^([\w+.:-]*://)[^/:@\[]*:(?!\d+/).*@", r"\1", place)
    return re.sub(r"^((?:jdbc:)?oracle:(?:thin|oci8?):).*@", r"\1@", place)


def _with_checksum(text: str) -> str:
    return f"{slug(text, 54)}-{zlib.crc32(text.encode()):08x}".lstrip("-")


def input_name(argument: str, path: tuple[str | int, ...]) -> str:
    """`rows` if that argument takes a task's return value, and `rows=key[0]` if it takes another XCom or a part."""
    if not path:
        return argument
    key, *steps = path if isinstance(path[0], str) else ("return_value", *path)
    return f"{argument}={key}" + "".join(f"[{step}]" for step in steps)
