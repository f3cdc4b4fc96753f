"""Keeps secrets out of what leaves the runner. It works outside the task's process, so it sees every writer."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping

from kubedag.masking import mask_secret
from kubedag.setting_names import CONNECTION, VARIABLE, key_of
from kubedag.sieve import Sieve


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
