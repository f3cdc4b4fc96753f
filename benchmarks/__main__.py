"""Measures kubedag and prints Markdown tables, a line as soon as it is known. See docs/performance.md."""

import argparse
import asyncio
import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks import table
from benchmarks.commands import CLUSTER
from benchmarks.peer import install
from benchmarks.rows import ROWS, Row
from benchmarks.sitting import Sitting


def chosen(names: str) -> list[Row]:
    rows = []
    for name in names.split(","):
        if not (found := [row for row in ROWS if name in (row.name, row.name.partition("-")[0])]):
            raise argparse.ArgumentTypeError(f"no row {name!r}: try {', '.join(row.name for row in ROWS)}")
        rows += found
    return list(dict.fromkeys(rows))


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    names = ", ".join(row.name for row in ROWS)
    parser.add_argument(
        "--only", type=chosen, default=ROWS, metavar="A,B", help=f"{names}; or growth or views for their parts"
    )
    parser.add_argument("--rounds", type=int, default=3, help="how often to repeat the short measurements")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size; try 0.02 for a quick check")
    parser.add_argument("--airflow", action="store_true", help="also measure Airflow, installing it if need be")
    parser.add_argument("--prepare", action="store_true", help="install Airflow and stop")
    return parser.parse_args()


async def measure(rows: list[Row], sitting: Sitting) -> list[str]:
    """Gives the names of the rows that failed."""
    failed, columns = [], None
    for row in rows:
        if row.columns != columns:
            columns = row.columns
            print(f"\n{table.heading(columns)}", flush=True)
        began = time.monotonic()
        try:
            async with sitting.prepared(on_cluster=row.on_cluster):
                async for cells in row.measure(sitting):
                    print(table.line(cells), flush=True)
        except Exception:
            traceback.print_exc()
            failed.append(row.name)
        print(f"bench: {row.name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    return failed


def main() -> None:
    options = parse()
    on_cluster = any(row.on_cluster for row in options.only)
    # The cluster's network has no route out, so installing comes before entering it.
    if "KUBEDAG_TEST_CLUSTER" not in os.environ:
        if options.airflow or options.prepare:
            install.program()
            if on_cluster:
                install.services()
        if on_cluster and not options.prepare:
            os.execv(CLUSTER, [str(CLUSTER), "exec", sys.executable, "-m", "benchmarks", *sys.argv[1:]])
    if options.prepare:
        return
    with tempfile.TemporaryDirectory(prefix="kubedag-bench-") as folder:
        os.environ.update(KUBEDAG_HOME=f"{folder}/runs", AWS_EC2_METADATA_DISABLED="true")
        sitting = Sitting(Path(folder), scale=options.scale, rounds=options.rounds, with_airflow=options.airflow)
        if failed := asyncio.run(measure(options.only, sitting)):
            sys.exit(f"bench: these rows failed: {','.join(failed)}")


if __name__ == "__main__":
    main()
