"""`kubedag ui`: the server on the user's own machine."""

import asyncio
import contextlib
import errno
import os
import signal
import socket
import tempfile
import threading
import webbrowser
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Final

from aiohttp import web

from kubedag_cli.errors import BadInput
from kubedag_cli.target import Target
from kubedag_cli.terminal import note
from kubedag_cli.ui.app import make_app
from kubedag_cli.ui.guard import Guard
from kubedag_cli.ui.local_source import LocalSource
from kubedag_cli.ui.source import Source

DEFAULT_PORT: Final = 8642


async def serve(target: Target, *, local: bool, port: int | None, browser: bool) -> None:
    if local and any(target):
        raise BadInput("--namespace, --context and --kubeconfig do not go with --local")
    stop = asyncio.Event()
    async with contextlib.AsyncExitStack() as stack:
        guard = Guard(LocalSource() if local else await stack.enter_async_context(_cluster(target)))
        runner = web.AppRunner(make_app(guard.admit, guard.own_origin_only), access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        for listener in _listen(port):
            await web.SockSite(runner, listener).start()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        print(link := f"http://{guard.host}:{runner.addresses[0][1]}/#key={guard.key}", flush=True)
        note("This link lets a browser in with your rights, so keep it to yourself. Ctrl-C stops the server.")
        if browser:
            stack.enter_context(_opened(link))
        await stop.wait()


@contextlib.asynccontextmanager
async def _cluster(target: Target) -> AsyncIterator[Source]:
    from kubedag_cli.cluster.connection import connected
    from kubedag_cli.ui.cluster_source import ClusterSource

    async with contextlib.AsyncExitStack() as stack:
        try:
            kube = await stack.enter_async_context(connected(target))
        except BadInput as error:
            raise BadInput(f"{error}{'' if any(target) else '. For the runs on this machine, add --local'}") from None
        yield ClusterSource(kube, kube.context)


def _listen(port: int | None) -> list[socket.socket]:
    wanted = DEFAULT_PORT if port is None else port
    try:
        return _on_loopback(wanted)
    except OSError as error:
        if port is not None or error.errno != errno.EADDRINUSE:
            raise BadInput(f"cannot listen on port {wanted}: {os.strerror(error.errno or 0)}") from None
    note(f"Port {wanted} is in use, so this takes another. Links such as ti.log_url still lead to {wanted}.")
    return _on_loopback(0)


def _on_loopback(port: int) -> list[socket.socket]:
    """A browser tries both addresses of localhost, so neither may be left to another user."""
    first = socket.create_server(("127.0.0.1", port))
    try:
        return [first, socket.create_server(("::1", first.getsockname()[1]), family=socket.AF_INET6)]
    except OSError as error:
        if error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
            return [first]
        first.close()
        if port == 0 and error.errno == errno.EADDRINUSE:
            return _on_loopback(0)
        raise


@contextlib.contextmanager
def _opened(link: str) -> Iterator[None]:
    """Through a private file, since every user of the machine can read a browser's command line."""
    with tempfile.TemporaryDirectory(prefix="kubedag-ui-") as folder:
        (page := Path(folder, "open.html")).write_text(f'<meta http-equiv="refresh" content="0;url={link}">')
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield
