"""The UI's process in the chart. Its Pod has no token, so it can do nothing that its visitor could not."""

import asyncio
import os
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Final

from aiohttp import web
from kubernetes.aio.client.configuration import Configuration

from kubedag_cli.ui.app import make_app
from kubedag_cli.ui.sign_in import SignIn, ask_for_token, shared_kube
from kubedag_controller.cluster.tls import Certificates

_PORT: Final = 8080
# An identity provider's token lists every group of its user.
_MAX_HEADER: Final = 64 * 1024


async def _app(certificates: Certificates | None) -> web.Application:
    configuration = Configuration(host="https://kubernetes.default.svc")
    configuration.ssl_ca_cert = os.environ["KUBEDAG_CLUSTER_CA"]
    kube = shared_kube(configuration)
    app = make_app(SignIn(kube, os.environ["KUBEDAG_NAMESPACES"].split()).admit)
    app.on_response_prepare.append(ask_for_token)

    async def lifetime(_: web.Application) -> AsyncIterator[None]:
        renewing = certificates and asyncio.create_task(certificates.keep_fresh())
        yield
        if renewing:
            renewing.cancel()
        await kube.close()

    app.cleanup_ctx.append(lifetime)
    return app


def main() -> None:
    certificates = Certificates(Path(folder)) if (folder := os.environ.get("KUBEDAG_TLS")) else None
    web.run_app(
        _app(certificates),
        port=_PORT,
        ssl_context=certificates.server if certificates else None,
        access_log=None,
        shutdown_timeout=5,
        max_field_size=_MAX_HEADER,
    )


if __name__ == "__main__":
    main()
