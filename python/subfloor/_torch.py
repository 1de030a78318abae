"""The divisions as PyTorch operators, such as `torch.ops.subfloor.remainder`.

Importing this module registers them. A call comes here only if a tracer, autograd
or a subclass must see it; the others go straight to the kernel.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd.forward_ad import _set_fwd_grad_enabled
from torch.autograd.function import _SingleLevelFunction
from torch.library import register_fake, register_vmap

import subfloor

from . import _subfloor
from ._torch_dynamo import hide_from_dynamo

if torch.__version__ < "2.8":
    raise ImportError("Subfloor's operators need PyTorch 2.8")

# A tensor or a number, which is symbolic under some tracers.
Operand: TypeAlias = Any

# For each result of each division, the division that gives the `q` in `a - q * b`.
# None marks a quotient, which is a step function and so has no slope.
DIVISIONS: dict[str, tuple[str | None, ...]] = {
    "floor_divide": (None,),
    "ceil_divide": (None,),
    "trunc_divide": (None,),
    "remainder": ("floor_divide",),
    "fmod": ("trunc_divide",),
    "divmod": (None, "floor_divide"),
}

# A number has overloads of its own, as it promotes differently from a tensor.
_OVERLOADS = {
    "": "Tensor a, Tensor b",
    ".Scalar": "Tensor a, Scalar b",
    ".Scalar_Tensor": "Scalar a, Tensor b",
}
_FLOATS = (float, torch.SymFloat)
_NUMBERS = (bool, int, torch.SymInt, *_FLOATS)


def divide(name: str, a: Any, b: Any, outs: Sequence[Any], on_zero: str) -> Any:
    """Calls an operator. Dynamo traces this function, so it is plain Python."""
    results = _call(name, _to_operand(a), _to_operand(b), on_zero=on_zero)
    pairs = list(zip(outs, _to_tuple(results), strict=True))
    for out, result in pairs:
        if out is not None:
            _check_out(out, result)
    return _from_tuple([x if out is None else out.copy_(x) for out, x in pairs])


def _to_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _from_tuple(values: Sequence[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)


def _to_operand(value: Any) -> Operand:
    if isinstance(value, torch.Tensor) or type(value) in _NUMBERS:
        return value
    if type(value) in (np.ndarray, list, tuple) or isinstance(value, np.generic):
        return torch.from_numpy(np.array(value))
    raise TypeError(f"a PyTorch operator cannot take a {type(value).__name__}")


def _check_out(out: Any, result: torch.Tensor) -> None:
    if not isinstance(out, torch.Tensor):
        raise TypeError("out must be a tensor, or PyTorch would not see it change")
    if out.dtype != result.dtype:
        raise TypeError(f"out is {out.dtype}, but the result is {result.dtype}")
    if out.device != result.device:
        raise ValueError(f"out is on {out.device}, but the result on {result.device}")
    if out.shape != result.shape:
        raise ValueError(
            f"out has the shape {out.shape}, but the result has {result.shape}"
        )


def _call(name: str, a: Operand, b: Operand, **options: str) -> Any:
    overloads = getattr(torch.ops.subfloor, name)
    if isinstance(a, torch.Tensor):
        operator = (
            overloads.default if isinstance(b, torch.Tensor) else overloads.Scalar
        )
    elif isinstance(b, torch.Tensor):
        operator = overloads.Scalar_Tensor
    else:
        operator, a = overloads.Scalar, torch.from_numpy(np.array(a))
    return operator(a, b, **options)


def _get_tensors(*operands: Operand) -> list[torch.Tensor]:
    return [x for x in operands if isinstance(x, torch.Tensor)]


def _describe_results(name: str, a: Operand, b: Operand, **options: str) -> Any:
    """The fake kernel, which gives results with all but their elements."""
    tensors = _get_tensors(a, b)
    devices = {x.device for x in tensors if x.dim() > 0 or not x.is_cpu}
    if len(devices) > 1:
        raise ValueError("the tensors are on different devices")
    device = devices.pop() if devices else "cpu"
    samples = getattr(subfloor, name)(_make_sample(a), _make_sample(b), **options)
    dtype = getattr(torch, _to_tuple(samples)[0].dtype.name)
    shape = torch.broadcast_shapes(*(x.shape for x in tensors))
    order = _sort_by_stride(len(shape), tensors)
    return _from_tuple(
        [
            torch.empty_permuted(shape, order, dtype=dtype, device=device)
            for _ in DIVISIONS[name]
        ]
    )


def _make_sample(operand: Operand) -> Any:
    """Something that promotes as the operand does, and takes no time to divide."""
    if isinstance(operand, torch.Tensor):
        return subfloor.empty(0, str(operand.dtype).removeprefix("torch."))
    if isinstance(operand, bool):
        return True
    return 1.0 if isinstance(operand, _FLOATS) else 1


def _sort_by_stride(rank: int, tensors: Sequence[torch.Tensor]) -> list[int]:
    """The extension's `sortByStride`, for sizes and strides that are symbols."""
    # This imports SymPy, which is slow.
    from torch.fx.experimental.symbolic_shapes import guard_or_false

    def get_step(tensor: torch.Tensor, dim: int) -> Any:
        dim -= rank - tensor.dim()
        if dim < 0 or guard_or_false(tensor.size(dim) == 1):
            return None
        return None if guard_or_false(tensor.stride(dim) == 0) else tensor.stride(dim)

    steps = [[get_step(tensor, dim) for dim in range(rank)] for tensor in tensors]
    order: list[int] = []
    for dim in range(rank):
        target = dim
        for position in reversed(range(dim)):
            pairs = [(row[dim], row[order[position]]) for row in steps]
            is_outside = [
                guard_or_false(step > other)
                for step, other in pairs
                if step is not None and other is not None
            ]
            if not all(is_outside):
                break
            target = position if is_outside else target
        order.insert(target, dim)
    return order


