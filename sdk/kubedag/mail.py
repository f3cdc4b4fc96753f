"""Sends mail with the standard library, so that an alert does not rest on a provider being in the image."""

import mimetypes
import re
import smtplib
import ssl
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.utils import formatdate, getaddresses
from pathlib import Path
from typing import Any

from kubedag.airflow_compat.configuration import conf
from kubedag.connections import Connection
from kubedag.exceptions import AirflowConfigException, AirflowNotFoundException, Unsupported

Addresses = str | Iterable[str]


def send_email(
    to: Addresses,
    subject: str,
    html_content: str,
    files: Iterable[str | Path] | None = None,
    dryrun: bool = False,
    cc: Addresses | None = None,
    bcc: Addresses | None = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    conn_id: str | None = None,
    custom_headers: Mapping[str, Any] | None = None,
    from_email: str | None = None,
    **_: Any,
) -> None:
    """Through the connection `smtp_default`, unless `conn_id` or the setting `[email] email_conn_id` names another."""
    conn_id = conn_id or conf.get("email", "email_conn_id", "smtp_default")
    server = _server(conn_id)
    sender = from_email or conf.get("email", "from_email", None) or server.sender
    if not sender:
        raise AirflowConfigException(f"Mail needs a sender: put from_email in the extra of the connection {conn_id!r}")
    message = EmailMessage()
    headers = {"From": sender, "Subject": " ".join(subject.split()), "Date": formatdate(), **(custom_headers or {})}
    for name, addresses in (("To", to), ("Cc", cc), ("Bcc", bcc)):
        headers[name] = ", ".join(get_email_address_list(addresses or ())) or headers.get(name)
    for name, value in headers.items():
        if value:
            message[name] = str(value)
    message.set_content(html_content, subtype="html", charset=mime_charset, cte="base64")
    if files and mime_subtype == "related":
        message.make_related()
    for file in map(Path, files or ()):
        kind, subkind = (mimetypes.guess_type(file)[0] or "application/octet-stream").split("/")
        attach = message.add_related if mime_subtype == "related" else message.add_attachment
        attach(file.read_bytes(), maintype=kind, subtype=subkind, filename=file.name, cid=f"<{file.name}>")
    recipients = [each for _, each in getaddresses([headers[name] for name in ("To", "Cc", "Bcc") if headers[name]])]
    if not recipients:
        raise ValueError("The mail has no recipient")
    if not dryrun:
        server.send(message, recipients)


def get_email_address_list(addresses: Addresses) -> list[str]:
    """Text may hold several, with commas or semicolons between them."""
    listed = re.split("[,;]", addresses) if isinstance(addresses, str) else addresses
    return [each.strip() for each in listed if each.strip()]


@dataclass
class _Server:
    host: str
    port: int
    uses_ssl: bool
    uses_starttls: bool
    is_verified: bool
    timeout: float
    sender: str | None
    login: str | None
    password: str | None = field(repr=False)

    def send(self, message: EmailMessage, recipients: list[str]) -> None:
        tls = ssl.create_default_context()
        if not self.is_verified:
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        try:
            with self._connect(tls) as client:
                if self.uses_starttls and not self.uses_ssl:
                    client.starttls(context=tls)
                if self.login and self.password:
                    client.login(self.login, self.password)
                client.send_message(message, to_addrs=recipients)
        except OSError as error:
            security = "SSL" if self.uses_ssl else "STARTTLS" if self.uses_starttls else "no encryption"
            error.add_note(f"while sending mail through {self.host}:{self.port or 'the usual port'} with {security}")
            raise

    def _connect(self, tls: ssl.SSLContext) -> smtplib.SMTP:
        if self.uses_ssl:
            return smtplib.SMTP_SSL(self.host, self.port, timeout=self.timeout, context=tls)
        return smtplib.SMTP(self.host, self.port, timeout=self.timeout)


def _server(conn_id: str) -> _Server:
    try:
        connection = Connection.get(conn_id)
    except AirflowNotFoundException:
        if not conf.has_option("smtp", "smtp_host"):
            raise
        connection = Connection(conn_id)
    return _from_connection(connection, connection.host) if connection.host else _from_settings(connection)


def _from_connection(connection: Connection, host: str) -> _Server:
    """Its extra has the keys that the smtp provider reads."""
    extra = connection.extra_dejson
    if extra.get("auth_type", "basic") != "basic":
        raise Unsupported(
            f"The connection {connection.conn_id!r} logs in with {extra['auth_type']}, and send_email only with a "
            "password: use the smtp provider's SmtpNotifier or SmtpHook"
        )
    return _Server(
        host=host,
        port=connection.port or 0,
        uses_ssl=str(extra.get("disable_ssl")).lower() not in ("true", "1"),
        uses_starttls=str(extra.get("disable_tls")).lower() not in ("true", "1"),
        is_verified=extra.get("ssl_context") != "none",
        timeout=float(extra.get("timeout", 30)),
        sender=extra.get("from_email") or conf.get("smtp", "smtp_mail_from", None),
        login=connection.login,
        password=connection.password,
    )


def _from_settings(connection: Connection) -> _Server:
    """As in Airflow 2, where `[smtp]` names the server and the connection holds at most the login."""
    return _Server(
        host=conf.get("smtp", "smtp_host"),
        port=conf.getint("smtp", "smtp_port", 25),
        uses_ssl=conf.getboolean("smtp", "smtp_ssl", False),
        uses_starttls=conf.getboolean("smtp", "smtp_starttls", True),
        is_verified=conf.get("email", "ssl_context", None) != "none",
        timeout=conf.getfloat("smtp", "smtp_timeout", 30),
        sender=conf.get("smtp", "smtp_mail_from", None),
        login=connection.login or conf.get("smtp", "smtp_user", None),
        password=connection.password or conf.get("smtp", "smtp_password", None),
    )
