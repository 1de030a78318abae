//===- SubfloorInterfaces.td - What the ops have in common -*- tablegen -*-===//

#ifndef SUBFLOOR_DIALECT_SUBFLOORINTERFACES_TD
#define SUBFLOOR_DIALECT_SUBFLOORINTERFACES_TD

include "mlir/IR/Interfaces.td"

def Subfloor_ArrayOpInterface : OpInterface<"ArrayOpInterface"> {
  let cppNamespace = "::subfloor";
  let description = "An op that yields tensors of one type and dtype, or fails.";
  let methods = [
    InterfaceMethod<"The dtype of the result.",
      "::subfloor::DType", "getDtype">,
    InterfaceMethod<"False only if the op is known to succeed, given memory.",
      "bool", "canFail">,
    InterfaceMethod<"The error, if the constant operands show there is one.",
      "::llvm::Error", "findCertainFailure">,
    InterfaceMethod<[{
        The result's shape as far as types and constants tell it, or the error
        if they show there is no such shape.
      }],
      "::llvm::Expected<::llvm::SmallVector<int64_t>>", "getKnownShape">
  ];
  let extraClassDeclaration = [{
    ::mlir::RankedTensorType getType() {
      return ::llvm::cast<::mlir::RankedTensorType>(
          getOperation()->getResult(0).getType());
    }
  }];
}

def Subfloor_CreationOpInterface
    : OpInterface<"CreationOpInterface", [Subfloor_ArrayOpInterface]> {
  let cppNamespace = "::subfloor";
  let description = "An op that makes a tensor from a shape and a place.";
  let methods = [
    InterfaceMethod<"One operand per `?` of the result, or none (S1).",
      "::mlir::OperandRange", "getSizes">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getSizesMutable">,
    InterfaceMethod<"The tensor of all extents, or null (S2).",
      "::mlir::Value", "getShape">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getShapeMutable">,
    InterfaceMethod<"Where the result lives, if stated (P1).",
      "::std::optional<::subfloor::Place>", "getPlace">,
    InterfaceMethod<"", "::mlir::Attribute", "removePlaceAttr">
  ];
}

def Subfloor_DivisionOpInterface
    : OpInterface<"DivisionOpInterface", [Subfloor_ArrayOpInterface]> {
  let cppNamespace = "::subfloor";
  let description = [{
    An op whose first result is a quotient. A second one is the remainder.
  }];
  let methods = [
    InterfaceMethod<"The dividend.", "::mlir::Value", "getLhs">,
    InterfaceMethod<"The divisor.", "::mlir::Value", "getRhs">,
    InterfaceMethod<"", "::subfloor::Rounding", "getRounding">,
    InterfaceMethod<"", "::subfloor::OnZero", "getOnZero">,
    InterfaceMethod<"", "::subfloor::Broadcast", "getBroadcast">
  ];
  let extraClassDeclaration = [{
    /// Whether the op must look for zeros in the divisor when it runs.
    bool needsZeroCheck();
    /// Whether the operands' shapes can turn out not to broadcast.
    bool needsShapeCheck();
  }];
}

#endif // SUBFLOOR_DIALECT_SUBFLOORINTERFACES_TD
