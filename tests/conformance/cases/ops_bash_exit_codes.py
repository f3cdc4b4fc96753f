"""Exit code 99 skips by default, and skip_on_exit_code replaces that default."""

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator

with DAG("ops_bash_exit_codes", schedule=None):
    BashOperator(task_id="default_skip", bash_command="echo x; exit 99") >> EmptyOperator(task_id="after_skip")
    BashOperator(task_id="one", bash_command="echo x; exit 1")
    BashOperator(task_id="custom", bash_command="exit 4", skip_on_exit_code=[3, 4])
    BashOperator(task_id="replaced", bash_command="exit 99", skip_on_exit_code=3)
    BashOperator(task_id="disabled", bash_command="exit 99", skip_on_exit_code=None)
    BashOperator(task_id="no_errexit", bash_command="false; false | true; echo carried on")
