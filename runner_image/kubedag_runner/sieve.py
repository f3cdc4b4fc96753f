"""Takes secrets out of what leaves the runner. It works outside the task's process, so it sees every writer."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping

from kubedag.masking import known_secrets, mask_secret, redact_bytes
from kubedag.setting_names import CONNECTION, VARIABLE, key_of


def mask_environment(environment: Mapping[str, str] = os.environ) -> None:
    """A script can print a setting that Python never read."""
    for name, text in environment.items():
        if name.startswith(VARIABLE):
            from kubedag.variables import mask_variable

            mask_variable(key_of(VARIABLE, name), text)
        elif name.startswith(CONNECTION):
            from kubedag.connections import Connection

            try:
                Connection.from_text(text)
            except ValueError:
                mask_secret(text)


@contextlib.contextmanager
def sieved_output() -> Iterator[None]:
    """For user code in the runner's own process. What it and its children print comes out when the block ends."""
    with tempfile.TemporaryFile() as held:
        real = {number: os.dup(number) for number in (1, 2)}
        for number in real:
            os.dup2(held.fileno(), number)
        try:
            yield
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            for number, copy in real.items():
                os.dup2(copy, number)
                os.close(copy)
            held.seek(0)
            sieve = Sieve()
            while data := held.read(2**16):
                sys.stderr.buffer.write(sieve.feed(data))
            sys.stderr.buffer.write(sieve.rest())
            sys.stderr.flush()


class Sieve:
    """For a stream, in which one secret may come in several pieces."""

    def __init__(self) -> None:
        self._held = b""
        self._secrets: list[bytes] = []

    def feed(self, data: bytes) -> bytes:
        """What is safe to pass on. An end that may be the start of a secret waits for what follows."""
        if len(known := known_secrets()) != len(self._secrets):
            self._secrets = [secret.encode(errors="backslashreplace") for secret in known]
        data = self._held + data
        cut = self._before_whole(data, min((_start_of(each, data) for each in self._secrets), default=len(data)))
        self._held = data[cut:]
        return redact_bytes(data[:cut], self._secrets)

    def rest(self) -> bytes:
        return redact_bytes(self._held, self._secrets)

    def _before_whole(self, data: bytes, cut: int) -> int:
        """Moves a cut back until it divides no secret."""
        while cut < len(data):
            starts = (data.find(each, max(0, cut - len(each) + 1), cut + len(each) - 1) for each in self._secrets)
            if (earlier := min((start for start in starts if start >= 0), default=cut)) == cut:
                break
            cut = earlier
        return cut


def _start_of(secret: bytes, data: bytes) -> int:
    """Where the data ends in an unfinished copy of the secret, or else its length."""
    at = max(0, len(data) - len(secret) + 1)
    while (at := data.find(secret[0], at)) >= 0:
        if secret.startswith(memoryview(data)[at:]):
            return at
        at += 1
    return len(data)
