"""A sensor that asks a function. `@task.sensor` makes one."""

from kubedag.definitions.context import Context
from kubedag.operators.python import FunctionOperator
from kubedag.sensors.base import BaseSensorOperator, PokeReturnValue


class PythonSensor(FunctionOperator, BaseSensorOperator):
    """Waits until `python_callable` returns something true."""

    def poke(self, context: Context) -> bool | PokeReturnValue:
        answer = self.call_function(context)
        return answer if isinstance(answer, PokeReturnValue) else bool(answer)
