"""Assets under the names that OpenLineage gives datasets, so that they meet those which other tools report."""

import contextlib
from typing import Final, NamedTuple
from urllib.parse import unquote, urlsplit

from kubedag.names import without_password

_SAME_SCHEME: Final = {"s3a": "s3", "s3n": "s3", "gcs": "gs", "postgresql": "postgres", "mariadb": "mysql"}
_BUCKETS: Final = frozenset({"s3", "gs", "abfss", "wasbs", "kafka"})
_DATABASE_PORTS: Final = {"postgres": 5432, "mysql": 3306, "mssql": 1433, "oracle": 1521, "redshift": 5439}
_DATABASES: Final = frozenset({*_DATABASE_PORTS, "trino", "snowflake", "hive", "awsathena", "clickhouse"})


class DatasetName(NamedTuple):
    namespace: str
    name: str


def of_uri(uri: str, namespace: str) -> DatasetName:
    """A plain name goes in `namespace`. The user and the query of a URI are left out: either may be a secret."""
    if uri.startswith("/"):
        return DatasetName("file", uri)
    uri = without_password(uri)
    if uri.startswith("jdbc:"):
        uri = uri.removeprefix("jdbc:").partition(";")[0]
    with contextlib.suppress(ValueError):
        parts = urlsplit(uri)
        scheme, path = _SAME_SCHEME.get(parts.scheme, parts.scheme), unquote(parts.path)
        # For Azure, what looks like a user is the container.
        host = parts.netloc if scheme in ("abfss", "wasbs") else parts.netloc.rpartition("@")[2]
        dotted = path.strip("/").replace("/", ".")
        if scheme == "file":
            return DatasetName(f"file://{host}" if host else "file", path or "/")
        if scheme == "bigquery" and host:
            return DatasetName("bigquery", f"{host}.{dotted}".rstrip("."))
        if scheme in _DATABASES and host:
            has_port = ":" in host.rpartition("]")[2] or scheme not in _DATABASE_PORTS
            return DatasetName(f"{scheme}://{host}{'' if has_port else f':{_DATABASE_PORTS[scheme]}'}", dotted or "/")
        if scheme and host:
            return DatasetName(f"{scheme}://{host}", (path.strip("/") if scheme in _BUCKETS else path) or "/")
    return DatasetName(namespace, uri.partition("?")[0] if ":" in uri else uri)
