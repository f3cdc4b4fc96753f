"""A project laid out as Airflow teams do, for the local and the cluster tests."""

import io
import textwrap
import zipfile

SHOP = {
    "dags/.airflowignore": "drafts/\n",
    "dags/drafts/old.py": "from airflow import DAG\nraise SystemExit('ignored')\n",
    "dags/common/__init__.py": "",
    "dags/common/rates.py": "RATE = 3\n",
    "dags/common/factory.py": """
        from airflow import DAG
        from airflow.decorators import task

        def build(name):
            with DAG(f"load_{name}") as dag:
                task(task_id="say")(lambda: name)()
            return dag
    """,
    "dags/regions.json": '["east", "west"]',
    "dags/loads.py": """
        import json
        from pathlib import Path
        from common.factory import build  # Each Airflow DAG comes from there.

        for name in json.loads(Path(__file__).with_name("regions.json").read_text()):
            globals()[name] = build(name)
    """,
    "dags/ventes d'été/scripts/total.sh": "echo {{ macros.shop.double(21) }}\n",
    "dags/ventes d'été/rapport café.py": """
        from airflow import DAG
        from airflow.decorators import task
        from airflow.operators.shop import Script
        from common.rates import RATE
        from greeting import greet
        from include.units import UNIT

        with DAG("report"):
            Script(task_id="total", bash_command="scripts/total.sh")

            @task
            def gather():
                from shared import OWNER
                with open("include/prices.csv") as file:
                    return [RATE, greet(), UNIT, OWNER, file.read()]

            gather()
    """,
    "plugins/greeting.py": "def greet():\n    return 'hello'\n",
    "plugins/shop.py": """
        from airflow.operators.bash import BashOperator
        from airflow.plugins_manager import AirflowPlugin

        class Script(BashOperator): ...

        def double(number):
            return 2 * number

        class Shop(AirflowPlugin):
            name = "shop"
            macros = [double]
            operators = [Script]
    """,
    "include/units.py": "UNIT = 'kg'\n",
    "include/prices.csv": "pen,2",
    "lib/shared.py": "OWNER = 'sales'\n",
    "tests/test_dags.py": "from airflow.models import DagBag\nraise SystemExit('not a DAG file')\n",
    "pyproject.toml": '[tool.kubedag]\npaths = ["lib"]\n',
}
GATHERED = [3, "hello", "kg", "sales", "pen,2"]


def lay_out(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
    return folder


def wheel(name):
    """A package whose one module has `VALUE = 7`, by its file's name."""
    info = f"{name}-1.0.dist-info"
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(f"{name}.py", "VALUE = 7\n")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    return {f"{name}-1.0-py3-none-any.whl": buffer.getvalue()}
