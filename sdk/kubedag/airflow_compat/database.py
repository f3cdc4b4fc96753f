"""Names that need Airflow's database. They import, since shared modules and providers name them, and fail on use."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn

from kubedag.airflow_compat import absent
from kubedag.exceptions import Unsupported

NEW_SESSION = None


class _Refusing(type):
    """Of classes that serve in annotations and for nothing else."""

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unsupported(absent.explain(cls.__name__))

    def __getattr__(cls, name: str) -> NoReturn:
        # Tools that look over a module's names probe for private ones.
        raise AttributeError(name) if name.startswith("_") else Unsupported(absent.explain(cls.__name__))


def provide_session(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        error = Unsupported(absent.explain("airflow.utils.session.provide_session"))
        error.add_note(f"It decorates {function.__qualname__}.")
        raise error

    return refuse


def _absent(path: str) -> type:
    return _Refusing(f"airflow.{path}", (), {})


Session = _absent("settings.Session")
engine = _absent("settings.engine")
create_session = _absent("utils.session.create_session")
merge_conn = _absent("utils.db.merge_conn")
clear_task_instances = _absent("models.taskinstance.clear_task_instances")
DagModel = _absent("models.DagModel")
DagTag = _absent("models.DagTag")
Log = _absent("models.Log")
Pool = _absent("models.Pool")
SlaMiss = _absent("models.SlaMiss")
TaskFail = _absent("models.TaskFail")
TaskReschedule = _absent("models.TaskReschedule")
XComModel = _absent("models.xcom.XComModel")
SerializedDagModel = _absent("models.serialized_dag.SerializedDagModel")
expand_alias_to_assets = _absent("models.asset.expand_alias_to_assets")
# The compat provider imports these two along with Asset.
AssetDetails = _absent("api_fastapi.auth.managers.models.resource_details.AssetDetails")
AssetAliasDetails = _absent("api_fastapi.auth.managers.models.resource_details.AssetAliasDetails")
