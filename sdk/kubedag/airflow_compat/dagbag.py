"""What tests and DAG factories use to load and check DAG files."""

from pathlib import Path
from typing import NamedTuple

from kubedag.airflow_compat.configuration import conf
from kubedag.definitions.dag import DAG
from kubedag.loading import LoadError, files_in, load_file, mentions_dags


class DagBag:
    """The DAGs of a file or a folder, and what kept the others from loading. There are no examples to include."""

    def __init__(
        self, dag_folder: str | Path | None = None, include_examples: bool = False, safe_mode: bool = True
    ) -> None:
        self.dag_folder = Path(dag_folder or conf.get("core", "dags_folder"))
        self.dags: dict[str, DAG] = {}
        self.import_errors: dict[str, str] = {}
        for file in files_in(self.dag_folder) if self.dag_folder.is_dir() else [self.dag_folder]:
            if file.suffix == ".py" and file.is_file() and (not safe_mode or mentions_dags(file)):
                self.process_file(file)

    @property
    def dag_ids(self) -> list[str]:
        return list(self.dags)

    def size(self) -> int:
        return len(self.dags)

    def get_dag(self, dag_id: str) -> DAG | None:
        return self.dags.get(dag_id)

    def process_file(self, filepath: str | Path) -> list[DAG]:
        file = Path(filepath).absolute()
        try:
            dags = load_file(file)
        except LoadError as error:
            self.import_errors[str(file)] = f"{error}\n{error.traceback}"
            return []
        for dag in dags:
            if (other := self.dags.get(dag.dag_id, dag).fileloc) != dag.fileloc:
                self.import_errors[str(file)] = f"The DAG id {dag.dag_id!r} is also used in {other}"
                return []
        self.dags.update((dag.dag_id, dag) for dag in dags)
        return dags


def check_cycle(dag: DAG) -> None:
    dag.topological_sort()


class ParsingContext(NamedTuple):
    """With no ids, a factory builds all of its DAGs."""

    dag_id: str | None = None
    task_id: str | None = None


def get_parsing_context() -> ParsingContext:
    return ParsingContext()
