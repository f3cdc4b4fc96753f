"""SlackWebhookOperator as Airflow 1.10 had it, when it named its connection `http_conn_id`."""

from typing import Any

from kubedag.exceptions import Unsupported
from kubedag.module_loading import import_string

_Current = import_string("airflow.providers.slack.operators.slack_webhook.SlackWebhookOperator")


class SlackWebhookOperator(_Current):  # type: ignore[misc, valid-type]
    def __init__(self, *, http_conn_id: str | None = None, webhook_token: str | None = None, **kwargs: Any) -> None:
        if webhook_token:
            raise Unsupported("The slack provider no longer takes webhook_token: make it the connection's password")
        super().__init__(**({"slack_webhook_conn_id": http_conn_id} if http_conn_id else {}) | kwargs)
