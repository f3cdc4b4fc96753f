"""The part of a task's settings that shapes its Pod."""

from pydantic import Field

from kubedag_controller.resources.base import JsonObject, Model, Quantity


class EnvVar(Model):
    name: str = Field(min_length=1, description="The variable's name.")
    value: str | None = Field(None, description="Its value, as text. $(NAME) is not expanded.")
    value_from: JsonObject | None = Field(None, description="A Secret, ConfigMap or field to read, as in a Pod.")

    def manifest(self) -> JsonObject:
        # The kubelet would expand $(NAME) and halve $$.
        return self.dump() | ({"value": self.value.replace("$", "$$")} if self.value else {})


class Resources(Model):
    requests: dict[str, Quantity] = Field({}, description="What the task needs, such as cpu: 500m.")
    limits: dict[str, Quantity] = Field({}, description="What it may not exceed, such as memory: 2Gi.")


class SecretName(Model):
    name: str = Field(description="A Secret in the DAG's namespace.")


class PodOptions(Model):
    image: str | None = Field(None, min_length=1, description="An image with kubedag in it. Default: the runner image.")
    resources: Resources | None = Field(None, description="CPU, memory and devices of the task's container.")
    env: list[EnvVar] = Field([], description="Environment variables, added to those of the defaults.")
    service_account_name: str | None = Field(
        None, description="Run as this ServiceAccount, with its API token mounted. By default a task has no API token."
    )
    image_pull_secrets: list[SecretName] = Field([], description="Secrets for pulling the image.")
    pod_template: JsonObject | None = Field(
        None,
        description="Pod metadata and spec to merge in. Lists of named things merge by name, "
        "and the task's container is named task.",
    )
