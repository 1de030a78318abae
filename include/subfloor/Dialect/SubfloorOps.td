//===- SubfloorOps.td - The ops ----------------------------*- tablegen -*-===//

#ifndef SUBFLOOR_DIALECT_SUBFLOOROPS_TD
#define SUBFLOOR_DIALECT_SUBFLOOROPS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferIntRangeInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "subfloor/Dialect/SubfloorBase.td"
include "subfloor/Dialect/SubfloorInterfaces.td"

// An unused op may be deleted, but one that can fail is never hoisted (F4).
class Subfloor_ArrayOp<string mnemonic, list<Trait> traits>
    : Op<Subfloor_Dialect, mnemonic, !listconcat([
      NoMemoryEffect, ConditionallySpeculatable,
      DeclareOpInterfaceMethods<InferIntRangeInterface,
                                ["inferResultRangesFromOptional"]>,
      DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                                ["reifyResultShapes"]>], traits)> {
  let hasCanonicalizer = 1;
  let hasCustomAssemblyFormat = 1;
  let hasFolder = 1;
  let hasVerifier = 1;

  code arrayOpDeclarations = [{
    bool canFail();
    ::llvm::Error findCertainFailure();
    ::llvm::Expected<::llvm::SmallVector<int64_t>> getKnownShape();

    ::mlir::Speculation::Speculatability getSpeculatability() {
      return canFail() ? ::mlir::Speculation::NotSpeculatable
                       : ::mlir::Speculation::Speculatable;
    }
  }];
}

class Subfloor_CreationOp<string mnemonic> : Subfloor_ArrayOp<mnemonic, [
    AttrSizedOperandSegments, Subfloor_CreationOpInterface]> {
  let results = (outs AnyRankedTensor:$result);
  dag creationArguments = (ins
    Variadic<AnyType>:$sizes,
    Optional<AnyType>:$shape,
    Subfloor_DTypeAttr:$dtype,
    OptionalAttr<Subfloor_PlaceAttr>:$place);
}

def Subfloor_FillConstantOp : Subfloor_CreationOp<"fill_constant"> {
  let summary = "A tensor with one value in every element";
  let description = [{
    The value is a literal, or an operand that is a scalar or a tensor of one
    element. It is converted to the dtype exactly, or with one rounding; a value
    that does not fit is an error (V1 to V8).

    The shape comes from the type alone, from `sizes` (one for each `?`), or
    from `shape` (one tensor of all extents) (S1 to S3). `place` says where the
    result lives (P1).

    ```mlir
    %0 = subfloor.fill_constant value(1.5) : tensor<2x3xf32>
    %1 = subfloor.fill_constant value("-inf") sizes(%n : index) : tensor<?x4xbf16>
    %2 = subfloor.fill_constant value(%v : tensor<1xf64>)
           shape(%s : tensor<2xi32>) place(cpu) : tensor<?x?xf32>
    ```
  }];
  let arguments = !con(
    (ins Optional<AnyType>:$dynamicValue, OptionalAttr<AnyAttr>:$staticValue),
    creationArguments);
  let extraClassDeclaration = arrayOpDeclarations # [{
    /// The value before conversion, if it is a literal or a constant.
    ::std::optional<Scalar> getConstantValue();
    /// The dtype in which the value operand is read (V8).
    DType getDynamicValueDType();
  }];
}

def Subfloor_EmptyOp : Subfloor_CreationOp<"empty"> {
  let summary = "A tensor that is meant to be overwritten";
  let description = [{
    The result reads as zeros, so stale memory never leaks; that costs nothing
    where it is overwritten before it is read (E1). With `uninit` the contents
    are unspecified (E2). Shape and place are as for `fill_constant`.

    ```mlir
    %0 = subfloor.empty shape(%t : tensor<2xi64>) : tensor<?x?xui8>
    %1 = subfloor.empty uninit sizes(%h, %w : index, tensor<1xi32>) : tensor<?x?xf32>
    ```
  }];
  let arguments = !con(creationArguments, (ins UnitAttr:$uninit));
  let extraClassDeclaration = arrayOpDeclarations;
}

def Subfloor_DivisionOperand
    : AnyTypeOf<[AnyRankedTensor, AnyInteger, AnyFloat]>;

class Subfloor_DivisionOp<string mnemonic, list<Trait> traits = []>
    : Subfloor_ArrayOp<mnemonic, !listconcat([
      Subfloor_DivisionOpInterface, InferTypeOpAdaptorWithIsCompatible],
      traits)> {
  dag operandsAndDType = (ins
    Subfloor_DivisionOperand:$lhs,
    Subfloor_DivisionOperand:$rhs,
    Subfloor_DTypeAttr:$dtype);
  dag options = (ins
    DefaultValuedAttr<Subfloor_OnZeroAttr, "::subfloor::OnZero::Error">:$on_zero,
    DefaultValuedAttr<Subfloor_BroadcastAttr,
                      "::subfloor::Broadcast::Dynamic">:$broadcast);
}

