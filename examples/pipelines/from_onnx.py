"""Compiles an ONNX model with Subfloor. Needs onnx and iree-base-compiler."""

import numpy as np
import onnx
import subfloor
from iree.compiler import ir, passmanager
from iree.compiler.extras import onnx_importer

PASSES = """builtin.module(torch-onnx-to-torch-backend-pipeline,
                           torch-backend-to-linalg-on-tensors-backend-pipeline)"""


def get_dtype(value: onnx.ValueInfoProto) -> np.dtype:
    return onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)


def cast(source: str, target: str, type: int) -> onnx.NodeProto:
    return onnx.helper.make_node("Cast", [source], [target], to=type)


def widen_unsigned_divisions(graph: onnx.GraphProto) -> None:
    """The importer divides as if every integer were signed, so make that true."""
    values = {x.name: x for x in (*graph.value_info, *graph.output)}
    nodes = []
    for node in graph.node:
        name = node.output[0]
        if node.op_type not in ("Div", "Mod") or get_dtype(values[name]).kind != "u":
            nodes.append(node)
            continue
        if get_dtype(values[name]) != np.uint8:
            raise ValueError(f"{name}: the importer has no unsigned type but uint8")
        lhs, rhs, wide = f"{name}.lhs", f"{name}.rhs", f"{name}.wide"
        nodes += [
            cast(node.input[0], lhs, onnx.TensorProto.INT32),
            cast(node.input[1], rhs, onnx.TensorProto.INT32),
            onnx.helper.make_node(node.op_type, [lhs, rhs], [wide]),
            cast(wide, name, onnx.TensorProto.UINT8),
        ]
    del graph.node[:]
    graph.node.extend(nodes)


def to_linalg(model: onnx.ModelProto) -> str:
    model = onnx.shape_inference.infer_shapes(model)
    widen_unsigned_divisions(model.graph)
    model = onnx.shape_inference.infer_shapes(model)
    with ir.Context() as context:
        info = onnx_importer.ModelInfo(model)
        module = info.create_module(context).operation
        onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
        passmanager.PassManager.parse(PASSES).run(module)
        # Its types are signless now, so name the dtype of each result (R3).
        (function,) = module.regions[0].blocks[0]
        names = (ir.StringAttr.get(get_dtype(x).name) for x in model.graph.output)
        function.attributes["res_attrs"] = ir.ArrayAttr.get(
            [ir.DictAttr.get({"subfloor.dtype": name}) for name in names]
        )
        return str(module)


model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["" : 17]>
    main (uint8[n] a, uint8[n] b) => (uint8[n] q, uint8[n] r) {
      q = Div(a, b)
      r = Mod(a, b)
    }""")
main = subfloor.compile(to_linalg(model)).main
for result in main(np.array([200, 250], np.uint8), np.array([1, 130], np.uint8)):
    print(result.dtype, result)
