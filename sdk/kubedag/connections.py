"""Connections, which reach a process as `AIRFLOW_CONN_<ID>` in its environment: a URI or a JSON object."""

import json
import logging
import re
from contextlib import suppress
from typing import Any, Self
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from kubedag.exceptions import AirflowException, AirflowNotFoundException
from kubedag.masking import mask_secret
from kubedag.setting_names import CONNECTION, from_environment, name_of

_FIELDS = ("conn_id", "conn_type", "description", "host", "login", "password", "schema", "port", "extra")
# The host may have a scheme of its own, as in http://https://example.org or spark://k8s://master.
_URI = re.compile(r"(?P<type>[\w+.-]+):(?://(?P<protocol>[\w+.-]+://)?|$)(?P<rest>.*)", re.DOTALL)


class ConnectionNotFound(AirflowNotFoundException):
    def __init__(self, conn_id: str) -> None:
        super().__init__(conn_id)
        self.conn_id = conn_id

    def __str__(self) -> str:
        return (
            f"The connection {self.conn_id!r} is not defined: "
            f"set {_variable(self.conn_id)}, or use `kubedag connections set` (with --local for local runs)"
        )


class Connection:
    """Where a service is and how to log in. `extra` is JSON text, and `extra_dejson` the same as a dict."""

    EXTRA_KEY = "__extra__"
    """The query parameter that holds `extra` whole, when it is more than flat text."""

    def __init__(
        self,
        conn_id: str | None = None,
        conn_type: str | None = None,
        description: str | None = None,
        host: str | None = None,
        login: str | None = None,
        password: str | None = None,
        schema: str | None = None,
        port: int | None = None,
        extra: str | dict[str, Any] | None = None,
        uri: str | None = None,
    ) -> None:
        self.conn_id = conn_id
        self.conn_type = conn_type
        self.description = description
        self.host = host
        self.login = login
        self.password = password
        self.schema = schema
        self.port = port
        self.extra = json.dumps(extra) if isinstance(extra, dict) else extra
        if uri is not None:
            if any((conn_type, host, login, password, schema, port, extra)):
                raise AirflowException("A Connection takes either `uri` or separate fields, not both")
            self._parse(uri)
        mask_secret(self.password)
        mask_secret({"host": self.host, "extra": self.extra})

    @classmethod
    def get(cls, conn_id: str) -> Self:
        text = (from_environment(CONNECTION, str(conn_id)) or "").strip()
        if not text:
            raise ConnectionNotFound(conn_id)
        try:
            return cls.from_text(text, conn_id)
        except ValueError as error:
            # The cause is dropped because a parser's own message may quote the password.
            raise AirflowException(f"{_variable(conn_id)} is not a valid connection: {error}") from None

    get_connection_from_secrets = get

    @classmethod
    async def async_get(cls, conn_id: str) -> Self:
        return cls.get(conn_id)

    @classmethod
    def from_text(cls, text: str, conn_id: str | None = None) -> Self:
        """A URI or a JSON object. Raises ValueError."""
        text = text.strip()
        return cls.from_json(text, conn_id) if text.startswith("{") else cls.from_uri(text, conn_id)

    @classmethod
    def from_uri(cls, uri: str, conn_id: str | None = None) -> Self:
        return cls(conn_id, uri=uri)

    @classmethod
    def from_json(cls, value: str, conn_id: str | None = None) -> Self:
        try:
            fields = {**json.loads(value), "conn_id": conn_id}
        except json.JSONDecodeError as error:
            raise ValueError(f"it is not valid JSON: {error}") from None
        if unknown := fields.keys() - {*_FIELDS, "uri"}:
            raise ValueError(f"it has the unknown field {min(unknown)!r}, and may have {', '.join(_FIELDS[1:])}")
        for name, given in fields.items():
            if isinstance(given, list) or (isinstance(given, dict) and name != "extra"):
                raise ValueError(f"its {name} is not text")
            if isinstance(given, int | float) and name != "port":
                fields[name] = json.dumps(given)
        if fields.get("uri") and any(fields.get(name) for name in _FIELDS if name not in ("conn_id", "description")):
            raise ValueError("it has both a uri and separate fields")
        if fields.get("conn_type"):
            fields["conn_type"] = _normal_type(str(fields["conn_type"]))
        port = str(fields.get("port") or "")
        if port and not port.isdecimal():
            raise ValueError("its port is not a number")
        return cls(**{**fields, "port": int(port) if port else None})

    def _parse(self, uri: str) -> None:
        if not (match := _URI.fullmatch(uri)):
            raise ValueError("it is neither a JSON object nor of the form type://login:password@host:port/schema")
        try:
            parts = urlsplit(f"//{match['rest']}")
            self.port = parts.port
        except ValueError:
            raise ValueError("its host or port is malformed; percent-encode any / ? # [ ] in the password") from None
        self.conn_type = _normal_type(match["type"])
        host = parts.hostname or ""
        if "%" in host:  # It is a path, whose case matters, but `hostname` has lowered its start.
            host = parts.netloc.rpartition("@")[2].lstrip("[")[: len(host)]
        self.host = (match["protocol"] or "") + unquote(host)
        self.login = parts.username and unquote(parts.username)
        self.password = parts.password and unquote(parts.password)
        # There is more than one way to quote it.
        mask_secret(parts.password)
        self.schema = unquote(parts.path[1:])
        if query := dict(parse_qsl(parts.query, keep_blank_values=True)):
            self.extra = query.get(self.EXTRA_KEY, json.dumps(query))

    def get_uri(self) -> str:
        """The form that `from_uri` reads. For one that a database driver reads, ask the hook."""
        protocol, separator, host = (self.host or "").rpartition("://")
        uri = f"{(self.conn_type or '').lower().replace('_', '-')}://{protocol}{separator}"
        if self.login is not None or self.password is not None:
            password = "" if self.password is None else f":{quote(self.password, safe='')}"
            uri += f"{quote(self.login or '', safe='')}{password}@"
        uri += quote(host, safe="") + (f":{self.port}" if self.port else "")
        if self.schema or self.extra:
            uri += f"/{quote(self.schema or '', safe='')}"
        if self.extra:
            flat = self.extra_dejson
            is_flat = flat and all(isinstance(value, str) for value in flat.values())
            uri += f"?{urlencode(flat if is_flat else {self.EXTRA_KEY: self.extra})}"
        return uri

    async def aget_uri(self) -> str:
        return self.get_uri()

    @property
    def extra_dejson(self) -> dict[str, Any]:
        return self.get_extra_dejson()

    async def aextra_dejson(self) -> dict[str, Any]:
        return self.extra_dejson

    def get_extra_dejson(self, nested: bool = False) -> dict[str, Any]:
        """With `nested`, values that are themselves JSON text are parsed too."""
        extra = None
        with suppress(ValueError):
            extra = json.loads(self.extra or "{}")
        if not isinstance(extra, dict):
            logging.getLogger(__name__).warning("The extra of the connection %r is not a JSON object", self.conn_id)
            return {}
        for key, value in extra.items() if nested else ():
            with suppress(ValueError, TypeError):
                extra[key] = json.loads(value)
        return extra

    def get_extra(self) -> str | None:
        return self.extra

    def set_extra(self, value: str | None) -> None:
        mask_secret(value, "extra")
        self.extra = value

    def get_password(self) -> str | None:
        return self.password

    def set_password(self, value: str | None) -> None:
        mask_secret(value)
        self.password = value

    def get_hook(self, *, hook_params: dict[str, Any] | None = None) -> Any:
        """The hook that an installed provider package offers for this type of connection."""
        from kubedag.providers import ProvidersManager

        hook = ProvidersManager().hook_class(self.conn_type or "")
        return hook(**{hook.conn_name_attr: self.conn_id}, **(hook_params or {}))

    def test_connection(self) -> tuple[bool, str]:
        try:
            succeeded, message = self.get_hook().test_connection()
        except Exception as error:
            return False, str(error)
        return succeeded, message

    def to_dict(self, *, prune_empty: bool = False, validate: bool = True) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in _FIELDS} | {"extra": self.extra_dejson}
        return {name: value for name, value in fields.items() if not (prune_empty and value in (None, {}))}

    def as_json(self) -> str:
        return json.dumps({name: value for name, value in self.to_dict(prune_empty=True).items() if name != "conn_id"})

    def __repr__(self) -> str:
        return f"Connection(conn_id={self.conn_id!r}, conn_type={self.conn_type!r}, host={self.host!r})"


def _variable(conn_id: str) -> str:
    return name_of(CONNECTION, str(conn_id))


def _normal_type(conn_type: str) -> str:
    """A URI's scheme cannot hold an underscore, so dashes stand for them."""
    conn_type = conn_type.strip().lower()
    return "postgres" if conn_type == "postgresql" else conn_type.replace("-", "_")
