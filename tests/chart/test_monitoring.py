"""What the chart renders for metrics, alerts and lineage."""

import pytest
import yaml

from tests.chart.test_chart import CHART, OWN_STORE, HelmError, config, env, of_kind, pod, pytestmark, render

__all__ = ["pytestmark"]


def test_the_service_monitor_has_the_token_and_the_job_that_the_controller_and_the_alerts_expect():
    metrics = {
        "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
        "alerts": {"enabled": True, "without": ["KubedagDagFailing"]},
    }
    controller = {"tlsSecretName": "tls", "logFormat": "json"}
    lineage = {"url": "https://marquez", "apiKey": {"secretName": "marquez"}}
    manifests = render(namespace="data", metrics=metrics, controller=controller, lineage=lineage, **OWN_STORE)
    [secret], [monitor], [rule] = (of_kind(manifests, kind) for kind in ("Secret", "ServiceMonitor", "PrometheusRule"))
    [endpoint], name = monitor["spec"]["endpoints"], secret["metadata"]["name"]
    assert endpoint["authorization"]["credentials"] == {"name": name, "key": "token"} and secret["data"]["token"]
    assert (endpoint["scheme"], endpoint["tlsConfig"]["serverName"]) == ("https", "kubedag.data.svc")
    assert monitor["metadata"]["labels"]["release"] == "prometheus"
    selector = monitor["spec"]["selector"]["matchLabels"].items()
    assert sum(selector <= each["metadata"]["labels"].items() for each in of_kind(manifests, "Service")) == 1
    assert {"name": "metrics", "secret": {"secretName": name, "optional": True}} in pod(manifests)["spec"]["volumes"]
    assert config(manifests)["metrics"]["tokenFile"] == "/etc/kubedag-metrics/token"
    assert env(pod(manifests))["OPENLINEAGE_API_KEY"] == {"secretKeyRef": {"name": "marquez", "key": "apiKey"}}

    job = endpoint["relabelings"][0]["replacement"]
    groups = yaml.safe_load((CHART / "files/alerts.yaml").read_text().replace('job="kubedag"', f'job="{job}"'))[
        "groups"
    ]
    for group in groups:
        group["rules"] = [each for each in group["rules"] if each["alert"] != "KubedagDagFailing"]
    assert job == "data-kubedag" and rule["spec"]["groups"] == groups


def test_leaving_out_an_unknown_alert_is_refused():
    with pytest.raises(HelmError, match="names Nope, and there is no such alert"):
        render(metrics={"alerts": {"enabled": True, "without": ["Nope"]}}, **OWN_STORE)
