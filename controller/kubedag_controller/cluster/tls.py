"""The controller's certificate, as mounted from a Secret. A renewed one is taken up without a restart."""

import asyncio
import logging
import ssl
from pathlib import Path
from typing import Final

from kubedag_controller.resources.problems import Invalid

logger = logging.getLogger(__name__)

_RELOAD_SECONDS: Final = 60


class Certificates:
    client: ssl.SSLContext

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.load()

    def load(self) -> None:
        try:
            client = ssl.create_default_context(cafile=self._folder / "ca.crt")
            # A pair that does not match leaves a context with no key, so another one tries it first.
            for context in (ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), self.server):
                context.load_cert_chain(self._folder / "tls.crt", self._folder / "tls.key")
            self.client = client
        except (OSError, ValueError) as error:
            raise Invalid(f"the TLS Secret needs a matching tls.crt and tls.key, and their ca.crt: {error}") from None

    async def keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(_RELOAD_SECONDS)
            try:
                self.load()
            except Invalid as error:
                logger.warning("%s", error)
