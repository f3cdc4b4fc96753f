"""Each generated file, and what it should hold."""

import json
import re
from pathlib import Path

import yaml

from generate import command, resources, values
from kubedag.version import __version__
from kubedag_cli.main import app
from kubedag_controller.resources.crds import definitions

ROOT = Path(__file__).parents[1]
CHART = ROOT / "helm/kubedag"


def _notice(source: str) -> str:
    return f"Generated from {source} by `make generate`."


def files() -> dict[str, str]:
    crds, models = definitions(), "controller/kubedag_controller/resources"
    schema = json.loads((CHART / "values.schema.json").read_text())
    pages = {
        "resources": (models, resources.page(crds)),
        "values": ("helm/kubedag", values.page((CHART / "values.yaml").read_text(), schema)),
        "cli": ("cli/kubedag_cli/commands", command.page(app)),
    }
    chart = re.sub(r"(?m)^(version|appVersion): .*", rf"\1: {__version__}", (CHART / "Chart.yaml").read_text())
    return {
        "helm/kubedag/Chart.yaml": chart,
        **{
            f"crds/{crd['metadata']['name']}.yaml": f"# {_notice(models)}\n"
            + yaml.safe_dump(crd, sort_keys=False, width=120)
            for crd in crds
        },
        **{
            f"docs/reference/{name}.md": "\n\n".join([f"<!-- {_notice(source)} -->", *blocks]) + "\n"
            for name, (source, blocks) in pages.items()
        },
    }
