import sys
import tracemalloc

import pytest

from kubedag.operators.process import run_process


@pytest.mark.parametrize("last", ["", "a\rb", "é" * 200_000], ids=["empty", "short", "long"])
def test_the_last_line_is_whole_at_any_length(last, capfd):
    program = f"print('first'); print({last[:3]!r} if {len(last)} < 9 else 'é' * {len(last)})"
    assert run_process([sys.executable, "-X", "utf8", "-c", program]) == (0, last)
    assert capfd.readouterr().err.replace("\r", "\n") == f"first\n{last}\n".replace("\r", "\n")


def test_a_very_long_line_is_not_held_in_memory(capfd):
    tracemalloc.start()
    try:
        assert run_process(["sh", "-c", "head -c 30000000 /dev/zero; echo; echo end"]) == (0, "end")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    assert len(capfd.readouterr().err) == 30_000_005
