"""Where local runs and their settings are kept."""

import os
from pathlib import Path
from typing import Final

SETTINGS: Final = "settings.json"


def local_home() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(os.environ.get("KUBEDAG_HOME") or Path(state, "kubedag")).absolute()
