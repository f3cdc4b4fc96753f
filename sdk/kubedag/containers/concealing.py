"""Moves secrets out of a Pod's spec, which all who may list Pods can read, and into a Secret that the Pod owns."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, Final
from urllib.parse import unquote

from kubedag.containers.manifests import Manifest, containers_of, verbatim
from kubedag.exceptions import AirflowException
from kubedag.masking import UNMISTAKABLE, forms_of, known_secrets, redact, texts_in
from kubedag.wire import OWN_SECRET, PodOrder

_REFERENCE: Final = re.compile(r"\$\([-.\w]+\)")
# A Variable called `pull_secret` or `service_account` counts as a secret, and holds the name of one.
_NAMES_AN_OBJECT: Final = re.compile(r"(\.name|Name|\.key)$")


def concealed(pod: Manifest, options: Manifest, *, private: Collection[str], inputs: Any) -> PodOrder:
    """`private` names variables that are secret whatever they hold. `inputs` is what the Pod was made from."""
    pod, options = json.loads(json.dumps([pod, options]))
    # The other options stand in the DAG's resource, which was checked when it was compiled.
    pods = [pod, options.get("podTemplate") or {}]
    texts = "\0".join(text for _, text in texts_in([pods, inputs], ""))
    secrets = [each for each in known_secrets() if each in texts or verbatim(each) in texts]
    vault = _Vault(secrets)
    for each in pods:
        for container in containers_of(each):
            vault.empty(container, private)
        _refuse(each, [secret for secret in secrets if len(secret) >= UNMISTAKABLE])
    hidden = {form for secret in secrets for each in (secret, unquote(secret)) for form in forms_of(each)}
    return PodOrder(pod=pod, options=options, secret=vault.data, hidden=sorted(hidden))


class _Vault:
    def __init__(self, secrets: list[str]) -> None:
        self.data: dict[str, str] = {}
        # Where an operator has not escaped a secret's dollars, they are still not meant for the kubelet.
        self._spellings = {each: each for each in secrets} | {verbatim(each): each for each in secrets}
        longest_first = map(re.escape, sorted(self._spellings, key=len, reverse=True))
        self._token = re.compile("|".join([*longest_first, r"\$\$", r"\$\([^)]*\)", r"[^$]", r"\$"]))

    def empty(self, container: Manifest, private: Collection[str]) -> None:
        """The kubelet puts each text together again, exactly as it would have expanded it."""
        added: list[Manifest] = []

        def joined(text: str) -> str:
            pieces = []
            for piece, is_reference in self._pieces(text):
                if not is_reference:
                    source = self._source(piece)
                    added.append({"name": (key := source["secretKeyRef"]["key"]), "valueFrom": source})
                pieces.append(piece if is_reference else f"$({key})")
            return "".join(pieces)

        for variable in container.get("env") or ():
            if (text := variable.get("value")) and (variable["name"] in private or self._holds(text)):
                match list(self._pieces(text)):
                    case [(whole, False)]:
                        del variable["value"]
                        variable["valueFrom"] = self._source(whole)
                    case _:
                        variable["value"] = joined(text)
        for field in filter(container.get, ("command", "args")):
            container[field] = [joined(word) if self._holds(word) else word for word in container[field]]
        if added:
            container["env"] = [*added, *(container.get("env") or ())]

    def _holds(self, text: object) -> bool:
        return isinstance(text, str) and any(each in text for each in self._spellings)

    def _source(self, text: str) -> Manifest:
        self.data[key := f"KUBEDAG_SECRET_{len(self.data)}"] = text
        return {"secretKeyRef": {"name": OWN_SECRET, "key": key}}

    def _pieces(self, text: str) -> Iterator[tuple[str, bool]]:
        """Plain text and references to variables in turn, each with whether it is a reference."""
        plain: list[str] = []
        for token in self._token.findall(text):
            if _REFERENCE.fullmatch(token) and not self._holds(token):
                if plain:
                    yield "".join(plain), False
                    plain.clear()
                yield token, True
            else:
                plain.append("$" if token == "$$" else self._spellings.get(token, token))
        if plain:
            yield "".join(plain), False


def _refuse(pod: Manifest, secrets: list[str]) -> None:
    for where, text in texts_in(pod, "Pod"):
        if not _NAMES_AN_OBJECT.search(where) and any(each in text for each in secrets):
            raise AirflowException(
                f"{redact(where)} would show a secret from a Connection or Variable to all who can read the Pod. "
                "Only a container's variables, command and arguments can hold one"
            )
