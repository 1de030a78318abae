//===- ExecEnums.td - How kernels read inputs --------------*- tablegen -*-===//

#ifndef SUBFLOOR_EXEC_EXECENUMS_TD
#define SUBFLOOR_EXEC_EXECENUMS_TD

include "mlir/IR/EnumAttr.td"

// Numbered as runtime::OperandKind.
def Exec_InputKind : I32Enum<"InputKind", "how a kernel reads an input", [
  I32EnumCase<"Value", 0, "value">,
  I32EnumCase<"Scalar", 1, "scalar">,
  I32EnumCase<"Array", 2, "array">,
  I32EnumCase<"Broadcast", 3, "broadcast">,
  I32EnumCase<"Divisor", 4, "divisor">
]> {
  let cppNamespace = "::subfloor::exec";
}

#endif // SUBFLOOR_EXEC_EXECENUMS_TD
