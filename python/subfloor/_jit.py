"""`jit`: a Python function of arrays as one kernel."""

import functools
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np

from . import _subfloor
from ._divide import OnZero
from ._elementwise import allows_zero, call_elementwise, split_out
from ._jit_containers import apply_to_containers, is_container, make_stand_in
from ._jit_ir import Kernel
from ._jit_trace import NUMBERS, ArrayType, Traced, allowing_zero, trace
from ._libraries import choose_device, get_library


# Dask unpickles a function anew for each chunk, which must not compile it again.
@functools.lru_cache(maxsize=128)
def _load(source: str, cuda: bool, cpu: str, format: str) -> _subfloor.Executable:
    return _subfloor.Executable(source.encode(), "<jit>", cuda, cpu, "", format)


def _compile(kernel: Kernel, cpu: str, cuda: bool) -> _subfloor.Executable:
    return _load(kernel.write(cuda), cuda, cpu, _subfloor.get_kernel_format())


def _inspect(argument: Any) -> Any:
    """Returns a number as it is, or else an object with a `dtype` and a `shape`."""
    if type(argument) in NUMBERS:
        return argument
    if is_container(argument):
        return make_stand_in(argument)
    return get_library(argument).view(argument, None)


def _adapt(
    whole: "JitFunction",
    keywords: tuple[str, ...],
    indices: tuple[int, ...],
    *arguments: Any,
) -> Any:
    """Passes the last arguments by `keywords`, and keeps the results at `indices`."""
    count = len(arguments) - len(keywords)
    named = dict(zip(keywords, arguments[count:], strict=True))
    made = whole.__wrapped__(*arguments[:count], **named)
    return operator.itemgetter(*indices)(made) if indices else made


def _group_results(kernel: Kernel, most: int) -> list[tuple[int, ...]]:
    """Returns groups of up to `most` results that have one shape and fit a kernel."""
    groups: list[tuple[int, ...]] = []
    for index, arrays in enumerate(kernel.arrays):
        if (count := kernel.count_operands([index])) > _subfloor.MAX_OPERANDS:
            raise TypeError(
                f"a result depends on {count - 1} arrays and passed numbers, but "
                f"subfloor.jit takes {_subfloor.MAX_OPERANDS - 1} at most"
            )
        for position, group in enumerate(groups):
            if (
                len(group) < most
                and kernel.arrays[group[0]] == arrays
                and kernel.count_operands([*group, index]) <= _subfloor.MAX_OPERANDS
            ):
                groups[position] += (index,)
                break
        else:
            groups.append((index,))
    return groups


def _is_one_kernel(kernel: Kernel, arguments: Sequence[Any]) -> bool:
    if len(kernel.inputs) + len(kernel.results) > _subfloor.MAX_OPERANDS:
        return False
    if all(arrays == kernel.arrays[0] for arrays in kernel.arrays):
        return True
    slots = [*arguments, *(constant for constant, _ in kernel.steps)]
    shapes = {
        np.broadcast_shapes(*(slots[kernel.inputs[i].slot].shape for i in arrays))
        for arrays in kernel.arrays
    }
    return len(shapes) == 1


def _deliver(results: Sequence[Any], outs: Sequence[Any]) -> list[Any]:
    """Copies results to their buffers, once it is clear that all of them fit."""
    for result, out in zip(map(_inspect, results), outs, strict=True):
        if out is None:
            continue
        buffer = get_library(out).view(out, None, writable=True)
        if buffer.dtype.name != result.dtype.name:
            raise TypeError(f"out is {buffer.dtype}, but the result is {result.dtype}")
        if buffer.shape != result.shape:
            raise ValueError(
                f"out has the shape {buffer.shape}, but the result has {result.shape}"
            )
        if isinstance(buffer, np.ndarray) and not buffer.flags.writeable:
            raise ValueError("out is read-only")
    pairs = zip(results, outs, strict=True)
    return [x if out is None else _copy(x, out=out) for x, out in pairs]


