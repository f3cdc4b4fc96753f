"""Takes secrets out of a stream of bytes, in which one may come in several pieces."""

from collections.abc import Callable

from kubedag.masking import MASK, known_secrets


class Sieve:
    def __init__(self, longest_first: Callable[[], list[str]] = known_secrets) -> None:
        self._known = longest_first
        self._held = b""
        self._secrets: list[bytes] = []

    def feed(self, data: bytes) -> bytes:
        """What is safe to pass on. An end that may be the start of a secret waits for what follows."""
        if len(known := self._known()) != len(self._secrets):
            self._secrets = [secret.encode(errors="backslashreplace") for secret in known]
        data = self._held + data
        cut = self._before_whole(data, min((_start_of(each, data) for each in self._secrets), default=len(data)))
        self._held = data[cut:]
        return self._redact(data[:cut])

    def rest(self) -> bytes:
        held, self._held = self._held, b""
        return self._redact(held)

    def _redact(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret, MASK.encode())
        return data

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
