"""Whole projects on a cluster: bundles, requirements, and loading files in the tasks' image."""

import json
import random

from tests.cli.projects import GATHERED, SHOP, lay_out, wheel
from tests.support import Report

WITH_A_PACKAGE = """
    import os
    import shop_prices
    from airflow import DAG
    from airflow.decorators import task

    with DAG("priced", requirements=["--no-index", "../wheels/shop_prices-1.0-py3-none-any.whl"]):
        task(task_id=f"as_{os.getuid()}")(lambda: shop_prices.VALUE)()
"""


def test_a_large_project_is_uploaded_once_and_runs_from_its_bundle(kubedag, kubectl, tmp_path):
    padding = f"# {random.randbytes(100_000).hex()}\n"
    shop = lay_out(tmp_path, SHOP | {"include/units.py": SHOP["include/units.py"] + padding})
    first, second = (kubedag("deploy", shop) for _ in range(2))
    assert (first.returncode, first.stderr.count("uploaded the code bundle")) == (0, 1), first.stderr
    assert (second.stderr, second.stdout.count("unchanged")) == ("", 3)
    report = Report(kubedag("trigger", "report", "--wait", "--json"))
    assert (report.value("gather"), report.value("total")) == (GATHERED, "42")

    lay_out(shop, {"include/prices.csv": "pen,3"})
    kubectl.apply(kubedag("compile", shop, "--dag=report").stdout)
    assert "cannot be fetched" in kubedag("trigger", "report", "--wait").stderr
    assert "uploaded the code bundle" in kubedag("compile", shop, "--upload").stderr
    kubectl("delete", "dags", "report", "load-east", "load-west")


def test_files_load_in_the_image_with_their_requirements(kubedag, tmp_path):
    wheels = {f"wheels/{name}": data for name, data in wheel("shop_prices").items()}
    broken = {"dags/broken.py": "from airflow import DAG\nimport no_such_package\n"}
    shop = lay_out(tmp_path, SHOP | wheels | broken | {"dags/priced.py": WITH_A_PACKAGE})
    checked = kubedag("check", shop, "--parse-in-image", "--json")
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
    ran = kubedag("run", shop / "dags/priced.py", "--cluster", "--parse-in-image", "--json")
    assert Report(ran).value("as_10001") == 7
