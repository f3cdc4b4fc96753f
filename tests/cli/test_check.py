import json
import os
import re

from tests.cli.projects import lay_out
from tests.support import kubedag

HEAD = "from airflow import DAG\n"
FILES = {
    "fine": ("print('noise')\ndag = DAG('fine')", []),
    "exits": ("raise SystemExit(0)", [("error", 2, "sys.exit(0)")]),
    "vanishes": ("import os\nos._exit(0)", [("error", None, "exited with code 0")]),
    "crashes": ("import os\nos.kill(os.getpid(), 9)", [("error", None, "SIGKILL")]),
    "signalled": ("import os\nos.kill(os.getpid(), 40)", [("error", None, "killed by signal 40")]),
    "asks": ("input()", [("error", 2, "EOFError")]),
    "typo": ("dag = DAG('x'", [("error", 2, "never closed")]),
    "lacks_much": (
        "import no_such_package\nimport nor_this.one\nfrom airflow.models import Variable\n"
        "A = Variable.get('bucket')\nB = Variable.get('optional', default_var=1)\nfrom airflow.models import Base\n"
        "try:\n    import guarded\nexcept ImportError:\n    pass",
        [
            ("missing-package", 2, "Install no_such_package"),
            ("missing-package", 3, "Install nor_this"),
            ("missing-setting", 5, "Variable 'bucket'"),
            ("unsupported", 7, "database"),
        ],
    ),
    "provider": (
        "from airflow.providers.zendesk.hooks.zendesk import ZendeskHook",
        [("missing-package", 2, "apache-airflow-providers-zendesk")],
    ),
    "connection": (
        "from airflow.hooks.base import BaseHook\nBaseHook.get_connection('shop')",
        [("missing-setting", 3, "AIRFLOW_CONN_SHOP")],
    ),
    "through_a_module": ("\nimport helper", [("missing-package", 3, "helper.py:1: No module named 'absent'")]),
    "in_a_task": (
        "from airflow.decorators import task\nwith DAG('in_a_task'):\n"
        "    @task\n    def a():\n        import cv2\n"
        "    @task.virtualenv\n    def b():\n        import only_there\n    a(), b()",
        [("missing-package", 6, "opencv-python")],
    ),
    "reads_the_database": (
        "from airflow import settings\nfrom airflow.models import DagModel\n"
        "from airflow.utils.db import provide_session\n"
        "def a(model: DagModel):\n    settings.Session().query(DagModel)\n@provide_session\ndef b(session): ...",
        [("unsupported", 6, "DagModel"), ("unsupported", 6, "Session"), ("unsupported", 7, "provide_session")],
    ),
    "database_behind_guards": (
        "from common.runs import latest as newest\ndef a():\n    try: newest()\n    except KeyError: pass",
        [("unsupported", 2, "runs.py:5: kubedag does not provide airflow.models.DagRun.find")],
    ),
    "queries": (
        "from airflow.models import XCom\ndef a(dag):\n    XCom.get_many()\n    dag.get_last_dagrun()",
        [("unsupported", 4, "XCom.get_many"), ("unsupported", 5, "get_last_dagrun")],
    ),
    "wraps": (
        "import os\ntry: os.environ['ZONE']\nexcept KeyError as error: raise RuntimeError from error",
        [("missing-setting", 4, "ZONE")],
    ),
    "namesake_folder": ("import dbt.cli", [("missing-package", 2, "Install dbt")]),
    "own_module": ("import common.absent", [("error", 2, "The project has no module 'common.absent'")]),
    "constant": (
        "from airflow.models import Variable\nKEY = 'b'\nVariable.get(key='a')\nVariable.get(KEY)",
        [("missing-setting", 4, "'a'"), ("missing-setting", 5, "'b'")],
    ),
    "fixed_path": ("open('/opt/airflow/dags/helper.py')", [("unsupported", 2, "Start the path at AIRFLOW_HOME")]),
    "cycle": (
        "from kubedag import EmptyOperator as E\nwith DAG('c'):\n    (a := E(task_id='a')) >> E(task_id='b') >> a",
        [("error", 3, "has a cycle")],
    ),
    "forecast": (
        "from kubedag import BashOperator, Variable\nf = lambda: [Variable.get('late'), Variable.get('optional', 1)]\n"
        "with DAG('forecast', template_searchpath='/opt/airflow/dags/common'):\n"
        "    BashOperator(task_id='a', bash_command='python /opt/airflow/dags/helper.py {{ conn.db.host }}')",
        [],
    ),
    "environment": ("import os\nos.environ['SHOP_REGION']", [("missing-setting", 3, "variable SHOP_REGION")]),
    "finds_runs": ("from airflow.models import DagRun\nf = lambda: DagRun.find()", [("unsupported", 3, "DagRun.find")]),
    "timetable": (
        "from airflow.timetables.base import Timetable\nclass Own(Timetable): ...\ndag = DAG('own', schedule=Own())",
        [("unsupported", 4, "timetable class Own")],
    ),
}
UNLISTED = {
    "dags/helper.py": "import absent",
    "dbt/dbt_project.yml": "",
    "dags/.airflowignore": "common/",
    "dags/common/runs.py": "from airflow import models, settings\ndef latest(): return find()\n"
    "def unused(): settings.Session()\ndef find():\n    if models: models.DagRun.find()",
    "dags/uncalled.py": "from airflow.decorators import dag\n@dag\ndef never(): ...",
}


def test_the_report_says_what_each_file_needs_and_where(tmp_path):
    files = {f"dags/{name}.py": HEAD + text for name, (text, _) in FILES.items()}
    done = kubedag("check", lay_out(tmp_path, files | UNLISTED), "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, list(report), len(report["files"])) == (1, ["files"], len(FILES))
    for name, (_, expected) in FILES.items():
        (entry,) = (each for each in report["files"] if each["path"] == f"{tmp_path}/dags/{name}.py")
        assert list(entry) == ["path", "dags", "problems"]
        assert [(each["kind"], each["line"]) for each in entry["problems"]] == [each[:2] for each in expected], entry
        for problem, (_, _, words) in zip(entry["problems"], expected, strict=True):
            assert list(problem) == ["kind", "line", "message"] and words in problem["message"]
    assert [dag for entry in report["files"] for dag in entry["dags"]] == ["fine", "forecast", "in_a_task", "own"]
    assert "not set: AIRFLOW_CONN_DB (1 file), AIRFLOW_VAR_LATE (1 file)\n" in done.stderr
    assert "uncalled.py loads, but defines no DAG" in done.stderr
    assert re.findall("names (/opt/.*?),", done.stderr) == ["/opt/airflow/dags/helper.py"]


def test_a_file_that_hangs_is_stopped_at_its_line(tmp_path):
    hangs = HEAD + "import time\nwhile True:\n    try: time.sleep(600)\n    except Exception: pass"
    lay_out(
        tmp_path,
        {
            "a.py": hangs,
            "b.yaml": "{apiVersion: kubedag.io/v1alpha1, kind: Pool, metadata: {name: p}, spec: {slots: 1}}",
        },
    )
    done = kubedag("check", ".", cwd=tmp_path, env=os.environ | {"AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "1"})
    assert done.stdout.startswith("a.py:") and "Loading took more than 1 s" in done.stdout
    assert done.stdout.endswith("b.yaml: ok (pool p)\n")
    assert (done.returncode, done.stderr.strip()) == (1, "1 of 2 files are ready.")
