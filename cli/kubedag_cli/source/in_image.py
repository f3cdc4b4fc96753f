"""The Pod's side of --parse-in-image. Paths are the user's on the way in and out, and the Pod's in between."""

import json
import os
import subprocess
import sys
from pathlib import Path

from kubedag.layout import Layout
from kubedag.variables import current_environment
from kubedag.version import __version__
from kubedag_cli.source.options import Depth
from kubedag_cli.source.parsed import Job
from kubedag_cli.source.parsing import parse_all


def request_for(jobs: list[Job], depth: Depth, here: Path, there: Path | None) -> str:
    """`there` is where the image holds the folder `here`, unless that comes with the request."""
    codes = [job.layout.as_code(job.file) | {"folder": os.path.relpath(job.layout.root, here)} for job in jobs]
    places = {"here": str(here), "there": there and str(there)}
    return json.dumps({"version": __version__, "depth": depth, "codes": codes, **places})


def parse(driver: str) -> str:
    """In a fresh Python, so that the files meet nothing of this task."""
    folder = Path(driver).parent
    subprocess.run([sys.executable, "-m", __name__, folder], check=True, env=current_environment())
    return (folder / "answer.json").read_text()


def _answer(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_text())
    if request["version"] != __version__:
        sys.exit(f"The image has kubedag {__version__}, and the command is {request['version']}: use the same")
    there = Path(request["there"] or folder / "project")
    layouts = [Layout.of_code(code | {"folder": there / code["folder"]}) for code in request["codes"]]
    jobs = [Job(each.root / code["file"], each, there) for code, each in zip(request["codes"], layouts, strict=True)]
    results = parse_all(jobs, request["depth"])

    def theirs(text: str) -> str:
        return text.replace(f"{there}/", f"{request['here']}/")

    for result in results:
        for problem in result["problems"]:
            problem.update(message=theirs(problem["message"]), traceback=theirs(problem["traceback"]))
        for dag in result["dags"]:
            dag["built_in"] = theirs(dag["built_in"])
            dag["sure"], dag["likely"] = list(map(theirs, dag["sure"])), list(map(theirs, dag["likely"]))
    (folder / "answer.json").write_text(json.dumps(results))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))
