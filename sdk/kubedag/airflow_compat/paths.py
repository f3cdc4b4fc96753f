"""Where each name of Airflow 1.10, 2 and 3 leads. Nothing is imported until it is used."""

from kubedag.airflow_compat.container_paths import CONTAINERS
from kubedag.airflow_compat.provider_paths import DROPPED, MOVED
from kubedag.airflow_compat.targets import EVERYTHING, Names, Row, from_module, own, sdk

_VERSION = own("version", "__version__=AIRFLOW_VERSION")
_CONF = own("configuration", "conf")
_CHAINS = sdk("chain chain_linear cross_downstream")
_LABELS = sdk("Label EdgeModifier=Label")
_PARAMS = sdk("Param ParamsDict DagParam")
_OPERATOR = sdk("BaseOperator BaseOperatorLink")
_ASSETS = sdk("Asset AssetAlias AssetAll AssetAny")
_DECORATORS = sdk("dag task task_group setup teardown TaskDecorator")
_KWARGS = from_module("kubedag.operators.calling", "determine_kwargs")
_XCOM = sdk("BaseXCom XCom=BaseXCom") | from_module("kubedag.wire", "XCOM_RETURN_KEY=RETURN_KEY")

_CORE: list[Row] = [
    ("", sdk("DAG Asset Dataset XComArg AirflowException") | _VERSION),
    ("sdk", {EVERYTHING: "kubedag", "macros": "kubedag.templating.macros"} | _CONF | _LABELS),
    ("version", own("version", "version=AIRFLOW_VERSION")),
    ("exceptions sdk.exceptions", {EVERYTHING: "kubedag.exceptions"}),
    ("exceptions sdk.exceptions", from_module("kubedag.exceptions", "AirflowRuntimeError=AirflowNotFoundException")),
    ("macros sdk.execution_time.macros", {EVERYTHING: "kubedag.templating.macros"}),
    ("decorators sdk.definitions.decorators", _DECORATORS),
    ("decorators.base sdk.bases.decorator", sdk("DecoratedOperator Task TaskDecorator task_decorator_factory")),
    ("sdk.bases.decorator utils.operator_helpers", _KWARGS),
    ("models", sdk("DAG Connection DagRun MappedOperator Param SkipMixin TaskInstance Variable XCom=BaseXCom")),
    ("models", _OPERATOR | sdk("Operator=BaseOperator XComArg")),
    ("models models.dagbag", own("dagbag", "DagBag")),
    ("utils.dag_cycle_tester", own("dagbag", "check_cycle")),
    ("sdk sdk.definitions.context utils.dag_parsing_context", own("dagbag", "get_parsing_context")),
    ("models.dag sdk.definitions.dag", sdk("DAG dag")),
    ("models.baseoperator sdk.bases.operator", _OPERATOR | _CHAINS),
    ("models.baseoperatorlink sdk.bases.operatorlink", sdk("BaseOperatorLink")),
    ("models.mappedoperator sdk.definitions.mappedoperator", sdk("MappedOperator")),
    (
        "models.abstractoperator sdk.definitions._internal.abstractoperator",
        from_module("kubedag.definitions.node", "AbstractOperator=TaskNode"),
    ),
    (
        "models.taskmixin sdk.definitions._internal.mixins",
        from_module("kubedag.definitions.dependencies", "DependencyMixin=Linkable"),
    ),
    ("models.connection sdk.definitions.connection", sdk("Connection")),
    ("models.variable sdk.definitions.variable", sdk("Variable")),
    ("models.param sdk.definitions.param", _PARAMS),
    ("models.dagrun models.dag", sdk("DagRun")),
    ("models.taskinstance", sdk("TaskInstance Context")),
    (
        "models.taskinstance models.taskinstancekey sdk.types",
        from_module("kubedag.execution.dag_run", "TaskInstanceKey"),
    ),
    ("sdk.types sdk.execution_time.task_runner", sdk("RuntimeTaskInstance=TaskInstance")),
    ("sdk.types", sdk("RuntimeTaskInstanceProtocol=TaskInstance DagRunProtocol=DagRun Operator=BaseOperator")),
    ("models.skipmixin sdk.bases.skipmixin providers.standard.utils.skipmixin", sdk("SkipMixin")),
    ("models.xcom sdk.bases.xcom sdk.execution_time.xcom", _XCOM),
    ("models.xcom_arg sdk.definitions.xcom_arg", sdk("XComArg PlainXComArg")),
    ("hooks.base hooks.base_hook sdk.bases.hook", sdk("BaseHook")),
    ("notifications.basenotifier sdk.bases.notifier", sdk("BaseNotifier")),
    (
        "assets sdk.definitions.asset",
        _ASSETS | from_module("kubedag.definitions.assets", "AssetRef AssetNameRef AssetUriRef"),
    ),
    ("sdk.definitions.asset.decorators", from_module("kubedag.decorators.asset", "asset AssetDefinition")),
    ("datasets", sdk("Dataset DatasetAlias=AssetAlias DatasetAll=AssetAll DatasetAny=AssetAny")),
    ("datasets.metadata sdk.definitions.asset.metadata", sdk("Metadata")),
    ("timetables.trigger", sdk("CronTriggerTimetable DeltaTriggerTimetable MultipleCronTriggerTimetable")),
    ("timetables.interval", sdk("CronDataIntervalTimetable DeltaDataIntervalTimetable")),
    ("sdk.definitions.deadline", sdk("AsyncCallback DeadlineAlert DeadlineReference SyncCallback")),
    ("sdk.definitions.callback", sdk("AsyncCallback SyncCallback")),
    (
        "timetables.simple",
        from_module(
            "kubedag.definitions.timetables",
            "AssetTriggeredTimetable DatasetTriggeredTimetable=AssetTriggeredTimetable ContinuousTimetable "
            "NullTimetable OnceTimetable",
        ),
    ),
    ("timetables.base", from_module("kubedag.definitions.timetables", "Timetable")),
    ("sdk sdk.bases.timetable", from_module("kubedag.definitions.timetables", "BaseTimetable=Timetable")),
    ("timetables.base", own("custom_timetables", "DagRunInfo DataInterval TimeRestriction")),
    ("plugins_manager sdk.plugins_manager", own("plugins", "AirflowPlugin")),
    ("io.path sdk.io sdk.io.path", sdk("ObjectStoragePath")),
    ("timetables.events", sdk("EventsTimetable")),
    ("timetables.assets", sdk("AssetOrTimeSchedule")),
    ("timetables.datasets", sdk("DatasetOrTimeSchedule=AssetOrTimeSchedule")),
    ("utils.context sdk.definitions.context", sdk("Context") | own("helpers", "context_merge")),
    ("sdk.definitions.context", sdk("get_current_context")),
    ("utils.edgemodifier sdk.definitions.edges", _LABELS),
    ("utils.task_group sdk.definitions.taskgroup", sdk("TaskGroup")),
    ("utils.template sdk.definitions.template", sdk("literal")),
    ("utils.state", sdk("State DagRunState TaskInstanceState")),
    ("utils.trigger_rule task.trigger_rule", sdk("TriggerRule")),
    ("utils.weight_rule task.weight_rule", sdk("WeightRule")),
    ("utils.types", sdk("DagRunType")),
]

