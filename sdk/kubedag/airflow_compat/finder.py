"""The import hook. It makes a module for each path in the table, and leaves provider packages to the usual loader."""

import importlib.util
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from kubedag.airflow_compat import absent
from kubedag.airflow_compat.container_paths import REPLACED, STOOD_IN_FOR
from kubedag.airflow_compat.kubernetes_models import MODELS, LenientLoader
from kubedag.airflow_compat.paths import PATHS
from kubedag.airflow_compat.targets import EVERYTHING
from kubedag.exceptions import Unsupported

_PROVIDERS = "airflow.providers"
_MODULES = {".".join(path.split(".")[:depth]) for path in PATHS for depth in range(1, path.count(".") + 2)}


class NotProvided(ModuleNotFoundError, Unsupported):
    """Code imported a part of Airflow that kubedag lacks."""

    def __init__(self, dotted: str) -> None:
        # With `name` set, `from module import name` would swap this error for Python's own.
        super().__init__(absent.explain(dotted))
        self.dotted = dotted


class ProviderMissing(ModuleNotFoundError):
    """Code imported a provider whose package is not installed."""

    def __init__(self, dotted: str) -> None:
        self.package = absent.provider_package(dotted)
        super().__init__(
            f"No module named {dotted!r}. Install {self.package} here and in the task image.",
            name=dotted,
        )


def install() -> None:
    """From now on `airflow` is kubedag in this process, even if Airflow itself is installed or was imported."""
    if _FINDER not in sys.meta_path:
        for name in [name for name in sys.modules if _is_under(name, "airflow")]:
            del sys.modules[name]
        sys.meta_path.insert(0, _FINDER)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.startswith(MODELS) and (spec := PathFinder.find_spec(name, path)):
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = LenientLoader(name, spec.loader.path)
            return spec
        if not _is_under(name, "airflow"):
            return None
        if name.startswith(f"{_PROVIDERS}.") and not _is_under(name, f"{_PROVIDERS}.standard"):
            if name.count(".") == 2:
                # Worked out each time, as sys.path may have grown.
                path = sys.modules[_PROVIDERS].__path__ = [str(Path(top, "airflow", "providers")) for top in sys.path]
            if name not in REPLACED and (spec := PathFinder.find_spec(name, path)):
                if name in PATHS and isinstance(spec.loader, SourceFileLoader):
                    spec.loader = _WithDroppedNames(name, spec.loader.path)
                return spec
            if absent.is_family(name):  # The next word tells which package is missing.
                return ModuleSpec(name, None, is_package=True)
            if absent.is_provider_root(name) and name not in STOOD_IN_FOR:
                _refuse(ProviderMissing(name))
            if name not in _MODULES:
                for provider in STOOD_IN_FOR:
                    if _is_under(name, provider) and isinstance(sys.modules.get(provider), _Alias):
                        _refuse(ProviderMissing(provider))
                return None
        if name not in _MODULES:
            if listed := _from_plugin(name):
                return ModuleSpec(name, self, origin="kubedag", loader_state=listed)  # type: ignore[arg-type]
            _refuse(NotProvided(name))
            return None
        return ModuleSpec(name, self, origin="kubedag", is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = _Alias(spec.name)
        vars(module).update(spec.loader_state or {})
        return module

    def exec_module(self, module: ModuleType) -> None:
        pass


class _Alias(ModuleType):
    """One of Airflow's modules. Each name is imported when it is first asked for."""

    def __getattr__(self, name: str) -> Any:
        table = PATHS.get(self.__name__, {})
        dotted = f"{self.__name__}.{name}"
        if name in table:
            value = _resolve(table[name])
        elif dotted in _MODULES:
            value = import_module(dotted)
        elif name == "__all__":
            return self._names()
        elif name in self._names():
            value = getattr(import_module(table[EVERYTHING]), name)
        else:
            raise AttributeError(absent.explain(dotted), name=name, obj=self)
        if not isinstance(value, str):  # DAGS_FOLDER and its kin differ by project.
            setattr(self, name, value)
        return value

    def __dir__(self) -> list[str]:
        return self._names()

    def _names(self) -> list[str]:
        table = PATHS.get(self.__name__, {})
        names = set(table) - {EVERYTHING}
        if EVERYTHING in table:
            source = import_module(table[EVERYTHING])
            names.update(getattr(source, "__all__", None) or (name for name in vars(source) if name[0] != "_"))
        return sorted(names)


class _WithDroppedNames(SourceFileLoader):
    """Loads a provider's own module, and lets it answer for the names that it once had."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        table, its_own = PATHS[module.__name__], vars(module).get("__getattr__")

        def answer(name: str) -> Any:
            if name in table:
                return _resolve(table[name])
            if its_own:
                return its_own(name)
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        vars(module)["__getattr__"] = answer


def _from_plugin(name: str) -> dict[str, Any] | None:
    """Airflow 1.10 offered a plugin's classes in modules such as `airflow.operators.<plugin>`."""
    match name.split("."):
        case [_, "operators" | "sensors" | "hooks" | "macros" as part, plugin]:
            from kubedag.templating.plugins import listed_by

            return vars(listed) if (listed := listed_by(plugin, part)) else None
    return None


def _resolve(target: str) -> Any:
    module, _, attribute = target.partition(":")
    return getattr(import_module(module), attribute) if attribute else import_module(module)


def _refuse(error: ModuleNotFoundError) -> None:
    """An import is told why it fails. Code that only asks whether a module exists expects None instead."""
    asker = sys._getframe(2).f_back  # Above the finder, and importlib's search of the finders.
    if asker is None or asker.f_code is not importlib.util.find_spec.__code__:
        raise error


def _is_under(name: str, package: str) -> bool:
    return name == package or name.startswith(f"{package}.")


_FINDER = _Finder()
