"""The secrets among the values of `run --cluster --env`, which must not stand in the DAG or its Pods' specs."""

import secrets

from kubedag.masking import forgetting, known_secrets, mask_secret
from kubedag_cli.errors import BadInput
from kubedag_controller.cluster.api import Body, Kube, Refused, path
from kubedag_runner.secrecy import mask_environment


class RunSecret:
    def __init__(self, env: dict[str, str]) -> None:
        self._name = f"kubedag-env-{secrets.token_hex(6)}"
        self._hidden = {name: text for name, text in env.items() if _holds_secret(name, text)}
        self.variables: list[Body] = [
            {"name": name, "valueFrom": {"secretKeyRef": {"name": self._name, "key": name}}}
            if name in self._hidden
            else {"name": name, "value": text}
            for name, text in env.items()
        ]
        self.urls: list[str] = []
        """That of the Secret, once there is one."""

    async def create(self, kube: Kube, owner: Body) -> None:
        if not self._hidden:
            return
        metadata = {"name": self._name, "ownerReferences": [owner]}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": self._hidden}
        try:
            await kube.call("POST", path("secrets", kube.namespace), secret)
        except Refused as error:
            if error.status != 403:
                raise
            raise BadInput(
                f"--env {min(self._hidden)} holds a secret, and no Secret can be made for it: {error}. "
                "Use `kubedag connections set` or `kubedag variables set`"
            ) from None
        self.urls.append(path("secrets", kube.namespace, self._name))


def _holds_secret(name: str, text: str) -> bool:
    with forgetting():
        mask_environment({name: text})
        mask_secret(text, name)
        return any(secret in text for secret in known_secrets())
