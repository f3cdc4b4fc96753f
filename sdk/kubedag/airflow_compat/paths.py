"""Where each name of Airflow 1.10, 2 and 3 leads.

A target is `module:name`, or a module alone. Nothing is imported until it is used.
"""

EVERYTHING = "*"
"""As a name: whatever else the target module has."""

Names = dict[str, str]


def _from(module: str, names: str) -> Names:
    """`Old=New` offers the module's `New` under the name `Old`."""
    return {name.partition("=")[0]: f"{module}:{name.rpartition('=')[2]}" for name in names.split()}


def _sdk(names: str) -> Names:
    return _from("kubedag", names)


def _own(module: str, names: str) -> Names:
    return _from(f"kubedag.airflow_compat.{module}", names)


def _provider(module: str, names: str) -> Names:
    return _from(f"airflow.providers.{module}", names)


_VERSION = _own("version", "__version__=AIRFLOW_VERSION")
_CONF = _own("configuration", "conf")
_CHAINS = _sdk("chain chain_linear cross_downstream")
_LABELS = _sdk("Label EdgeModifier=Label")
_PARAMS = _sdk("Param ParamsDict DagParam")
_OPERATOR = _sdk("BaseOperator BaseOperatorLink")
_ASSETS = _sdk("Asset AssetAlias AssetAll AssetAny")
_DECORATORS = _sdk("dag task task_group setup teardown TaskDecorator")
_KWARGS = _from("kubedag.operators.calling", "determine_kwargs")
_XCOM = _sdk("BaseXCom XCom=BaseXCom") | _from("kubedag.wire", "XCOM_RETURN_KEY=RETURN_KEY")

# Each row gives Airflow's modules, without "airflow.", and what they hold.
_CORE: list[tuple[str, Names]] = [
    ("", _sdk("DAG Asset Dataset XComArg AirflowException") | _VERSION),
    ("sdk", {EVERYTHING: "kubedag", "macros": "kubedag.templating.macros"} | _CONF | _LABELS),
    ("version", _own("version", "version=AIRFLOW_VERSION")),
    ("exceptions sdk.exceptions", {EVERYTHING: "kubedag.exceptions"}),
    ("exceptions sdk.exceptions", _from("kubedag.exceptions", "AirflowRuntimeError=AirflowNotFoundException")),
    ("macros sdk.execution_time.macros", {EVERYTHING: "kubedag.templating.macros"}),
    ("decorators sdk.definitions.decorators", _DECORATORS),
    ("decorators.base sdk.bases.decorator", _sdk("DecoratedOperator Task TaskDecorator task_decorator_factory")),
    ("sdk.bases.decorator utils.operator_helpers", _KWARGS),
    ("models", _sdk("DAG Connection DagRun MappedOperator Param SkipMixin TaskInstance Variable XCom=BaseXCom")),
    ("models", _OPERATOR | _sdk("Operator=BaseOperator XComArg")),
    ("models models.dagbag", _own("dagbag", "DagBag")),
    ("utils.dag_cycle_tester", _own("dagbag", "check_cycle")),
    ("sdk sdk.definitions.context utils.dag_parsing_context", _own("dagbag", "get_parsing_context")),
    ("models.dag sdk.definitions.dag", _sdk("DAG dag")),
    ("models.baseoperator sdk.bases.operator", _OPERATOR | _CHAINS),
    ("models.baseoperatorlink sdk.bases.operatorlink", _sdk("BaseOperatorLink")),
    ("models.mappedoperator sdk.definitions.mappedoperator", _sdk("MappedOperator")),
    ("models.connection sdk.definitions.connection", _sdk("Connection")),
    ("models.variable sdk.definitions.variable", _sdk("Variable")),
    ("models.param sdk.definitions.param", _PARAMS),
    ("models.dagrun models.dag", _sdk("DagRun")),
    ("models.taskinstance", _sdk("TaskInstance Context")),
    ("sdk.types sdk.execution_time.task_runner", _sdk("RuntimeTaskInstance=TaskInstance")),
    ("sdk.types", _sdk("RuntimeTaskInstanceProtocol=TaskInstance DagRunProtocol=DagRun Operator=BaseOperator")),
    ("models.skipmixin sdk.bases.skipmixin providers.standard.utils.skipmixin", _sdk("SkipMixin")),
    ("models.xcom sdk.bases.xcom sdk.execution_time.xcom", _XCOM),
    ("models.xcom_arg sdk.definitions.xcom_arg", _sdk("XComArg PlainXComArg")),
    ("hooks.base hooks.base_hook sdk.bases.hook", _sdk("BaseHook")),
    ("notifications.basenotifier sdk.bases.notifier", _sdk("BaseNotifier")),
    (
        "assets sdk.definitions.asset",
        _ASSETS | _from("kubedag.definitions.assets", "AssetRef AssetNameRef AssetUriRef"),
    ),
    ("sdk.definitions.asset.decorators", _from("kubedag.decorators.asset", "asset AssetDefinition")),
    ("datasets", _sdk("Dataset DatasetAlias=AssetAlias DatasetAll=AssetAll DatasetAny=AssetAny")),
    ("datasets.metadata sdk.definitions.asset.metadata", _sdk("Metadata")),
    ("timetables.trigger", _sdk("CronTriggerTimetable DeltaTriggerTimetable MultipleCronTriggerTimetable")),
    ("timetables.interval", _sdk("CronDataIntervalTimetable DeltaDataIntervalTimetable")),
    ("sdk.definitions.deadline", _sdk("AsyncCallback DeadlineAlert DeadlineReference SyncCallback")),
    ("sdk.definitions.callback", _sdk("AsyncCallback SyncCallback")),
    (
        "timetables.simple",
        _from(
            "kubedag.definitions.timetables",
            "AssetTriggeredTimetable DatasetTriggeredTimetable=AssetTriggeredTimetable ContinuousTimetable "
            "NullTimetable OnceTimetable",
        ),
    ),
    ("timetables.events", _sdk("EventsTimetable")),
    ("timetables.assets", _sdk("AssetOrTimeSchedule")),
    ("timetables.datasets", _sdk("DatasetOrTimeSchedule=AssetOrTimeSchedule")),
    ("utils.context sdk.definitions.context", _sdk("Context") | _own("helpers", "context_merge")),
    ("sdk.definitions.context", _sdk("get_current_context")),
    ("utils.edgemodifier sdk.definitions.edges", _LABELS),
    ("utils.task_group sdk.definitions.taskgroup", _sdk("TaskGroup")),
    ("utils.template sdk.definitions.template", _sdk("literal")),
    ("utils.state", _sdk("State DagRunState TaskInstanceState")),
    ("utils.trigger_rule task.trigger_rule", _sdk("TriggerRule")),
    ("utils.weight_rule task.weight_rule", _sdk("WeightRule")),
    ("utils.types", _sdk("DagRunType")),
]

