"""The MLIR text of a case: in our dialect, and in stock linalg."""

from .cases import CONSTANT, FLOATS, Case, Shape, get_dtype

_SPECIAL_TYPES = {
    "bool": "i1",
    "bfloat16": "bf16",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
}

# `formulas.checksum`, which ends in a sum, so that `subfloor.jit` cannot take it.
CHECKSUM = """
!ints = tensor<?xi64>
func.func @main(%account: !ints) -> tensor<i64> {
  %c0 = arith.constant 0 : index
  %modulus = arith.constant 97 : i64
  %n = tensor.dim %account, %c0 : !ints
  %hundred = subfloor.fill_constant value(100) sizes(%n : index) : !ints
  %first:2 = subfloor.divmod %account, %modulus : !ints, i64 -> !ints
  %shifted = arith.muli %first#1, %hundred : !ints
  %second:2 = subfloor.divmod %shifted, %modulus : !ints, i64 -> !ints
  %zero = subfloor.empty : tensor<i64>
  %sum = linalg.reduce { arith.addi } ins(%second#1 : !ints)
      outs(%zero : tensor<i64>) dimensions = [0]
  return %sum : tensor<i64>
}
"""


def get_element_type(dtype: str) -> str:
    regular = f"{'f' if dtype in FLOATS else 'i'}{8 * get_dtype(dtype).itemsize}"
    return _SPECIAL_TYPES.get(dtype, regular)


def _get_dynamic_type(case: Case, shape: Shape, keep_ones: bool) -> str:
    """Dynamic extents let one compiled program serve every size."""
    extents = ("1x" if keep_ones and extent == 1 else "?x" for extent in shape)
    return "".join(extents) + get_element_type(case.dtype)


def write_subfloor(case: Case) -> str:
    def tensor(shape: Shape) -> str:
        return f"tensor<{_get_dynamic_type(case, shape, not case.dynamic_ones)}>"

    dtype = f"dtype({case.dtype})"
    fill = f"subfloor.fill_constant value({CONSTANT})"
    types = {name: tensor(shape) for name, shape in case.operands.items()}
    arguments = ", ".join(f"%{name}: {type}" for name, type in types.items())
    result = types[str(CONSTANT)] = tensor(case.shape)
    body = []
    if not case.steps:
        result = f"tensor<{case.size}x{get_element_type(case.dtype)}>"
        body.append(f"%{CONSTANT} = {fill} {dtype} : {result}")
    elif str(CONSTANT) in case.terms:
        body.append("%c0 = arith.constant 0 : index")
        body.append(f"%n = tensor.dim %a, %c0 : {result}")
        body.append(f"%{CONSTANT} = {fill} sizes(%n : index) {dtype} : {result}")

    value = case.terms[0]
    for index, (operator, term) in enumerate(case.steps):
        operands = f"%{value}, %{term}"
        if operator == "+":
            op = f"arith.add{'f' if case.dtype in FLOATS else 'i'} {operands} :"
        else:
            signature = f"{types.get(value, result)}, {types[term]} ->"
            op = f"subfloor.floordiv {operands} {dtype} : {signature}"
        value = f"step{index}"
        body.append(f"%{value} = {op} {result}")
    return write_function(arguments, body, value, result)


def write_arith(case: Case) -> str:
    """The quotient of a vector and a vector or scalar, as an `arith` op on tensors."""
    element = get_element_type(case.dtype)
    type = f"tensor<?x{element}>"
    arguments, body = f"%a: {type}, %b: {type}", []
    if not case.operands["b"]:
        arguments = f"%a: {type}, %scalar: {element}"
        body = [
            "%c0 = arith.constant 0 : index",
            f"%n = tensor.dim %a, %c0 : {type}",
            f"%b = subfloor.fill_constant value(%scalar : {element}) "
            f"sizes(%n : index) : {type}",
        ]
    body.append(_write_op(case.dtype, "//", "%q", "%a", "%b", type))
    return write_function(arguments, body, "q", type)


def write_function(arguments: str, body: list[str], value: str, type: str) -> str:
    header = f"func.func @main({arguments}) -> {type} {{"
    return "\n  ".join([header, *body, f"return %{value} : {type}\n}}\n"])


