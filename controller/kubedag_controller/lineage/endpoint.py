"""Where events go, from the variables that OpenLineage's own clients read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from yarl import URL

from kubedag_controller.resources.problems import Invalid


@dataclass(frozen=True)
class Endpoint:
    url: URL = field(repr=False)
    api_key: str = field(default="", repr=False)
    namespace: str = "{namespace}"
    """Of jobs. The DAG's own namespace goes in place of the braces."""

    @classmethod
    def read(cls, env: Mapping[str, str]) -> Self | None:
        """Raises Invalid, whose text repeats no value, since even the URL may hold a password."""
        given, key = env.get("OPENLINEAGE_URL", "").strip(), env.get("OPENLINEAGE_API_KEY", "").strip()
        if not given or env.get("OPENLINEAGE_DISABLED", "").lower() == "true":
            return None
        try:
            base = URL(given)
        except ValueError:
            base = URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise Invalid("OPENLINEAGE_URL must be a URL that begins with http:// or https:// and names a host")
        if not (key.isascii() and key.isprintable()):
            raise Invalid("OPENLINEAGE_API_KEY must be one line of ASCII")
        if key and (base.user or base.password):
            raise Invalid("OPENLINEAGE_URL has a user and OPENLINEAGE_API_KEY is set too: give only one")
        path = env.get("OPENLINEAGE_ENDPOINT") or "api/v1/lineage"
        url = base.with_path(f"{base.path.rstrip('/')}/{path.lstrip('/')}").with_query(base.query)
        return cls(url, key, env.get("OPENLINEAGE_NAMESPACE") or cls.namespace)

    def namespace_for(self, own: str) -> str:
        return self.namespace.replace("{namespace}", own)