_STANDARD: list[tuple[str, Names]] = [
    ("operators.bash operators.bash_operator", _sdk("BashOperator")),
    ("operators.empty", _sdk("EmptyOperator")),
    ("operators.dummy operators.dummy_operator", _sdk("DummyOperator=EmptyOperator")),
    (
        "operators.python operators.python_operator",
        _sdk(
            "PythonOperator BranchPythonOperator ShortCircuitOperator PythonVirtualenvOperator ExternalPythonOperator "
            "BranchPythonVirtualenvOperator BranchExternalPythonOperator get_current_context task"
        ),
    ),
    ("operators.branch operators.branch_operator", _sdk("BaseBranchOperator BranchMixIn")),
    ("operators.datetime", _sdk("BranchDateTimeOperator")),
    ("operators.weekday", _sdk("BranchDayOfWeekOperator")),
    ("operators.latest_only operators.latest_only_operator", _sdk("LatestOnlyOperator")),
    ("operators.trigger_dagrun operators.dagrun_operator", _sdk("TriggerDagRunOperator")),
    ("sensors.external_task sensors.external_task_sensor", _sdk("ExternalTaskSensor ExternalTaskMarker")),
    ("sensors.bash", _sdk("BashSensor")),
    ("sensors.python", _sdk("PythonSensor")),
    ("sensors.filesystem", _sdk("FileSensor")),
    ("sensors.date_time sensors.date_time_sensor", _sdk("DateTimeSensor DateTimeSensorAsync")),
    ("sensors.time sensors.time_sensor", _sdk("TimeSensor TimeSensorAsync")),
    ("sensors.time_delta sensors.time_delta_sensor", _sdk("TimeDeltaSensor TimeDeltaSensorAsync WaitSensor")),
    ("sensors.weekday", _sdk("DayOfWeekSensor")),
    ("hooks.filesystem", _from("kubedag.operators.hooks", "FSHook")),
    ("hooks.subprocess", _from("kubedag.operators.hooks", "SubprocessHook")),
    ("triggers.temporal", _own("triggers", "DateTimeTrigger TimeDeltaTrigger")),
    ("utils.weekday", _sdk("WeekDay")),
]
"""Under `airflow` before version 3, and under `airflow.providers.standard` since."""

