"""One Bash operator as a template for several tasks, with Jinja in its command."""

from kubedag import DAG, BashOperator

# Built outside any DAG, this is only a template.
export = BashOperator(task_id="export", bash_command="echo $TABLE-{{ ds_nodash }}.{{ params.format }}")

with DAG("templated_bash", params={"format": "csv"}):
    orders = export.override(task_id="orders", env={"TABLE": "orders"})
    customers = export.override(task_id="customers", env={"TABLE": "customers"})
    pack = export.override(
        task_id="pack",
        bash_command='echo "$FIRST + $SECOND"',
        env={"FIRST": orders.output, "SECOND": customers.output},
    )