_STANDARD: list[Row] = [
    ("operators.bash operators.bash_operator", sdk("BashOperator")),
    ("operators.empty", sdk("EmptyOperator")),
    ("operators.dummy operators.dummy_operator", sdk("EmptyOperator DummyOperator=EmptyOperator")),
    (
        "operators.python operators.python_operator",
        sdk(
            "PythonOperator BranchPythonOperator ShortCircuitOperator PythonVirtualenvOperator ExternalPythonOperator "
            "BranchPythonVirtualenvOperator BranchExternalPythonOperator get_current_context task"
        ),
    ),
    ("operators.branch operators.branch_operator", sdk("BaseBranchOperator BranchMixIn")),
    ("operators.datetime", sdk("BranchDateTimeOperator")),
    ("operators.weekday", sdk("BranchDayOfWeekOperator")),
    ("operators.latest_only operators.latest_only_operator", sdk("LatestOnlyOperator")),
    ("operators.trigger_dagrun operators.dagrun_operator", sdk("TriggerDagRunOperator")),
    ("sensors.external_task sensors.external_task_sensor", sdk("ExternalTaskSensor ExternalTaskMarker")),
    ("sensors.bash", sdk("BashSensor")),
    ("sensors.python", sdk("PythonSensor")),
    ("sensors.filesystem", sdk("FileSensor")),
    ("sensors.date_time sensors.date_time_sensor", sdk("DateTimeSensor DateTimeSensorAsync")),
    ("sensors.time sensors.time_sensor", sdk("TimeSensor TimeSensorAsync")),
    ("sensors.time_delta sensors.time_delta_sensor", sdk("TimeDeltaSensor TimeDeltaSensorAsync WaitSensor")),
    ("sensors.weekday", sdk("DayOfWeekSensor")),
    ("hooks.filesystem", from_module("kubedag.operators.hooks", "FSHook")),
    ("hooks.subprocess", from_module("kubedag.operators.hooks", "SubprocessHook")),
    ("triggers.temporal", own("triggers", "DateTimeTrigger TimeDeltaTrigger")),
    ("utils.weekday", sdk("WeekDay")),
]
"""Under `airflow` before version 3, and under `airflow.providers.standard` since."""

