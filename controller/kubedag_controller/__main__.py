"""The controller's process on a cluster."""

import asyncio
import logging
import os
import sys
from pathlib import Path

import yaml

from kubedag_controller.cluster import logs
from kubedag_controller.cluster.config import Config
from kubedag_controller.cluster.guard import allow_deep_json
from kubedag_controller.cluster.lease import Deposed
from kubedag_controller.cluster.operator import Operator
from kubedag_controller.resources.problems import Invalid, parse


async def _run() -> None:
    config = parse(Config, yaml.safe_load(Path(os.environ["KUBEDAG_CONFIG"]).read_bytes()), "config")
    logs.configure(config.log_level, as_json=config.log_format == "json")
    allow_deep_json()
    await Operator(config, identity=os.environ["POD_NAME"], address=os.environ["POD_IP"]).run()


def main() -> None:
    try:
        asyncio.run(_run())
    except (Invalid, Deposed) as error:
        logging.getLogger("kubedag_controller").critical("kubedag: %s", error)
        sys.exit(1)


if __name__ == "__main__":
    main()
