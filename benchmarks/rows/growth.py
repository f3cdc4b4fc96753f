"""Each shape of DAG, small and ten times larger. A ratio above 10 means that something grows faster than the work."""

import sys
import uuid

import yaml

from benchmarks import yaml_shapes
from benchmarks.cluster import RUNS
from benchmarks.commands import DAGS, KUBEDAG, Failed, seconds
from benchmarks.sitting import Sitting
from benchmarks.table import Lines, amount
from kubedag_controller.cluster import labels

# By shape: what it is, and its smaller size.
_SHAPES = {
    "tasks": ("Tasks side by side", 200),
    "chain": ("Deep chain", 30),
    "group": ("Mapped group", 50),
    "cross": ("Cross product", 50),
    "maps": ("Chained maps", 50),
    "flatten": ("Map over `flatten`", 50),
    "logs": ("Lines of log", 20_000),
}


async def compiling(sitting: Sitting) -> Lines:
    for verb in ("compile", "check"):
        async for cells in _grow(sitting, {"tasks": 200, "chain": 200}, verb):
            yield cells


def local_runs(sitting: Sitting) -> Lines:
    return _grow(sitting, {shape: size for shape, (_, size) in _SHAPES.items()}, "run", "--reuse-pods")


def cluster_runs(sitting: Sitting) -> Lines:
    return _grow(sitting, {shape: size for shape, (_, size) in _SHAPES.items()}, "run", "--reuse-pods", "--cluster")


async def _grow(sitting: Sitting, sizes: dict[str, int], verb: str, *flags: str) -> Lines:
    failed = []
    for shape, size in sizes.items():
        small = sitting.scaled(size)
        for language in ("Python", "YAML"):
            try:
                first, second = [await _time(sitting, shape, language, n, verb, flags) for n in (small, small * 10)]
            except Failed as error:
                print(error, file=sys.stderr)
                failed.append(f"{shape} in {language}")
                continue
            command = f"`{' '.join((verb, *flags[1:]))}`"
            times = amount(first, "s"), amount(second, "s"), amount(second / first, "x")
            yield _SHAPES[shape][0], language, command, f"{small:,} and {small * 10:,}", *times
    if failed:
        raise Failed(", ".join(failed))


async def _time(sitting: Sitting, shape: str, language: str, size: int, verb: str, flags: tuple[str, ...]) -> float:
    file, name = DAGS / "shapes.py", f"growth-{uuid.uuid4().hex[:8]}"
    if language == "YAML":
        file = sitting.folder / "shape.yaml"
        file.write_text(yaml.safe_dump(yaml_shapes.manifest(name, shape, size)))
    env = {"DAG_ID": name, "SHAPE": shape, "SIZE": str(size)}
    for_tasks = [f"--env={key}={value}" for key, value in env.items() if verb == "run"]
    try:
        return seconds(KUBEDAG, verb, file, *flags, *for_tasks, env=env)
    finally:
        if "--cluster" in flags:
            await sitting.cluster.kube.fetch("DELETE", RUNS, query={"labelSelector": f"{labels.DAG}={name}"})
