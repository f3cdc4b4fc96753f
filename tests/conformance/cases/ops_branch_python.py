"""BranchPythonOperator chooses from an upstream XCom and a template argument."""

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import BranchPythonOperator, PythonOperator
from airflow.utils.trigger_rule import TriggerRule


def choose(limit, ti):
    return "big" if ti.xcom_pull(task_ids="measure") > int(limit) else "small"


with DAG("ops_branch_python", schedule=None, params={"limit": 5}):
    measure = PythonOperator(task_id="measure", python_callable=lambda: 8)
    branch = BranchPythonOperator(task_id="branch", python_callable=choose, op_args=["{{ params.limit }}"])
    paths = [BashOperator(task_id=name, bash_command=f"echo {name}") for name in ["big", "small"]]
    (measure >> branch >> paths >> EmptyOperator(task_id="join", trigger_rule=TriggerRule.NONE_FAILED_MIN_ONE_SUCCESS))
