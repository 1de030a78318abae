//===- SubfloorBase.td - The dialect and its attributes ----*- tablegen -*-===//

#ifndef SUBFLOOR_DIALECT_SUBFLOORBASE_TD
#define SUBFLOOR_DIALECT_SUBFLOORBASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Subfloor_Dialect : Dialect {
  let name = "subfloor";
  let cppNamespace = "::subfloor";
  let summary = "Tensor creation and division, with NumPy's results";
  let description = [{
    The ops give the same bits when folded, on the CPU and on the GPU. Where
    there is no right answer they fail with a source location. Rule numbers
    such as D3 refer to [the semantics](semantics.md).
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::tensor::TensorDialect"
  ];
  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;
  let hasRegionResultAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
}

class Subfloor_Enum<string name, string summary, list<EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = Subfloor_Dialect.cppNamespace;
}

class Subfloor_EnumAttr<EnumInfo info, string mnemonic>
    : EnumAttr<Subfloor_Dialect, info, mnemonic> {
  let assemblyFormat = "`<` $value `>`";
}

// Numbered as in subfloor-c/DTypes.def.
defvar Subfloor_DTypeNames = [
  "Bool", "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32",
  "UInt64", "Float16", "BFloat16", "Float32", "Float64", "Complex64",
  "Complex128"
];

def Subfloor_DType : Subfloor_Enum<"DType", "what the elements mean (T1)",
  !foreach(i, !range(Subfloor_DTypeNames),
           I32EnumCase<Subfloor_DTypeNames[i], i,
                       !tolower(Subfloor_DTypeNames[i])>)>;

def Subfloor_Place : Subfloor_Enum<"Place", "where a result lives (P1)", [
  I32EnumCase<"CPU", 0, "cpu">,
  I32EnumCase<"GPU", 1, "gpu">,
  I32EnumCase<"Pinned", 2, "pinned">
]>;

def Subfloor_OnZero
    : Subfloor_Enum<"OnZero", "what an integer zero divisor gives (D4)", [
  I32EnumCase<"Error", 0, "error">,
  I32EnumCase<"Zero", 1, "zero">
]>;

def Subfloor_Rounding
    : Subfloor_Enum<"Rounding", "where a quotient is rounded to (D6)", [
  I32EnumCase<"Floor", 0, "floor">,
  I32EnumCase<"Trunc", 1, "trunc">,
  I32EnumCase<"Ceil", 2, "ceil">
]>;

def Subfloor_Broadcast
    : Subfloor_Enum<"Broadcast", "whether a `?` that is 1 stretches (D10)", [
  I32EnumCase<"Dynamic", 0, "dynamic">,
  I32EnumCase<"Static", 1, "static">
]>;

// Numbered as SubfloorStatus in subfloor-c/Runtime.h.
def Subfloor_ErrorKind
    : Subfloor_Enum<"ErrorKind", "the kind of a run-time error", [
  I32EnumCase<"DivisionByZero", 1, "division_by_zero">,
  I32EnumCase<"ShapeMismatch", 2, "shape_mismatch">,
  I32EnumCase<"BadExtent", 3, "bad_extent">,
  I32EnumCase<"ValueDoesNotFit", 4, "value_does_not_fit">
]>;

def Subfloor_DTypeAttr : Subfloor_EnumAttr<Subfloor_DType, "dtype">;
def Subfloor_PlaceAttr : Subfloor_EnumAttr<Subfloor_Place, "place">;
def Subfloor_OnZeroAttr : Subfloor_EnumAttr<Subfloor_OnZero, "on_zero">;
def Subfloor_RoundingAttr : Subfloor_EnumAttr<Subfloor_Rounding, "rounding">;
def Subfloor_BroadcastAttr : Subfloor_EnumAttr<Subfloor_Broadcast, "broadcast">;
def Subfloor_ErrorKindAttr : Subfloor_EnumAttr<Subfloor_ErrorKind, "error">;

#endif // SUBFLOOR_DIALECT_SUBFLOORBASE_TD
