"""The UI as the chart serves it."""

import pytest

from tests.chart.test_chart import HelmError, pytestmark, render

__all__ = ["pytestmark"]


def of_ui(**ui):
    manifests = render(ui=ui)
    return {each["kind"]: each for each in manifests if each["metadata"]["name"] == "kubedag-ui"}


def test_it_is_off_by_default_and_its_pod_has_no_token():
    assert of_ui() == {}
    found = of_ui(enabled=True, tlsSecretName="inner")
    assert found.keys() == {"Deployment", "Service"}
    pod = found["Deployment"]["spec"]["template"]["spec"]
    assert pod["automountServiceAccountToken"] is False and "serviceAccountName" not in pod
    assert pod["containers"][0]["startupProbe"]["httpGet"]["scheme"] == "HTTPS"


def test_the_ingress_serves_the_host_of_the_url_with_tls():
    ingress = {"enabled": True, "className": "nginx", "tlsSecretName": "outer"}
    spec = of_ui(enabled=True, url="https://dags.example.com:8443/", ingress=ingress)["Ingress"]["spec"]
    assert spec["tls"] == [{"hosts": ["dags.example.com"], "secretName": "outer"}]
    assert (spec["ingressClassName"], spec["rules"][0]["host"]) == ("nginx", "dags.example.com")


@pytest.mark.parametrize("url", ["", "http://dags.example.com", "https://example.com/dags"])
def test_an_ingress_that_would_expose_tokens_is_refused(url):
    with pytest.raises(HelmError, match="with https and no path"):
        of_ui(enabled=True, url=url, ingress={"enabled": True})
