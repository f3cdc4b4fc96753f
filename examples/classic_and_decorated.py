"""Classic operators and decorated tasks, passing values both ways."""

from kubedag import DAG, BashOperator, EmptyOperator, PythonOperator, task


def describe(words, ti):
    ti.xcom_push(key="longest", value=max(words, key=len))
    return len(words)


with DAG("classic_and_decorated"):

    @task
    def split(text: str) -> list[str]:
        return text.split()

    @task
    def report(count: int, longest: str) -> str:
        return f"{count} words, the longest being {longest}"

    sentence = BashOperator(task_id="sentence", bash_command="echo values travel in both directions")
    described = PythonOperator(task_id="describe", python_callable=describe, op_args=[split(sentence.output)])

    EmptyOperator(task_id="start") >> sentence
    report(described.output, described.output["longest"])
