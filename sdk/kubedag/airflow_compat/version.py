"""The Airflow that kubedag passes for. Providers choose their imports by its version."""

from typing import Any

AIRFLOW_VERSION = "3.3.2"
AIRFLOW_V_3_0_PLUS = AIRFLOW_V_3_1_PLUS = AIRFLOW_V_3_2_PLUS = AIRFLOW_V_3_3_PLUS = True
AIRFLOW_V_3_4_PLUS = False


def get_provider_info() -> dict[str, Any]:
    """Answers the standard provider's entry point where that package is installed, since the SDK takes its place."""
    return {"package-name": "apache-airflow-providers-standard"}
