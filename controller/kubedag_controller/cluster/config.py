"""The controller's settings, as the chart writes them."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from kubedag.wire import UI_URL
from kubedag_controller.resources.base import Duration, JsonObject, Model
from kubedag_controller.resources.pod import PodOptions


class StoreConfig(Model):
    bucket: str = Field(min_length=1)
    prefix: str = ""
    endpoint: str | None = None
    region: str | None = None
    create_bucket: bool = False
    authority_file: str | None = None
    """What the endpoint's certificate is checked against, in place of the public authorities."""

    @property
    def authority(self) -> str | None:
        return Path(self.authority_file).read_text() if self.authority_file else None


class RetentionConfig(Model):
    runs: int = Field(100, ge=1)
    age: Duration = 30 * 86400


class StartGrace(Model):
    """How long a Pod may take to start."""

    broken: Duration = 120
    pending: Duration = 30 * 60
    """A node may be on its way, or a large image."""


class MetricsConfig(Model):
    token_file: str | None = None
    """Whoever shows what it holds sees the names of namespaces, DAGs and Pools."""
    max_dags: int = Field(500, ge=0)


class Config(Model):
    namespace: str
    name: str
    """Of its Service and its Lease."""
    port: int = 8080
    tls_folder: str | None = None
    """Where tls.crt, tls.key and ca.crt are, if it serves TLS."""
    namespaces: list[str] = Field([])
    """Where DAGs may live. Empty means everywhere."""
    max_pods: int = Field(500, ge=1)
    start_grace: StartGrace = StartGrace()
    log_level: str = "info"
    ui_url: str = UI_URL
    """Where people open the UI, for the links that tasks give out."""
    log_format: Literal["text", "json"] = "text"
    metrics: MetricsConfig = MetricsConfig()
    retention: RetentionConfig = RetentionConfig()
    store: StoreConfig
    task_defaults: PodOptions
    queues: dict[str, PodOptions] = Field({})
    """What the tasks of each queue have, over the defaults."""
    env_from: list[JsonObject] = Field([])
    """The Secrets and ConfigMaps that give runners their Connections and Variables."""

    @property
    def scheme(self) -> str:
        return "https" if self.tls_folder else "http"

    @property
    def host(self) -> str:
        return f"{self.name}.{self.namespace}.svc"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.host}:{self.port}"

    @property
    def authority(self) -> str | None:
        """What runners check the controller's certificate against. It is read each time, since it can be renewed."""
        return Path(self.tls_folder, "ca.crt").read_text() if self.tls_folder else None
