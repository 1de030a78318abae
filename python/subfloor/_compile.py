"""Whole programs: importing, optimizing, compiling and calling them."""

import functools
import inspect
import logging
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from . import _subfloor
from ._libraries import (
    DLPACK,
    choose_device,
    choose_library,
    finish,
    get_library,
)

Source = str | bytes | os.PathLike[str]

_NUMBERS = (bool, int, float, complex)


class CompileWarning(UserWarning):
    """The compiler accepted a program, but has something to say about it."""


class _Request(NamedTuple):
    """All that an executable is made from, and so all that is pickled."""

    source: bytes
    name: str
    cuda: bool
    cpu: str
    chip: str
    device_format: str


class Function(_subfloor.Function):
    """A compiled function, called as `function(*arguments, out=None)`.

    It returns None, its one result, or a tuple. `out` is the buffer of the one
    result, or a tuple with a buffer or None for each.
    """

    __signature__ = inspect.signature(lambda *arguments, out=None: None)

    def __init__(
        self, request: _Request, executable: _subfloor.Executable, index: int
    ) -> None:
        super().__init__(executable, index)
        self.__name__ = self._name
        self._request = request

    def _call_any(self, arguments: Sequence[Any], outs: Sequence[Any]) -> Any:
        """Serves the calls whose arrays the base class does not know."""
        outs = outs or [None] * len(self._result_dtypes)
        arrays = [x for x in (*arguments, *outs) if x is not None]
        arrays = [x for x in arrays if type(x) not in _NUMBERS]
        libraries = [get_library(array) for array in arrays]
        library = choose_library(libraries)
        device = choose_device(libraries, arrays)
        queue = None
        if self._request.cuda:
            library = library if arrays else DLPACK
            device = library.get_current_device() if device is None else device
            queue = library.get_queue(device)
        elif device is not None:
            raise ValueError(
                f"{self.__name__} was compiled for the CPU, but an array is on a "
                'CUDA device; compile it with target="cuda"'
            )

        views = tuple(
            x if type(x) in _NUMBERS else get_library(x).view(x, queue)
            for x in arguments
        )
        buffers = tuple(
            None if x is None else get_library(x).view(x, queue, writable=True)
            for x in outs
        )
        made = self._run(views, buffers, library.kind, queue)
        finish(libraries, queue)
        return library.gather(made, outs)

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_function, (self._request, self.__name__)

    def __repr__(self) -> str:
        arguments = ", ".join(map(str, self._argument_dtypes))
        results = ", ".join(map(str, self._result_dtypes))
        return f"<subfloor.Function {self.__name__}({arguments}) -> ({results})>"


class Executable:
    """The public functions of a program: `executable.main` or `executable["main"]`.

    Iteration gives their names. A pickle holds the source, which each process
    compiles once for its own CPU.
    """

    def __init__(self, request: _Request) -> None:
        native = _subfloor.Executable(*request)
        self._request = request
        self._warnings = native.warnings
        functions = (Function(request, native, i) for i in range(len(native)))
        self._functions = {function.__name__: function for function in functions}
        # Finding them through `__getattr__` takes longer than a short call.
        for name, function in self._functions.items():
            if not name.startswith("_"):
                setattr(self, name, function)

    def __getitem__(self, name: str) -> Function:
        return self._functions[name]

    def __getattr__(self, name: str) -> Function:
        functions: dict[str, Function] = vars(self).get("_functions", {})
        if name not in functions:
            raise AttributeError(
                f"no public function is called {name!r}; there are {list(functions)}"
            )
        return functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __dir__(self) -> list[str]:
        return list({*super().__dir__(), *self})

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self._request,)

    def __repr__(self) -> str:
        return f"<subfloor.Executable with {list(self)}>"


# Dask unpickles a function anew for each chunk.
@functools.lru_cache(maxsize=32)
def _load(request: _Request) -> Executable:
    return Executable(request)


def _load_function(request: _Request, name: str) -> Function:
    return _load(request)[name]


def _names_file(text: str) -> bool:
    # A program of one line that ends in a file's name does so in a comment.
    if "\n" in text or "//" in text:
        return False
    return text.lower().endswith((".mlir", ".mlirbc")) or os.path.isfile(text)


def _read(source: Source) -> tuple[bytes, str]:
    """Returns the bytes, and the name that locations use."""
    name = "<string>"
    if isinstance(source, os.PathLike):
        name = os.fsencode(source).decode(errors="replace")
        source = Path(source).read_bytes()
    elif isinstance(source, str):
        if _names_file(source):
            raise _subfloor.CompileError(
                f"a str is source text; to read a file, pass pathlib.Path({source!r})"
            )
        source = source.encode()
    elif not isinstance(source, bytes):
        raise TypeError(f"expected text, bytes or a path, not {type(source).__name__}")
    return source, name


def _warn(diagnostics: str) -> None:
    if diagnostics:
        warnings.warn(diagnostics, CompileWarning, stacklevel=3)


def compile(
    source: Source,
    target: Literal["cpu", "cuda"] = "cpu",
    *,
    cpu: str | None = None,
    chip: str | None = None,
    device_format: Literal["ptx", "cubin", "bitcode"] = "ptx",
) -> Executable:
    """Compile an MLIR program, and load it into this process.

    Parameters
    ----------
    source : str, bytes or pathlib.Path
        MLIR text, bytecode, or the file that holds either.
    target : {"cpu", "cuda"}, default "cpu"
    cpu : str, optional
        An LLVM CPU name. The default is this machine's.
    chip : str, optional
        A GPU architecture such as "sm_90". The default is this machine's.
    device_format : {"ptx", "cubin", "bitcode"}, default "ptx"
        How the GPU's code is kept.

    Returns
    -------
    Executable
        Has an attribute for each public function.

    Raises
    ------
    CompileError
        If the program is refused. The message holds the diagnostics.
    """
    if target not in ("cpu", "cuda"):
        raise ValueError(f'target must be "cpu" or "cuda", not {target!r}')
    data, name = _read(source)
    request = _Request(
        data, name, target == "cuda", cpu or "", chip or "", device_format
    )
    executable = Executable(request)
    _warn(executable._warnings)
    return executable


def optimize(source: Source, pipeline: str = "canonicalize") -> str:
    """Run a pass pipeline on a program.

    Parameters
    ----------
    source : str, bytes or pathlib.Path
        As for `compile`.
    pipeline : str, default "canonicalize"
        Passes of Subfloor's and MLIR's general ones, such as "canonicalize,cse".

    Returns
    -------
    str
        The resulting MLIR text.
    """
    text, diagnostics = _subfloor.optimize(*_read(source), pipeline)
    _warn(diagnostics)
    return text


def import_paddle(
    model: str | bytes | os.PathLike[str],
    *,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    convert: bool = True,
) -> str:
    """Convert a saved Paddle program. What was converted is logged at INFO level.

    Parameters
    ----------
    model : str, pathlib.Path or bytes
        The path of the program, or its contents.
    input_shapes : dict of str to sequence of int, optional
        Fixes the dynamic dimensions of the named inputs.
    convert : bool, default True
        If false, every op stays a `paddle.*` op.

    Returns
    -------
    str
        MLIR text.
    """
    if isinstance(model, bytes):
        data, name = model, "<bytes>"
    else:
        data, name = _read(Path(model))
    shapes = {key: list(shape) for key, shape in (input_shapes or {}).items()}
    text, summary = _subfloor.import_paddle(data, name, shapes, convert)
    logging.getLogger("subfloor").info("%s", summary)
    return text
