"""Divisions and fills with NumPy's answers, compiled by MLIR."""

from . import _torch_hook
from ._compile import (
    CompileWarning,
    Executable,
    Function,
    compile,
    import_paddle,
    optimize,
)
from ._divide import ceil_divide, divmod, floor_divide, fmod, remainder, trunc_divide
from ._jit import JitFunction, jit
from ._ops import empty, full, get_num_threads, set_num_threads
from ._patch import patch_numpy, unpatch_numpy
from ._subfloor import Array, CompileError
from ._subfloor import __version__ as __version__

__all__ = [
    "Array",
    "CompileError",
    "CompileWarning",
    "Executable",
    "Function",
    "JitFunction",
    "ceil_divide",
    "compile",
    "divmod",
    "empty",
    "floor_divide",
    "fmod",
    "full",
    "get_num_threads",
    "import_paddle",
    "jit",
    "optimize",
    "patch_numpy",
    "remainder",
    "set_num_threads",
    "trunc_divide",
    "unpatch_numpy",
]

_torch_hook.wait_for_torch()
