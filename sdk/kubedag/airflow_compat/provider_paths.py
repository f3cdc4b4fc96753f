"""The former paths of classes that now live in provider packages, or that those have dropped."""

from kubedag.airflow_compat.targets import Row, own, provider

_SQL_CHECKS = (
    "CheckOperator=SQLCheckOperator IntervalCheckOperator=SQLIntervalCheckOperator "
    "ThresholdCheckOperator=SQLThresholdCheckOperator ValueCheckOperator=SQLValueCheckOperator"
)
_SIMPLE_HTTP = provider("http.operators.http", "SimpleHttpOperator=HttpOperator")
_GCS_TO_BIGQUERY = "GoogleCloudStorageToBigQueryOperator=GCSToBigQueryOperator"

MOVED: list[Row] = [
    ("hooks.dbapi hooks.dbapi_hook", provider("common.sql.hooks.sql", "DbApiHook")),
    ("sensors.sql sensors.sql_sensor operators.sensors", provider("common.sql.sensors.sql", "SqlSensor")),
    (
        "operators.sql",
        provider(
            "common.sql.operators.sql",
            "BaseSQLOperator BranchSQLOperator SQLCheckOperator SQLIntervalCheckOperator SQLThresholdCheckOperator "
            "SQLValueCheckOperator",
        ),
    ),
    ("lineage.entities", provider("common.compat.lineage.entities", "Column File Table Tag User")),
    ("operators.check_operator", provider("common.sql.operators.sql", _SQL_CHECKS)),
    ("operators.sql_branch_operator", provider("common.sql.operators.sql", "BranchSqlOperator=BranchSQLOperator")),
    ("operators.generic_transfer", provider("common.sql.operators.generic_transfer", "GenericTransfer")),
    ("hooks.postgres_hook", provider("postgres.hooks.postgres", "PostgresHook")),
    ("operators.postgres_operator", own("retired_sql", "PostgresOperator")),
    ("hooks.sqlite_hook", provider("sqlite.hooks.sqlite", "SqliteHook")),
    ("operators.sqlite_operator", own("retired_sql", "SqliteOperator")),
    ("hooks.mysql_hook", provider("mysql.hooks.mysql", "MySqlHook")),
    ("operators.mysql_operator", own("retired_sql", "MySqlOperator")),
    ("contrib.hooks.snowflake_hook", provider("snowflake.hooks.snowflake", "SnowflakeHook")),
    ("contrib.operators.snowflake_operator", own("retired_sql", "SnowflakeOperator")),
    ("hooks.http_hook", provider("http.hooks.http", "HttpHook")),
    ("operators.http_operator", _SIMPLE_HTTP),
    ("sensors.http_sensor operators.sensors", provider("http.sensors.http", "HttpSensor")),
    ("hooks.S3_hook", provider("amazon.aws.hooks.s3", "S3Hook")),
    ("contrib.hooks.aws_hook", provider("amazon.aws.hooks.base_aws", "AwsHook=AwsBaseHook")),
    ("sensors.s3_key_sensor operators.sensors", provider("amazon.aws.sensors.s3", "S3KeySensor")),
    ("operators.s3_file_transform_operator", provider("amazon.aws.operators.s3", "S3FileTransformOperator")),
    ("contrib.operators.s3_list_operator", provider("amazon.aws.operators.s3", "S3ListOperator")),
    ("contrib.operators.s3_copy_object_operator", provider("amazon.aws.operators.s3", "S3CopyObjectOperator")),
    ("contrib.operators.s3_delete_objects_operator", provider("amazon.aws.operators.s3", "S3DeleteObjectsOperator")),
    ("contrib.hooks.ssh_hook", provider("ssh.hooks.ssh", "SSHHook")),
    ("contrib.operators.ssh_operator", provider("ssh.operators.ssh", "SSHOperator")),
    ("contrib.hooks.sftp_hook", provider("sftp.hooks.sftp", "SFTPHook")),
    ("contrib.operators.sftp_operator", provider("sftp.operators.sftp", "SFTPOperator SFTPOperation")),
    ("contrib.sensors.sftp_sensor", provider("sftp.sensors.sftp", "SFTPSensor")),
    ("contrib.hooks.ftp_hook", provider("ftp.hooks.ftp", "FTPHook FTPSHook")),
    ("contrib.sensors.ftp_sensor", provider("ftp.sensors.ftp", "FTPSensor FTPSSensor")),
    ("operators.email operators.email_operator", provider("smtp.operators.smtp", "EmailOperator")),
    ("hooks.slack_hook", provider("slack.hooks.slack", "SlackHook")),
    ("operators.slack_operator", provider("slack.operators.slack", "SlackAPIOperator SlackAPIPostOperator")),
    ("contrib.hooks.slack_webhook_hook", provider("slack.hooks.slack_webhook", "SlackWebhookHook")),
    ("contrib.operators.slack_webhook_operator", own("retired_slack", "SlackWebhookOperator")),
    ("contrib.hooks.gcs_hook", provider("google.cloud.hooks.gcs", "GoogleCloudStorageHook=GCSHook")),
    ("contrib.hooks.bigquery_hook", provider("google.cloud.hooks.bigquery", "BigQueryHook")),
    ("contrib.operators.gcs_to_bq", provider("google.cloud.transfers.gcs_to_bigquery", _GCS_TO_BIGQUERY)),
    (
        "contrib.operators.bigquery_check_operator",
        provider("google.cloud.operators.bigquery", "BigQueryCheckOperator BigQueryValueCheckOperator"),
    ),
    (
        "contrib.sensors.gcs_sensor",
        provider("google.cloud.sensors.gcs", "GoogleCloudStorageObjectSensor=GCSObjectExistenceSensor"),
    ),
]

DROPPED: list[Row] = [
    ("providers.postgres.operators.postgres", own("retired_sql", "PostgresOperator")),
    ("providers.sqlite.operators.sqlite", own("retired_sql", "SqliteOperator")),
    ("providers.mysql.operators.mysql", own("retired_sql", "MySqlOperator")),
    ("providers.snowflake.operators.snowflake", own("retired_sql", "SnowflakeOperator")),
    ("providers.http.operators.http", _SIMPLE_HTTP),
    ("providers.amazon.aws.sensors.s3_key", provider("amazon.aws.sensors.s3", "S3KeySensor")),
    ("providers.amazon.aws.operators.s3_list", provider("amazon.aws.operators.s3", "S3ListOperator")),
]
"""These need the provider, and whatever the installed version still has under such a name wins."""
