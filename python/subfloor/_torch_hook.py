"""Registers our PyTorch operators as soon as PyTorch is imported.

`torch.export.load` needs them before any of our functions has run, and importing
PyTorch ourselves would cost every user seconds.
"""

import contextlib
import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Whether PyTorch is imported in full, and has our operators.
has_operators = False


def _register_operators() -> None:
    global has_operators
    # A PyTorch that lacks what they use must still import. Its tracers are refused.
    with contextlib.suppress(ImportError, AttributeError):
        importlib.import_module("._torch", __package__)
        has_operators = True


class _Loader:
    """Stands in for a module's own loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        _register_operators()


class _Finder:
    """Finds PyTorch where the other finders would, and wraps its loader."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "torch":
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                if spec.loader:
                    spec.loader = _Loader(spec)  # type: ignore[assignment]
                return spec
        return None


def wait_for_torch() -> None:
    if sys.modules.get("torch"):
        _register_operators()
    else:
        sys.meta_path.insert(0, _Finder())
