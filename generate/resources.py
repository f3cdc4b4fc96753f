"""The reference of the resources, from their CRDs: one table for each object in them."""

from collections.abc import Iterator

from generate.markdown import link, prose, table
from generate.schemas import Schema, type_of
from kubedag_controller.resources.base import API_VERSION

INTRODUCTION = f"""\
All are namespaced, in `{API_VERSION}`. `kubectl explain dag.spec` gives the same text. [YAML](../yaml.md) and
[Operations](../operations.md) have examples.

A field that is left out is false or empty, unless it names a default. A duration is whole seconds, or text such as
`500ms` or `1h30m`. A date without an offset is in the DAG's time zone."""

# Fewer fields than this are quicker to read again than to look up.
_WORTH_A_LINK = 5


def page(crds: list[Schema]) -> Iterator[str]:
    roots = {crd["spec"]["names"]["kind"]: crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] for crd in crds}
    yield from ("# Resources", INTRODUCTION)
    yield table(("Kind", "Is"), [(link(kind), prose(root["description"])) for kind, root in roots.items()])
    shown: dict[str, Schema] = {}
    for kind, root in roots.items():
        yield f"## {kind}"
        for name, part in root["properties"].items():
            yield from _sections(f"{kind}.{name}", part, shown)


def _sections(path: str, schema: Schema, shown: dict[str, Schema]) -> Iterator[str]:
    """`shown` gathers the fields under each heading, so that those which several objects share stand once."""
    fields = schema["properties"]
    yield f"### {path}"
    for other, shared in shown.items():
        if len(shared) >= _WORTH_A_LINK and all(fields.get(name) == field for name, field in shared.items()):
            fields = {name: field for name, field in fields.items() if name not in shared}
            yield f"It has the fields of {link(other)}{', and these' if fields else ''}."
    shown[path] = schema["properties"]
    inner = {name: each for name, field in fields.items() if (each := field.get("items", field)).get("properties")}
    rows = [
        (
            link(f"{path}.{name}", f"`{name}`") if name in inner else f"`{name}`",
            type_of(field),
            "**Required.** " * (name in schema.get("required", ())) + prose(field["description"]),
        )
        for name, field in fields.items()
    ]
    if rows:
        yield table(("Field", "Type", "Meaning"), rows)
    for name, each in inner.items():
        yield from _sections(f"{path}.{name}", each, shown)