def write_linalg_on_buffers(case: Case) -> str:
    """`void main(operands..., out)`."""
    types = _get_linalg_types(case, "memref")
    if case.layout != "contiguous":
        for name, shape in case.operands.items():
            strides = ", ".join("?" * len(shape))
            types[name] = f"{types[name][:-1]}, strided<[{strides}]>>"
    arguments = ", ".join(f"%{name}: {type}" for name, type in types.items())
    return f"""func.func @kernel({arguments}) attributes {{llvm.emit_c_interface}} {{
      {write_generic(case, types)}
      return
    }}"""


def write_linalg_for_iree(case: Case) -> str:
    """`main(operands..., out)`. A fresh result takes only its shape from `out`."""
    types = _get_linalg_types(case, "tensor")
    arguments = [f"%{name}: {type}" for name, type in types.items()]
    if not case.fresh:
        arguments[-1] += " {iree.abi.output = 0 : index}"
    body = [f"%result = {write_generic(case, types)} -> {types['out']}"]
    return write_function(", ".join(arguments), body, "result", types["out"])


def _get_linalg_types(case: Case, container: str) -> dict[str, str]:
    return {
        name: f"{container}<{_get_dynamic_type(case, shape, keep_ones=True)}>"
        for name, shape in {**case.operands, "out": case.shape}.items()
    }


def write_generic(case: Case, types: dict[str, str]) -> str:
    rank, element = len(case.shape), get_element_type(case.dtype)
    loops = [f"d{i}" for i in range(rank)]

    def write_map(shape: Shape) -> str:
        indices = (
            loops[i] if shape[i] == case.shape[i] else "0"
            for i in range(-len(shape), 0)
        )
        return f"affine_map<({', '.join(loops)}) -> ({', '.join(indices)})>"

    literal = f"{CONSTANT}.0" if case.dtype in FLOATS else CONSTANT
    body = [f"%x{CONSTANT} = arith.constant {literal} : {element}"]
    value = f"%x{case.terms[0]}"
    for index, (operator, term) in enumerate(case.steps):
        left, value = value, f"%step{index}"
        body.append(_write_op(case.dtype, operator, value, left, f"%x{term}", element))

    maps = ", ".join(map(write_map, [*case.operands.values(), case.shape]))
    iterators = ", ".join(['"parallel"'] * rank)
    inputs = ", ".join(f"%{name}" for name in case.operands)
    input_types = ", ".join(types[name] for name in case.operands)
    return f"""linalg.generic {{indexing_maps = [{maps}],
                                iterator_types = [{iterators}]}}
      {f"ins({inputs} : {input_types})" if inputs else ""}
      outs(%out : {types["out"]}) {{
      ^body({", ".join(f"%x{name}: {element}" for name in types)}):
        {" ".join(body)}
        linalg.yield {value} : {element}
      }}"""


def _write_op(dtype: str, operator: str, r: str, x: str, y: str, t: str) -> str:
    if operator == "+":
        return f"{r} = arith.add{t[0]} {x}, {y} : {t}"
    if dtype not in FLOATS:
        op = "divui" if dtype.startswith("u") else "floordivsi"
        return f"{r} = arith.{op} {x}, {y} : {t}"
    # Upstream has no such op for floats. This is Python's definition, less its
    # cases for zeros.
    return f"""
        {r}.zero = arith.constant 0.0 : {t}
        {r}.one = arith.constant 1.0 : {t}
        {r}.mod = arith.remf {x}, {y} : {t}
        {r}.multiple = arith.subf {x}, {r}.mod : {t}
        {r}.truncated = arith.divf {r}.multiple, {y} : {t}
        {r}.signs = arith.mulf {r}.mod, {y} : {t}
        {r}.negative = arith.cmpf olt, {r}.signs, {r}.zero : {t}
        {r}.lower = arith.subf {r}.truncated, {r}.one : {t}
        {r}.floor = arith.select {r}.negative, {r}.lower, {r}.truncated : {t}
        {r}.rounded = math.roundeven {r}.floor : {t}
        {r}.sign = arith.divf {x}, {y} : {t}
        {r} = math.copysign {r}.rounded, {r}.sign : {t}"""