_BASES: list[Row] = [
    ("operators", sdk("BaseOperator BashOperator PythonOperator BranchPythonOperator DummyOperator=EmptyOperator")),
    ("operators.sensors sensors", sdk("BaseSensorOperator ExternalTaskSensor TimeDeltaSensor TimeSensor")),
    ("hooks", sdk("BaseHook")),
    ("utils", own("helpers", "apply_defaults")),
    ("sdk.bases.branch", sdk("BaseBranchOperator BranchMixIn")),
    (
        "sensors.base sensors.base_sensor_operator operators.sensors sdk.bases.sensor",
        sdk("BaseSensorOperator PokeReturnValue") | own("helpers", "poke_mode_only"),
    ),
    ("contrib.sensors.bash_sensor", sdk("BashSensor")),
    ("contrib.sensors.file_sensor", sdk("FileSensor")),
    ("contrib.sensors.python_sensor", sdk("PythonSensor")),
    ("contrib.sensors.weekday_sensor", sdk("DayOfWeekSensor")),
]

_SUPPORT: list[Row] = [
    ("configuration sdk.configuration", _CONF | from_module("kubedag.exceptions", "AirflowConfigException")),
    ("configuration settings", own("configuration", "AIRFLOW_HOME")),
    ("settings", own("configuration", "DAGS_FOLDER PLUGINS_FOLDER")),
    ("settings", _CONF | own("timezone", "TIMEZONE=utc")),
    ("utils.timezone sdk.timezone", {EVERYTHING: "kubedag.airflow_compat.timezone"}),
    ("utils.dates", own("timezone", "days_ago")),
    ("utils.decorators", own("helpers", "apply_defaults")),
    (
        "utils.helpers",
        _CHAINS | own("helpers", "at_most_one chunks exactly_one is_container merge_dicts prune_dict"),
    ),
    ("utils.operator_helpers sdk.execution_time.context", own("helpers", "context_to_airflow_vars")),
    ("utils.file", from_module("tempfile", "TemporaryDirectory")),
    ("utils.strings", own("helpers", "to_boolean")),
    ("utils.types sdk.definitions._internal.types", own("helpers", "ArgNotSet NOTSET")),
    ("sdk.definitions._internal.types", own("helpers", "SET_DURING_EXECUTION is_arg_set")),
    (
        "utils.module_loading sdk.module_loading sdk._shared.module_loading",
        from_module("kubedag.module_loading", "import_string is_valid_dotpath iter_namespace qualname"),
    ),
    ("utils.log.logging_mixin sdk.definitions._internal.logging_mixin", from_module("kubedag.logs", "LoggingMixin")),
    (
        "sdk.log utils.log.secrets_masker sdk.execution_time.secrets_masker sdk._shared.secrets_masker",
        from_module("kubedag.masking", "mask_secret redact should_hide_value_for_key"),
    ),
    ("providers_manager", from_module("kubedag.providers", "ProvidersManager")),
    ("stats sdk.observability.stats", own("stats", "Stats")),
    ("typing_compat", from_module("typing", "Literal ParamSpec Protocol Self TypedDict TypeGuard runtime_checkable")),
    ("compat.functools", from_module("functools", "cache cached_property")),
    ("lineage.hook sdk.lineage", own("lineage", "NoOpCollector get_hook_lineage_collector")),
    ("triggers.base", own("triggers", "BaseTrigger BaseEventTrigger=BaseTrigger StartTriggerArgs TriggerEvent")),
    ("triggers.base", own("triggers", "TaskFailedEvent TaskSkippedEvent TaskSuccessEvent")),
    ("utils.email", from_module("kubedag.mail", "send_email send_email_smtp=send_email get_email_address_list")),
    ("providers.standard.get_provider_info", own("version", "get_provider_info")),
    ("providers.standard.version_compat", {EVERYTHING: "kubedag.airflow_compat.version"}),
]

