"""Airflow-style DAGs on Kubernetes.

Each name is imported when it is first used, so that a runner pays only for what its DAG needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kubedag.connections import Connection
    from kubedag.decorators.asset import asset
    from kubedag.decorators.dag import dag
    from kubedag.decorators.function import Task
    from kubedag.decorators.group import task_group
    from kubedag.decorators.operator import DecoratedOperator
    from kubedag.decorators.task import TaskDecorator, setup, task, task_decorator_factory, teardown
    from kubedag.definitions.assets import Asset, AssetAlias, AssetAll, AssetAny, Dataset, Metadata
    from kubedag.definitions.context import Context, get_current_context
    from kubedag.definitions.dag import DAG
    from kubedag.definitions.deadlines import AsyncCallback, DeadlineAlert, DeadlineReference, SyncCallback
    from kubedag.definitions.dependencies import Label, chain, chain_linear, cross_downstream
    from kubedag.definitions.mapped import MappedOperator
    from kubedag.definitions.notifier import BaseNotifier
    from kubedag.definitions.operator import BaseOperator, BaseOperatorLink
    from kubedag.definitions.params import DagParam, Param, ParamsDict
    from kubedag.definitions.references import PlainXComArg, XComArg, literal
    from kubedag.definitions.setup_teardown import context_wrapper
    from kubedag.definitions.states import DagRunState, DagRunType, State, TaskInstanceState, TriggerRule, WeightRule
    from kubedag.definitions.task_group import TaskGroup
    from kubedag.definitions.timetables import (
        AssetOrTimeSchedule,
        CronDataIntervalTimetable,
        CronTriggerTimetable,
        DeltaDataIntervalTimetable,
        DeltaTriggerTimetable,
        EventsTimetable,
        MultipleCronTriggerTimetable,
    )
    from kubedag.exceptions import AirflowException, AirflowFailException, AirflowSkipException
    from kubedag.execution.dag_run import DagRun
    from kubedag.execution.task_instance import TaskInstance
    from kubedag.hooks import BaseHook
    from kubedag.object_storage import ObjectStoragePath
    from kubedag.operators.bash import BashOperator
    from kubedag.operators.branch import BaseBranchOperator, BranchMixIn, SkipMixin
    from kubedag.operators.calendar import BranchDateTimeOperator, BranchDayOfWeekOperator, WeekDay
    from kubedag.operators.empty import EmptyOperator
    from kubedag.operators.latest_only import LatestOnlyOperator
    from kubedag.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
    from kubedag.operators.trigger import TriggerDagRunOperator
    from kubedag.operators.virtualenv import (
        BranchExternalPythonOperator,
        BranchPythonVirtualenvOperator,
        ExternalPythonOperator,
        PythonVirtualenvOperator,
    )
    from kubedag.sensors.base import BaseSensorOperator, PokeReturnValue
    from kubedag.sensors.bash import BashSensor
    from kubedag.sensors.clock import (
        DateTimeSensor,
        DateTimeSensorAsync,
        DayOfWeekSensor,
        TimeDeltaSensor,
        TimeDeltaSensorAsync,
        TimeSensor,
        TimeSensorAsync,
        WaitSensor,
    )
    from kubedag.sensors.external import ExternalTaskMarker, ExternalTaskSensor
    from kubedag.sensors.filesystem import FileSensor
    from kubedag.sensors.python import PythonSensor
    from kubedag.variables import Variable
    from kubedag.xcom import BaseXCom

__all__ = [
    "DAG",
    "AirflowException",
    "AirflowFailException",
    "AirflowSkipException",
    "Asset",
    "AssetAlias",
    "AssetAll",
    "AssetAny",
    "AssetOrTimeSchedule",
    "AsyncCallback",
    "BaseBranchOperator",
    "BaseHook",
    "BaseNotifier",
    "BaseOperator",
    "BaseOperatorLink",
    "BaseSensorOperator",
    "BaseXCom",
    "BashOperator",
    "BashSensor",
    "BranchDateTimeOperator",
    "BranchDayOfWeekOperator",
    "BranchExternalPythonOperator",
    "BranchMixIn",
    "BranchPythonOperator",
    "BranchPythonVirtualenvOperator",
    "Connection",
    "Context",
    "CronDataIntervalTimetable",
    "CronTriggerTimetable",
    "DagParam",
    "DagRun",
    "DagRunState",
    "DagRunType",
    "Dataset",
    "DateTimeSensor",
    "DateTimeSensorAsync",
    "DayOfWeekSensor",
    "DeadlineAlert",
    "DeadlineReference",
    "DecoratedOperator",
    "DeltaDataIntervalTimetable",
    "DeltaTriggerTimetable",
    "EmptyOperator",
    "EventsTimetable",
    "ExternalPythonOperator",
    "ExternalTaskMarker",
    "ExternalTaskSensor",
    "FileSensor",
    "Label",
    "LatestOnlyOperator",
    "MappedOperator",
    "Metadata",
    "MultipleCronTriggerTimetable",
    "ObjectStoragePath",
    "Param",
    "ParamsDict",
    "PlainXComArg",
    "PokeReturnValue",
    "PythonOperator",
    "PythonSensor",
    "PythonVirtualenvOperator",
    "ShortCircuitOperator",
    "SkipMixin",
    "State",
    "SyncCallback",
    "Task",
    "TaskDecorator",
    "TaskGroup",
    "TaskInstance",
    "TaskInstanceState",
    "TimeDeltaSensor",
    "TimeDeltaSensorAsync",
    "TimeSensor",
    "TimeSensorAsync",
    "TriggerDagRunOperator",
    "TriggerRule",
    "Variable",
    "WaitSensor",
    "WeekDay",
    "WeightRule",
    "XComArg",
    "asset",
    "chain",
    "chain_linear",
    "context_wrapper",
    "cross_downstream",
    "dag",
    "get_current_context",
    "literal",
    "setup",
    "task",
    "task_decorator_factory",
    "task_group",
    "teardown",
]

_EXPORTS = {
    "connections": ("Connection",),
    "decorators.asset": ("asset",),
    "decorators.dag": ("dag",),
    "decorators.function": ("Task",),
    "decorators.group": ("task_group",),
    "decorators.operator": ("DecoratedOperator",),
    "decorators.task": ("TaskDecorator", "setup", "task", "task_decorator_factory", "teardown"),
    "definitions.assets": ("Asset", "AssetAlias", "AssetAll", "AssetAny", "Dataset", "Metadata"),
    "definitions.context": ("Context", "get_current_context"),
    "definitions.dag": ("DAG",),
    "definitions.deadlines": ("AsyncCallback", "DeadlineAlert", "DeadlineReference", "SyncCallback"),
    "definitions.dependencies": ("Label", "chain", "chain_linear", "cross_downstream"),
    "definitions.mapped": ("MappedOperator",),
    "definitions.notifier": ("BaseNotifier",),
    "definitions.operator": ("BaseOperator", "BaseOperatorLink"),
    "definitions.params": ("DagParam", "Param", "ParamsDict"),
    "definitions.references": ("PlainXComArg", "XComArg", "literal"),
    "definitions.setup_teardown": ("context_wrapper",),
    "definitions.states": ("DagRunState", "DagRunType", "State", "TaskInstanceState", "TriggerRule", "WeightRule"),
    "definitions.task_group": ("TaskGroup",),
    "definitions.timetables": (
        "AssetOrTimeSchedule",
        "CronDataIntervalTimetable",
        "CronTriggerTimetable",
        "DeltaDataIntervalTimetable",
        "DeltaTriggerTimetable",
        "EventsTimetable",
        "MultipleCronTriggerTimetable",
    ),
    "exceptions": ("AirflowException", "AirflowFailException", "AirflowSkipException"),
    "execution.dag_run": ("DagRun",),
    "execution.task_instance": ("TaskInstance",),
    "hooks": ("BaseHook",),
    "object_storage": ("ObjectStoragePath",),
    "operators.bash": ("BashOperator",),
    "operators.branch": ("BaseBranchOperator", "BranchMixIn", "SkipMixin"),
    "operators.calendar": ("BranchDateTimeOperator", "BranchDayOfWeekOperator", "WeekDay"),
    "operators.empty": ("EmptyOperator",),
    "operators.latest_only": ("LatestOnlyOperator",),
    "operators.python": ("BranchPythonOperator", "PythonOperator", "ShortCircuitOperator"),
    "operators.trigger": ("TriggerDagRunOperator",),
    "operators.virtualenv": (
        "BranchExternalPythonOperator",
        "BranchPythonVirtualenvOperator",
        "ExternalPythonOperator",
        "PythonVirtualenvOperator",
    ),
    "sensors.base": ("BaseSensorOperator", "PokeReturnValue"),
    "sensors.bash": ("BashSensor",),
    "sensors.clock": (
        "DateTimeSensor",
        "DateTimeSensorAsync",
        "DayOfWeekSensor",
        "TimeDeltaSensor",
        "TimeDeltaSensorAsync",
        "TimeSensor",
        "TimeSensorAsync",
        "WaitSensor",
    ),
    "sensors.external": ("ExternalTaskMarker", "ExternalTaskSensor"),
    "sensors.filesystem": ("FileSensor",),
    "sensors.python": ("PythonSensor",),
    "variables": ("Variable",),
    "xcom": ("BaseXCom",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

# Hidden from type checkers, which would otherwise accept any name as an attribute.
if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'kubedag' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"kubedag.{_HOMES[name]}"), name)
        return value

    def __dir__():
        return __all__