def Subfloor_FloorDivOp : Subfloor_DivisionOp<"floordiv"> {
  let summary = "Elementwise floor division, as `numpy.floor_divide`";
  let description = [{
    The operands have one dtype, which is neither bool nor complex (D1), and one
    of them may be a scalar (D9). They broadcast as in NumPy, also where a `?`
    is 1 only at run time (D2). With `broadcast(static)` only a 1 in the type
    stretches, which lowers to a plain `linalg.generic` (D10).

    Integers give the floor of the exact quotient, and `MIN // -1` wraps (D3).
    A zero divisor is an error, or gives 0 with `on_zero(zero)` (D4). Floats
    give the bits of Python's `//` (D5).

    ```mlir
    %0 = subfloor.floordiv %a, %b : tensor<?x4xi32>, tensor<i32> -> tensor<?x4xi32>
    %1 = subfloor.floordiv %c, %d dtype(uint8) on_zero(zero)
           : tensor<8xi8>, tensor<8xi8> -> tensor<8xi8>
    %2 = subfloor.floordiv %e, %f broadcast(static)
           : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
    ```
  }];
  let arguments = !con(operandsAndDType, options);
  let results = (outs AnyRankedTensor:$result);
  // Version 1 of the bytecode has no `broadcast`.
  let useCustomPropertiesEncoding = 1;
  let extraClassDeclaration = arrayOpDeclarations # [{
    Rounding getRounding() { return Rounding::Floor; }
  }];
}

def Subfloor_DivModOp : Subfloor_DivisionOp<"divmod", [
    AllTypesMatch<["quotient", "remainder"]>]> {
  let summary = "Elementwise quotient and remainder, as `numpy.divmod`";
  let description = [{
    The operands and the options are those of `floordiv`. `rounding` is `floor`,
    `trunc` or `ceil`. Both results have the one type that is written, and a
    result that is not used costs nothing (D6).

    For integers the remainder is `lhs - quotient * rhs`, wrapped to the dtype,
    and both results are 0 where `on_zero(zero)` meets a zero divisor (D7).
    Floats give NumPy's bits (D8).

    | `rounding` | `-7` by `2` | `7` by `2` | A nonzero remainder has the sign |
    |---|---|---|---|
    | `floor` | -4, 1 | 3, 1 | of the divisor |
    | `trunc` | -3, -1 | 3, 1 | of the dividend |
    | `ceil` | -3, -1 | 4, -1 | opposite to the divisor's |

    ```mlir
    %q, %r = subfloor.divmod %a, %b : tensor<?xi64>, tensor<i64> -> tensor<?xi64>
    %tiles:2 = subfloor.divmod %c, %n rounding(ceil) on_zero(zero)
           : tensor<?xi32>, i32 -> tensor<?xi32>
    ```
  }];
  let arguments = !con(
    operandsAndDType,
    (ins DefaultValuedAttr<Subfloor_RoundingAttr,
                           "::subfloor::Rounding::Floor">:$rounding),
    options);
  let results = (outs AnyRankedTensor:$quotient, AnyRankedTensor:$remainder);
  let extraClassDeclaration = arrayOpDeclarations # [{
    ::mlir::RankedTensorType getType() { return getQuotient().getType(); }
  }];
}

def Subfloor_CheckOp : Op<Subfloor_Dialect, "check", [
    MemoryEffects<[MemWrite]>]> {
  let summary = "Fails with an error of a known kind, unless a condition holds";
  let description = [{
    When a query of a shape is answered from an op's operands, this keeps the
    op's checks (F3). It differs from `cf.assert` in having a kind, which decides
    the status in C and the exception in Python.

    ```mlir
    subfloor.check %isEqual, shape_mismatch, "the extents must be equal"
    ```
  }];
  let arguments = (ins I1:$condition, Subfloor_ErrorKindAttr:$kind,
                       StrAttr:$detail);
  let assemblyFormat = "$condition `,` custom<Enum>($kind) `,` $detail attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Subfloor_ConstantOp : Op<Subfloor_Dialect, "constant", [
    ConstantLike, Pure, AllTypesMatch<["value", "result"]>,
    DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRanges"]>]> {
  let summary = "A constant tensor of signed or unsigned integers";
  let description = [{
    Holds the folded results that `arith.constant` should not: those with `si`
    or `ui` elements.

    ```mlir
    %0 = subfloor.constant dense<[200, 7]> : tensor<2xui8>
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

#endif // SUBFLOOR_DIALECT_SUBFLOOROPS_TD