def _batch(
    name: str, _: Any, dims: Sequence[int | None], *operands: Operand, **options: str
) -> tuple[Any, int]:
    """The rule for `vmap`. It puts the batch ahead of all that broadcasts."""
    pairs = list(zip(operands, dims, strict=True))
    rank = max(
        x.dim() + (dim is None) for x, dim in pairs if isinstance(x, torch.Tensor)
    )
    a, b = (
        x
        if dim is None
        else x.movedim(dim, 0)[(slice(None), *[None] * (rank - x.dim()))]
        for x, dim in pairs
    )
    return _call(name, a, b, **options), 0


class _Derivatives(_SingleLevelFunction):  # type: ignore[misc]
    """Those of `torch.remainder`, `torch.fmod` and `torch.div` with a rounding.

    `torch.library.register_autograd` would drop forward tangents without a word,
    and fail under `torch.func.grad`. Like a built-in operator's derivatives, this
    base class serves one level of `torch.func` and leaves the rest to the dispatcher.
    """

    @staticmethod
    def forward(ctx: Any, a: Operand, b: Operand, name: str, run: Any) -> Any:
        results = run()
        ctx.name = name
        ctx.number = None if isinstance(a, torch.Tensor) else a
        ctx.set_materialize_grads(False)
        ctx.save_for_forward(*_get_tensors(a, b), _to_tuple(results)[0])
        if DIVISIONS[name][-1] and isinstance(b, torch.Tensor) and b.requires_grad:
            ctx.save_for_backward(*_get_tensors(a, b))
        return results

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        quotient, gradient = DIVISIONS[ctx.name][-1], gradients[-1]
        if quotient is None or gradient is None:
            zero = None if gradients[0] is None else torch.zeros_like(gradients[0])
            return tuple(zero if needed else None for needed in ctx.needs_input_grad)
        # Autograd itself undoes the broadcast and the promotion.
        needs_a, needs_b = ctx.needs_input_grad[:2]
        of_b = -gradient * _recompute(ctx, quotient) if needs_b else None
        return gradient if needs_a else None, of_b, None, None

    @staticmethod
    def jvp(ctx: Any, of_a: Any, of_b: Any, *_: None) -> Any:
        tangents = []
        for quotient in DIVISIONS[ctx.name]:
            tangent = torch.zeros_like(ctx.saved_tensors[-1])
            if quotient and of_a is not None:
                tangent = tangent + of_a.to(tangent.dtype)
            if quotient and of_b is not None:
                tangent = tangent - of_b.to(tangent.dtype) * _recompute(ctx, quotient)
            tangents.append(tangent)
        return _from_tuple(tangents)


def _recompute(ctx: Any, quotient: str) -> torch.Tensor:
    """Divides the operands that `_Derivatives.forward` saved."""
    saved = ctx.saved_tensors
    a, b = saved[:2] if ctx.number is None else (ctx.number, saved[0])
    return _call(quotient, a, b)


def _differentiate(
    name: str, operator: Any, keys: Any, a: Operand, b: Operand, **options: str
) -> Any:
    """The autograd kernel."""

    def run() -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            below = keys & torch._C._after_autograd_keyset
            return operator.redispatch(below, a, b, **options)

    if not any(x.is_floating_point() for x in _get_tensors(a, b)):
        return run()
    modes = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()

    def run_for_outer_levels() -> Any:
        # `apply` turns both modes off, but a `torch.func` level further out needs them.
        with torch.set_grad_enabled(modes[0]), _set_fwd_grad_enabled(modes[1]):
            return run()

    with enable_single_level_autograd_function():
        return _Derivatives.apply(a, b, name, run_for_outer_levels)


def _register(name: str, suffix: str, parameters: str) -> None:
    results = ", ".join(["Tensor"] * len(DIVISIONS[name]))
    schema = f'{name}{suffix}({parameters}, *, str on_zero="error") -> ({results})'
    tags = [torch.Tag.pt2_compliant_tag]
    if parameters.endswith("Tensor b"):
        # It may wait for its check for zero, which a CUDA graph cannot record.
        tags.append(torch.Tag.cudagraph_unsafe)
    _library.define(schema, tags=tags)
    operator = getattr(getattr(torch.ops.subfloor, name), suffix[1:] or "default")
    kernel = partial(_subfloor.run_as_kernel, getattr(subfloor, name))
    _library.impl(operator, kernel, "CompositeExplicitAutograd")
    autograd = partial(_differentiate, name, operator)
    _library.impl(operator, autograd, "Autograd", with_keyset=True)
    register_fake(operator, partial(_describe_results, name), lib=_library)
    register_vmap(operator, partial(_batch, name), lib=_library)


# The operators last as long as this object.
_library = torch.library.Library("subfloor", "DEF")
for _name in DIVISIONS:
    for _overload in _OVERLOADS.items():
        _register(_name, *_overload)
_subfloor.use_torch(torch)
hide_from_dynamo()
