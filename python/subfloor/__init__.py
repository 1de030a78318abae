"""Floor division and fills with NumPy's answers, compiled by MLIR."""

from ._compile import (
    CompileWarning,
    Executable,
    Function,
    compile,
    import_paddle,
    optimize,
)
from ._ops import empty, floor_divide, full, get_num_threads, set_num_threads
from ._subfloor import Array, CompileError
from ._subfloor import __version__ as __version__

__all__ = [
    "Array",
    "CompileError",
    "CompileWarning",
    "Executable",
    "Function",
    "compile",
    "empty",
    "floor_divide",
    "full",
    "get_num_threads",
    "import_paddle",
    "optimize",
    "set_num_threads",
]
