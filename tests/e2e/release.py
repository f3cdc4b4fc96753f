"""One installation of the chart, with a namespace of its own for DAGs."""

import base64
import os
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import boto3
import yaml
from botocore.config import Config

from tests.e2e.kubectl import CommandFailed, Kubectl, Manifest, eventually, run
from tests.e2e.tunnel import tunnel

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

CHART = "helm/kubedag"
# scripts/test gives both of its pytest runs the same one.
SESSION = f"session={os.environ.get('KUBEDAG_TEST_SESSION') or uuid.uuid4().hex}"


class Release:
    """Release NAME in namespace NAME, running the DAGs of namespace NAME-dags."""

    def __init__(self, name: str, images: Path) -> None:
        self.name = name
        self.system = Kubectl(name)
        self.dags = Kubectl(f"{name}-dags")
        self._images = images

    def reset(self) -> None:
        """Makes the namespaces, or clears out what an earlier session left in them."""
        self.system.create_namespace()
        self.dags.create_namespace()
        # The --wait of Helm 4 sometimes fails at once, or never sees the end.
        self.helm("uninstall", self.name, "--ignore-not-found")
        eventually(lambda: not self.system.list("pods", f"app.kubernetes.io/instance={self.name}"), timeout=120)
        self.system("delete", "leases", "--all")
        kinds = self.dags("api-resources", "--api-group=kubedag.io", "--output=name").split()
        ours = [("apis/kubedag.io/v1alpha1", kind.partition(".")[0]) for kind in kinds]
        # `delete --all` would send a request for each, five a second.
        for api, plural in (*ours, ("api/v1", "pods?gracePeriodSeconds=1"), ("api/v1", "events")):
            self.dags("delete", "--raw", f"/{api}/namespaces/{self.dags.namespace}/{plural}")
        eventually(lambda: not self.dags.list("pods"))

    def install(self, values: dict[str, Any]) -> None:
        # `make cluster` may have installed the CRDs on this cluster already.
        self._deploy("install", {"namespaces": [self.dags.namespace], **values}, "--take-ownership")
        self.system("label", f"deployment/{self.name}", SESSION)

    def is_of_this_session(self) -> bool:
        return bool(self.system.list("deployments", SESSION))

    def upgrade(self, values: dict[str, Any]) -> None:
        """Changes these values and keeps the rest."""
        self._deploy("upgrade", values, "--reuse-values")

    def helm(self, *arguments: str | Path, stdin: str = "") -> str:
        return run("helm", "--namespace", self.name, *arguments, stdin=stdin).stdout

    def kubedag(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        """Runs the CLI against the DAG namespace. The exit status is the caller's to check."""
        return run(Path(sys.executable).with_name("kubedag"), *arguments, "-n", self.dags.namespace, check=False)

    @property
    def config(self) -> dict[str, Any]:
        """The controller's configuration file."""
        return yaml.safe_load(self.system.get(f"configmap/{self.name}")["data"]["config.yaml"])

    @property
    def bucket(self) -> str:
        return self.config["store"]["bucket"]

    @property
    def runner_image(self) -> str:
        return self.config["taskDefaults"]["image"]

    def store_keys(self) -> list[str]:
        """The access key id and the secret key, from wherever the controller gets them."""
        [controller] = self.system.get(f"deployment/{self.name}")["spec"]["template"]["spec"]["containers"]
        env = {variable["name"]: variable for variable in controller["env"]}
        return [self._secret(env[name]["valueFrom"]) for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")]

    @contextmanager
    def s3(self) -> Iterator["S3Client"]:
        """A client for the release's store."""
        store = self.config["store"]
        endpoint = urlsplit(store["endpoint"])
        assert endpoint.hostname and endpoint.port
        service, namespace, _ = endpoint.hostname.split(".")
        key_id, secret_key = self.store_keys()
        with tunnel(Kubectl(namespace), f"service/{service}", endpoint.port) as url:
            yield boto3.client(
                "s3",
                endpoint_url=url,
                region_name=store["region"],
                aws_access_key_id=key_id,
                aws_secret_access_key=secret_key,
                config=Config(signature_version="s3v4", proxies={}),
            )

    def controllers(self) -> list[Manifest]:
        return self.system.list("pods", "app.kubernetes.io/component=controller")

    def controller(self) -> Manifest:
        """Its only Pod, once one that is being replaced has gone."""
        return eventually(lambda: pods[0] if len(pods := self.controllers()) == 1 else None)

    def controller_log(self, lines: int = -1) -> str:
        selector = f"app.kubernetes.io/instance={self.name},app.kubernetes.io/component=controller"
        return self.system("logs", "--selector", selector, f"--tail={lines}", "--ignore-errors")

    def describe(self) -> str:
        """What someone looking into a failure would ask for first."""
        return "\n".join(
            [
                self.system("get", "pods"),
                self.dags("get", "pods"),
                *(kubectl("events", "--types=Warning")[-3000:] for kubectl in (self.system, self.dags)),
                self.controller_log(lines=100),
            ]
        )

    def _deploy(self, verb: str, values: dict[str, Any], option: str) -> None:
        arguments = ["--values", self._images, "--values", "-", "--wait", "--timeout=2m", option]
        try:
            self.helm(verb, self.name, CHART, *arguments, stdin=yaml.safe_dump(values))
        except CommandFailed as error:
            error.add_note(self.describe())
            raise

    def _secret(self, source: Manifest) -> str:
        reference = source["secretKeyRef"]
        return base64.b64decode(self.system.get(f"secret/{reference['name']}")["data"][reference["key"]]).decode()
