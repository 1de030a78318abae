"""The forms that a division can take, and the cases that call them."""

import functools
from dataclasses import dataclass, replace

from . import ir, reference
from .cases import Case
from .reference import INTEGERS, ROUNDINGS, Failure


@dataclass(frozen=True)
class Form:
    op: str = "divmod"
    rounding: str = "floor"
    # The results that are used: 0 is the quotient and 1 the remainder.
    used: tuple = (0, 1)
    on_zero: str = "error"
    broadcast: str = "dynamic"

    def with_zeros(self):
        return replace(self, on_zero="zero")

    def write(self, *operands):
        """The op, given the names and types of the operands, and the result's type."""
        options = self.on_zero, self.broadcast
        if self.op == "floordiv":
            return ir.floordiv(*operands, *options)
        return ir.divmod(*operands, self.rounding, *options)

    def define(self, lhs, rhs):
        """A function of two arguments with these types."""
        return _define(self, lhs, rhs)

    def compute(self, a, b):
        results = reference.divmod(a, b, self.rounding, self.on_zero)
        if isinstance(results, Failure):
            return results
        return [results[index] for index in self.used]

    def case(self, lhs_shape, rhs_shape, a, b, signless=False):
        types = [ir.Type(shape, a.dtype, signless) for shape in (lhs_shape, rhs_shape)]
        return Case(self.define(*types), [a, b], self.compute(a, b))

    def by_constant(self, a, divisor, rhs_shape=()):
        lhs, rhs = ir.Type((None,), a.dtype), ir.Type(rhs_shape, a.dtype)
        function = self.define(lhs, rhs)
        body = f"{ir.constant('%arg1', divisor, rhs)}\n{function.body}"
        function = replace(function, parameters=(lhs,), body=body)
        return Case(function, [a], self.compute(a, divisor))


@functools.cache
def _define(form, lhs, rhs):
    type = ir.broadcast_type(lhs, rhs)
    op = "%r0 = " if form.op == "floordiv" else "%r0, %r1 = "
    op += form.write("%arg0", "%arg1", lhs, rhs, type)
    types = (type,) * len(form.used)
    names = ir.join(f"%r{index}" for index in form.used)
    body = f"{ir.locate(op)}\nreturn {names} : {ir.join(types)}"
    return ir.Function((lhs, rhs), types, body)


FLOORDIV = Form("floordiv", used=(0,))
BOTH_RESULTS = [Form(rounding=rounding) for rounding in ROUNDINGS]
ONE_RESULT = [replace(form, used=(index,)) for form in BOTH_RESULTS for index in (0, 1)]

# The integer divisions of `arith`: the kind of their operands, and their form.
ARITH_DIVISIONS = {
    "divsi": ("i", Form(rounding="trunc", used=(0,))),
    "divui": ("u", Form(rounding="trunc", used=(0,))),
    "floordivsi": ("i", Form(rounding="floor", used=(0,))),
    "ceildivsi": ("i", Form(rounding="ceil", used=(0,))),
    "ceildivui": ("u", Form(rounding="ceil", used=(0,))),
    "remsi": ("i", Form(rounding="trunc", used=(1,))),
    "remui": ("u", Form(rounding="trunc", used=(1,))),
}


def get_arith_divisions(dtype):
    return list(ARITH_DIVISIONS) if dtype in INTEGERS else ["remf"]


def divide_as_arith(name, a, b):
    """The result of `arith.name`, in the dtype of `a`, or a Failure."""
    if name == "remf":
        return reference.divmod(a, b, "trunc")[1]
    kind, form = ARITH_DIVISIONS[name]
    results = form.compute(*(x.view(f"{kind}{x.itemsize}") for x in (a, b)))
    return results if isinstance(results, Failure) else results[0].view(a.dtype)