_BASES: list[tuple[str, Names]] = [
    ("operators", _sdk("BaseOperator BashOperator PythonOperator DummyOperator=EmptyOperator")),
    ("operators.sensors sensors", _sdk("ExternalTaskSensor")),
    ("sdk.bases.branch", _sdk("BaseBranchOperator BranchMixIn")),
    (
        "sensors.base sensors.base_sensor_operator operators.sensors sdk.bases.sensor",
        _sdk("BaseSensorOperator PokeReturnValue") | _own("helpers", "poke_mode_only"),
    ),
    ("contrib.sensors.bash_sensor", _sdk("BashSensor")),
    ("contrib.sensors.file_sensor", _sdk("FileSensor")),
    ("contrib.sensors.python_sensor", _sdk("PythonSensor")),
    ("contrib.sensors.weekday_sensor", _sdk("DayOfWeekSensor")),
]

_SUPPORT: list[tuple[str, Names]] = [
    ("configuration sdk.configuration", _CONF | _from("kubedag.exceptions", "AirflowConfigException")),
    ("configuration settings", _own("configuration", "AIRFLOW_HOME")),
    ("settings", _CONF | _own("timezone", "TIMEZONE=utc")),
    ("utils.timezone sdk.timezone", {EVERYTHING: "kubedag.airflow_compat.timezone"}),
    ("utils.dates", _own("timezone", "days_ago")),
    ("utils.decorators", _own("helpers", "apply_defaults")),
    (
        "utils.helpers",
        _CHAINS | _own("helpers", "at_most_one chunks exactly_one is_container merge_dicts prune_dict"),
    ),
    ("utils.strings", _own("helpers", "to_boolean")),
    ("utils.types sdk.definitions._internal.types", _own("helpers", "ArgNotSet NOTSET")),
    ("sdk.definitions._internal.types", _own("helpers", "SET_DURING_EXECUTION is_arg_set")),
    (
        "utils.module_loading sdk.module_loading sdk._shared.module_loading",
        _from("kubedag.module_loading", "import_string is_valid_dotpath iter_namespace qualname"),
    ),
    ("utils.log.logging_mixin sdk.definitions._internal.logging_mixin", _from("kubedag.logs", "LoggingMixin")),
    (
        "sdk.log utils.log.secrets_masker sdk.execution_time.secrets_masker sdk._shared.secrets_masker",
        _from("kubedag.masking", "mask_secret redact should_hide_value_for_key"),
    ),
    ("providers_manager", _from("kubedag.providers", "ProvidersManager")),
    ("lineage.hook sdk.lineage", _own("lineage", "NoOpCollector get_hook_lineage_collector")),
    ("triggers.base", _own("triggers", "BaseTrigger TriggerEvent")),
    ("providers.standard.get_provider_info", _own("version", "get_provider_info")),
    ("providers.standard.version_compat", {EVERYTHING: "kubedag.airflow_compat.version"}),
]

_MOVED_TO_PROVIDERS: list[tuple[str, Names]] = [
    ("hooks.dbapi hooks.dbapi_hook", _provider("common.sql.hooks.sql", "DbApiHook")),
    ("hooks.postgres_hook", _provider("postgres.hooks.postgres", "PostgresHook")),
    ("hooks.sqlite_hook", _provider("sqlite.hooks.sqlite", "SqliteHook")),
    ("hooks.http_hook", _provider("http.hooks.http", "HttpHook")),
    ("hooks.S3_hook", _provider("amazon.aws.hooks.s3", "S3Hook")),
    ("sensors.sql sensors.sql_sensor", _provider("common.sql.sensors.sql", "SqlSensor")),
    (
        "operators.sql",
        _provider(
            "common.sql.operators.sql",
            "BaseSQLOperator BranchSQLOperator SQLCheckOperator SQLIntervalCheckOperator SQLThresholdCheckOperator "
            "SQLValueCheckOperator",
        ),
    ),
    # A provider's own module of the same name wins over these.
    ("operators.postgres_operator providers.postgres.operators.postgres", _own("retired_sql", "PostgresOperator")),
    ("operators.sqlite_operator providers.sqlite.operators.sqlite", _own("retired_sql", "SqliteOperator")),
]


def _table() -> dict[str, Names]:
    table: dict[str, Names] = {}
    for top, rows in (
        ("airflow", [*_CORE, *_STANDARD, *_BASES, *_SUPPORT, *_MOVED_TO_PROVIDERS]),
        ("airflow.providers.standard", _STANDARD),
    ):
        for modules, names in rows:
            for module in modules.split(" "):
                table.setdefault(f"{top}.{module}".rstrip("."), {}).update(names)
    return table


PATHS = _table()