_FOR_PROVIDERS: list[Row] = [
    ("sdk sdk.bases.operator", own("async_operator", "BaseAsyncOperator")),
    ("decorators.base sdk.bases.decorator", own("provider_tools", "get_unique_task_id is_async_callable")),
    ("utils.deprecation_tools", own("provider_tools", "add_deprecated_classes")),
    ("utils.hashlib_wrapper", own("provider_tools", "md5")),
    ("utils.helpers", own("provider_tools", "convert_camel_to_snake")),
    ("utils.platform", from_module("getpass", "getuser")),
    ("utils.process_utils", from_module("kubedag.execution.surroundings", "patch_environ")),
    ("utils.timeout sdk.execution_time.timeout", own("provider_tools", "timeout")),
    ("utils.yaml", from_module("yaml", "dump safe_dump safe_load safe_load_all YAMLError")),
]

_DATABASE: list[Row] = [
    ("settings", own("database", "Session engine")),
    ("utils.session utils.db", own("database", "create_session provide_session")),
    ("utils.db", own("database", "merge_conn")),
    ("models models.taskinstance", own("database", "clear_task_instances")),
    ("utils.session", own("database", "NEW_SESSION")),
    ("models models.dag", own("database", "DagModel DagTag")),
    ("models models.log", own("database", "Log")),
    ("models models.pool", own("database", "Pool")),
    ("models models.slamiss", own("database", "SlaMiss")),
    ("models models.taskfail", own("database", "TaskFail")),
    ("models models.taskreschedule", own("database", "TaskReschedule")),
    ("models.xcom", own("database", "XComModel")),
    ("models.serialized_dag", own("database", "SerializedDagModel")),
    ("models.asset", own("database", "expand_alias_to_assets")),
    ("api_fastapi.auth.managers.models.resource_details", own("database", "AssetDetails AssetAliasDetails")),
]


def _table() -> dict[str, Names]:
    table: dict[str, Names] = {}
    for top, rows in (
        (
            "airflow",
            [*_CORE, *_STANDARD, *_BASES, *_SUPPORT, *_FOR_PROVIDERS, *_DATABASE, *MOVED, *DROPPED, *CONTAINERS],
        ),
        ("airflow.providers.standard", _STANDARD),
    ):
        for modules, names in rows:
            for module in modules.split(" "):
                table.setdefault(f"{top}.{module}".rstrip("."), {}).update(names)
    return table


PATHS = _table()
