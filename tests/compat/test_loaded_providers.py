"""google's and snowflake's common operators load and compile. Nothing here runs them."""

import pytest
import yaml

from tests.support import kubedag

DAG = """
    from airflow.contrib.operators.gcs_to_bq import GoogleCloudStorageToBigQueryOperator
    from airflow.providers.google.cloud.hooks.bigquery import BigQueryHook
    from airflow.providers.google.cloud.hooks.gcs import GCSHook
    from airflow.providers.google.cloud.operators import bigquery, gcs
    from airflow.providers.google.cloud.sensors.gcs import GCSObjectExistenceSensor
    from airflow.providers.google.cloud.transfers.bigquery_to_gcs import BigQueryToGCSOperator
    from airflow.providers.google.cloud.transfers.local_to_gcs import LocalFilesystemToGCSOperator
    from airflow.providers.snowflake.hooks.snowflake import SnowflakeHook
    from airflow.providers.snowflake.hooks.snowflake_sql_api import SnowflakeSqlApiHook
    from airflow.providers.snowflake.operators import snowflake
    from airflow.providers.snowflake.transfers.copy_into_snowflake import CopyFromExternalStageToSnowflakeOperator
    from airflow.sdk import DAG, chain

    with DAG("warehouse"):
        files = gcs.GCSListObjectsOperator(task_id="files", bucket="b")
        chain(
            LocalFilesystemToGCSOperator(task_id="upload", src="a.csv", dst="a.csv", bucket="b"),
            GCSObjectExistenceSensor(task_id="wait", bucket="b", object="a.csv", deferrable=True),
            files,
        )
        chain(
            GoogleCloudStorageToBigQueryOperator.partial(
                task_id="load", bucket="b", destination_project_dataset_table="d.t"
            ).expand(source_objects=files.output),
            bigquery.BigQueryInsertJobOperator(task_id="job", configuration={"query": {"query": "SELECT 1"}}),
            bigquery.BigQueryCheckOperator(task_id="check", sql="SELECT 1"),
            BigQueryToGCSOperator(
                task_id="export", source_project_dataset_table="d.t", destination_cloud_storage_uris=["gs://b/t"]
            ),
            CopyFromExternalStageToSnowflakeOperator(task_id="copy", table="t", stage="s", file_format="csv"),
            snowflake.SnowflakeSqlApiOperator(task_id="api", sql="SELECT 1"),
            snowflake.SnowflakeCheckOperator(task_id="verify", sql="SELECT 1"),
            retired := snowflake.SnowflakeOperator(task_id="retired", sql="SELECT 1", warehouse="small"),
        )
        assert (retired.conn_id, retired.hook_params) == ("snowflake_default", {"warehouse": "small"})
"""


@pytest.mark.usefixtures("beside_airflow")
def test_the_common_operators_compile(write):
    done = kubedag("compile", write(DAG))
    assert done.returncode == 0, done.stderr
    names = "files upload wait load job check export copy api verify retired"
    assert {task["id"] for task in yaml.safe_load(done.stdout)["spec"]["tasks"]} == set(names.split())
