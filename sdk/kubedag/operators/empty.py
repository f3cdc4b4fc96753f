"""A task that only orders other tasks."""

from kubedag.definitions.context import Context
from kubedag.definitions.operator import BaseOperator


class EmptyOperator(BaseOperator):
    """Does nothing. Unless it has callbacks or hooks to run, it gets no Pod."""

    def execute(self, context: Context) -> None:
        pass
