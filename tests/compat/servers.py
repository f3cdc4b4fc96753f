"""Small servers on loopback, for providers to talk to."""

import asyncio
import email
import email.policy
import json
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

PASSWORD = "s3cret<&>word"


class Web(BaseHTTPRequestHandler):
    """Answers as an API, as Slack and as a bucket do. A path with `late` in it exists from the third request on."""

    def answer(self):
        server, path = self.server, urlsplit(self.path).path
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.requests.append((path, self.headers.get("Authorization"), body.decode()))
        server.counts[path] += 1
        status = 404 if "never" in path or ("late" in path and server.counts[path] < 3) else 200
        reply = json.dumps({"ok": True, "method": self.command, "url": self.path, "body": body.decode()}).encode()
        if path.startswith("/bucket/"):
            reply = b"a,b\n"
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply)

    do_GET = do_HEAD = do_POST = answer

    def log_message(self, *_):
        pass


@contextmanager
def web_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Web) as server:
        server.requests, server.counts, server.url = [], Counter(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def _serving(start):
    """Runs an asyncio server in a thread, and gives its port."""
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(start())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        loop.call_soon_threadsafe(server.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


class Mailbox:
    def __init__(self):
        self.messages = []
        self.port = None

    async def handle_DATA(self, server, session, envelope):
        if not session.authenticated:
            return "530 Log in first"
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        message.recipients, message.is_encrypted = envelope.rcpt_tos, session.ssl is not None
        self.messages.append(message)
        return "250 OK"

    def connection(self, **extra):
        extra = {"disable_ssl": True, "disable_tls": True, "from_email": "dags@example.com", **extra}
        fields = {"host": "127.0.0.1", "port": self.port, "login": "dags", "password": PASSWORD, "extra": extra}
        return json.dumps({"conn_type": "smtp", **fields})


@contextmanager
def mail_server(tls=None):
    from aiosmtpd.smtp import SMTP, AuthResult

    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"dags", PASSWORD.encode()), handled=False)

    mailbox = Mailbox()

    async def start():
        options = {"authenticator": check, "auth_require_tls": False, "tls_context": tls}
        loop = asyncio.get_running_loop()
        return await loop.create_server(lambda: SMTP(mailbox, hostname="localhost", **options), "127.0.0.1", 0)

    with _serving(start) as mailbox.port:
        yield mailbox


@contextmanager
def ssh_server(folder):
    """Serves `folder` by SFTP, and gives the connection's fields. A command is echoed, not run."""
    import asyncssh

    class Login(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, username, password):
            return (username, password) == ("dags", PASSWORD)

    def echo(process):
        process.stdout.write(f"ran {process.command}")
        process.exit(3 if process.command == "false" else 0)

    async def start():
        return await asyncssh.listen(
            "127.0.0.1",
            0,
            server_factory=Login,
            server_host_keys=[key],
            process_factory=echo,
            sftp_factory=lambda channel: asyncssh.SFTPServer(channel, chroot=bytes(folder)),
        )

    key = asyncssh.generate_private_key("ssh-ed25519")
    extra = {"host_key": key.export_public_key().decode().strip(), "no_host_key_check": False, "look_for_keys": False}
    with _serving(start) as port:
        yield {"host": "127.0.0.1", "port": port, "login": "dags", "password": PASSWORD, "extra": extra}