class JitFunction(_subfloor.JitFunction):
    """A function that `subfloor.jit` has wrapped.

    It is called as ``function(*arguments, out=None, on_zero="error")``.
    """

    __wrapped__: Callable[..., Any]

    def __init__(self, function: Callable[..., Any], cpu: str | None = None) -> None:
        if not callable(function):
            raise TypeError(f"expected a function, got {type(function).__name__}")
        super().__init__()
        self.__name__ = type(function).__name__
        functools.update_wrapper(self, function, updated=())
        self._cpu = cpu or ""
        self._kernels: dict[object, Kernel] = {}
        self._variants: dict[object, JitFunction] = {}

    def mlir(self, /, *arguments: Any, on_zero: OnZero = "error", **named: Any) -> str:
        """Return the program that a call with these arguments would compile."""
        if named:
            variant = self._get_variant(keywords=tuple(named))
            return variant.mlir(*arguments, *named.values(), on_zero=on_zero)
        kernel = self._trace([_inspect(x) for x in arguments], allows_zero(on_zero))
        device = choose_device(map(get_library, arguments), arguments)
        return kernel.write(on_device=device is not None)

    def _trace(self, inspected: Sequence[Any], zero_allowed: bool) -> Kernel:
        types = tuple(
            type(x) if type(x) in NUMBERS else ArrayType(x.dtype, bool(x.shape))
            for x in inspected
        )
        key = types, zero_allowed
        if key not in self._kernels:
            self._kernels[key] = _subfloor.convert(trace, self.__wrapped__, *key)
        return self._kernels[key]

    def _get_variant(
        self, keywords: tuple[str, ...] = (), indices: tuple[int, ...] = ()
    ) -> "JitFunction":
        key = keywords, indices
        if key not in self._variants:
            function = functools.partial(_adapt, self, *key)
            self._variants[key] = JitFunction(function, self._cpu)
        return self._variants[key]

    def _plan(
        self, arguments: Sequence[Any], zero_allowed: bool
    ) -> tuple[Kernel, Callable[[bool], _subfloor.Executable]]:
        """Serves the base class, which keeps what this returns."""
        kernel = self._trace([_inspect(x) for x in arguments], zero_allowed)
        return kernel, functools.partial(_compile, kernel, self._cpu)

    def _call_any(
        self,
        /,
        *arguments: Any,
        out: Any = None,
        on_zero: OnZero = "error",
        **named: Any,
    ) -> Any:
        """Serves the calls that the base class cannot."""
        zero_allowed = allows_zero(on_zero)
        if named:
            variant = self._get_variant(keywords=tuple(named))
            return variant(*arguments, *named.values(), out=out, on_zero=on_zero)
        if any(isinstance(x, Traced) for x in arguments):
            if out is not None:
                raise TypeError("subfloor.jit cannot trace the out= of an inner call")
            with allowing_zero(zero_allowed):
                return self.__wrapped__(*arguments)
        has_containers = any(map(is_container, arguments))
        if has_containers and out is not None:
            raise TypeError("out= cannot be used with pandas, xarray or Dask arrays")

        inspected = [_inspect(x) for x in arguments]
        kernel = self._trace(inspected, zero_allowed)
        outs = split_out(out, len(kernel.results))
        if has_containers or not _is_one_kernel(kernel, inspected):
            results = self._call_in_parts(kernel, arguments, on_zero)
            results = results if out is None else _deliver(results, outs)
            return tuple(results) if kernel.is_tuple else results[0]

        def run(views: tuple[Any, ...], *others: Any) -> Any:
            # A bool must stay a number, although a division takes it as an array.
            pairs = zip(arguments, views, strict=True)
            views = tuple(x if type(x) is bool else view for x, view in pairs)
            return self._run(zero_allowed, views, *others)

        made = call_elementwise(run, arguments, outs)
        return (made,) if kernel.is_tuple and len(outs) == 1 else made

    def _call_in_parts(
        self, kernel: Kernel, arguments: Sequence[Any], on_zero: OnZero
    ) -> list[Any]:
        """Runs a kernel for each group of results."""
        # Dask takes a foreign ufunc only if it has one result.
        is_lazy = any(hasattr(x, "__dask_graph__") for x in arguments)
        results: dict[int, Any] = {}
        for group in _group_results(kernel, 1 if is_lazy else len(kernel.results)):
            slots = {kernel.inputs[i].slot for i in kernel.arrays[group[0]]}
            reads_constant = any(slot >= len(arguments) for slot in slots)
            if reads_constant and any(map(is_container, arguments)):
                raise TypeError(
                    "pandas, xarray and Dask cannot line up an array that is a "
                    "constant of the function; pass it as an argument"
                )
            part = self._get_variant(indices=group) if kernel.is_tuple else self
            made = apply_to_containers(
                functools.partial(part, on_zero=on_zero),
                arguments,
                slots,
                [kernel.results[i].dtype for i in group],
            )
            results.update(zip(group, made if len(group) > 1 else [made], strict=True))
        return [results[i] for i in sorted(results)]

    def __reduce__(self) -> tuple[Any, ...]:
        # A function pickles as its name. Where this object has taken that name, the
        # function needs one that leads through it.
        function = self.__wrapped__
        found: object = sys.modules.get(getattr(function, "__module__", ""))
        for name in getattr(function, "__qualname__", "").split("."):
            found = getattr(found, name, None)
        if found is self:
            function.__qualname__ += ".__wrapped__"
        return JitFunction, (function, self._cpu)

    def __repr__(self) -> str:
        return f"<subfloor.jit of {self.__name__}>"


_copy = JitFunction(lambda x: x)


@overload
def jit(function: Callable[..., Any], /, *, cpu: str | None = None) -> JitFunction: ...
@overload
def jit(*, cpu: str | None = None) -> Callable[[Callable[..., Any]], JitFunction]: ...
def jit(
    function: Callable[..., Any] | None = None, /, *, cpu: str | None = None
) -> Any:
    """Compile a function of arrays and numbers into one kernel.

    The function may use arithmetic, ``//``, ``%``, `divmod`, comparisons, bit
    operations, `abs`, ``astype``, Subfloor's divisions, and NumPy's `where`,
    `minimum` and `maximum`. Anything else raises TypeError. It is traced and
    compiled once for each combination of dtypes.

    Parameters
    ----------
    function : callable
        Returns an array or a tuple of arrays. The numbers that it does not get as
        arguments become constants.
    cpu : str, optional
        The LLVM name of the CPU to compile for. The default is this machine's.

    Returns
    -------
    JitFunction
        Takes the arguments of `function`, and `out` and `on_zero` as `floor_divide`
        does. Its results have the shapes, dtypes and bits that NumPy gives.

    Examples
    --------
    >>> @subfloor.jit
    ... def clock(t):
    ...     return t % 86400 // 3600, t % 3600 // 60
    >>> clock(np.array([-1, 1700000000]))
    (array([23, 22]), array([59, 13]))
    """
    if function is None:
        return functools.partial(JitFunction, cpu=cpu)
    return JitFunction(function, cpu)
