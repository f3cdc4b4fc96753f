"""Whole projects on a cluster: bundles, requirements, and loading files in the tasks' image."""

import json
import random
import re

import yaml

from tests.cli.projects import GATHERED, SHOP, lay_out, wheel
from tests.e2e.dags import unique
from tests.e2e.kubectl import run
from tests.support import ROOT, Report

WITH_PACKAGES = """
    import in_image
    import on_demand
    from airflow import DAG
    from airflow.decorators import task

    with DAG("priced", requirements=["--no-index", "../wheels/on_demand-1.0-py3-none-any.whl"]):
        task(task_id="price")(lambda: [in_image.VALUE + on_demand.VALUE, __file__.startswith("/shop/")])()
"""


def test_a_large_project_is_uploaded_once_and_runs_from_its_bundle(kubedag, kubectl, tmp_path):
    padding = f"# {random.randbytes(100_000).hex()}\n"
    shop = lay_out(tmp_path, SHOP | {"include/units.py": SHOP["include/units.py"] + padding})
    first, second = (kubedag("deploy", shop) for _ in range(2))
    # The factory's two DAGs share one.
    assert (first.returncode, first.stderr.count("uploaded the code bundle")) == (0, 2), first.stderr
    assert (second.stderr, second.stdout.count("unchanged")) == ("", 3)
    report = Report(kubedag("trigger", "report", "--wait", "--json"))
    assert (report.value("gather"), report.value("total")) == (GATHERED, "42")

    lay_out(shop, {"include/prices.csv": "pen,3"})
    kubectl.apply(kubedag("compile", shop, "--dag=report").stdout)
    assert "cannot be fetched" in kubedag("trigger", "report", "--wait").stderr
    assert "uploaded the code bundle" in kubedag("compile", shop, "--upload").stderr
    kubectl("delete", "dags", "report", "load-east", "load-west")


def documented_dockerfile(images):
    shown = re.search(r"```dockerfile\nFROM \S+\n(.*?)```", (ROOT / "docs/packages.md").read_text(), re.DOTALL)[1]
    tag = yaml.safe_load(images.read_text())["runner"]["image"]["tag"]
    return f"FROM localhost/kubedag-runner:{tag}\nCOPY . /shop\n{shown}"


def test_files_load_in_an_image_whose_packages_this_machine_lacks(kubedag, cluster, images, tmp_path):
    files = {f"wheels/{name}": data for name, data in (wheel("in_image") | wheel("on_demand")).items()} | {
        "dags/broken.py": "from airflow import DAG\nimport no_such_package\n",
        "dags/priced.py": WITH_PACKAGES,
        "requirements.txt": "--no-index\n--find-links /shop/wheels\nin_image\n",
        "Dockerfile": documented_dockerfile(images),
    }
    shop = lay_out(tmp_path, SHOP | files)
    run(cluster, "build", image := f"localhost/{unique('shop')}:1", shop)
    flags = (f"--image={image}", "--parse-in-image", "--json")

    checked = kubedag("check", shop, *flags)
    assert checked.returncode == 1 and checked.stdout, checked.stderr
    found = {
        file["path"].rpartition("/")[2]: [*file["dags"], *((each["kind"], each["line"]) for each in file["problems"])]
        for file in json.loads(checked.stdout)["files"]
    }
    assert found == {
        "broken.py": [("missing-package", 2)],
        "loads.py": ["load_east", "load_west"],
        "priced.py": ["priced"],
        "rapport café.py": ["report"],
    }, checked.stdout
    assert Report(kubedag("run", shop / "dags/priced.py", "--cluster", *flags)).value("price") == [14, False]
    from_the_image = kubedag("run", shop, "--dag=priced", "--cluster", "--code-in-image=/shop", *flags)
    assert Report(from_the_image).value("price") == [14, True]
