"""The base of operators whose work is a coroutine."""

import asyncio
from typing import Any

from kubedag.definitions.context import Context
from kubedag.definitions.operator import BaseOperator


class BaseAsyncOperator(BaseOperator):
    is_async = True

    async def aexecute(self, context: Context) -> Any:
        raise NotImplementedError(f"{self.task_type} does not define aexecute()")

    def execute(self, context: Context) -> Any:
        return asyncio.run(self.aexecute(context))
