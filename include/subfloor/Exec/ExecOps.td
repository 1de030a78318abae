//===- ExecOps.td - The ops between the stages -------------*- tablegen -*-===//

#ifndef SUBFLOOR_EXEC_EXECOPS_TD
#define SUBFLOOR_EXEC_EXECOPS_TD

include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Exec_Dialect : Dialect {
  let name = "subfloor_exec";
  let cppNamespace = "::subfloor::exec";
  let summary = "What Subfloor's pipelines need and upstream has no op for";
  let description = [{
    These ops live only between the passes of a pipeline. They may change with
    any release, so do not store them.
  }];
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
  let hasCanonicalizer = 1;
}

class Exec_Op<string mnemonic, list<Trait> traits = []>
    : Op<Exec_Dialect, mnemonic, traits>;

def Exec_Buffer : AnyTypeOf<[AnyRankedTensor, AnyMemRef]>;

def Exec_FloorDivOp : Exec_Op<"floordiv", [Pure, SameOperandsAndResultType]> {
  let summary = "Floor division of scalars, where an integer `x // 0` is 0";
  let description = [{
    It stays one op until fusion is over. Only then is it known whether the
    divisor changes along the loop, and which instructions there are.
  }];
  let arguments = (ins SignlessIntegerOrFloatLike:$lhs,
                       SignlessIntegerOrFloatLike:$rhs, UnitAttr:$is_unsigned);
  let results = (outs SignlessIntegerOrFloatLike:$result);
  let assemblyFormat =
      "(`unsigned` $is_unsigned^)? $lhs `,` $rhs attr-dict `:` type($result)";
}

def Exec_RequireOp : Exec_Op<"require", [
    NoMemoryEffect, AllTypesMatch<["value", "result"]>]> {
  let summary = "Yields `value`, and fails unless `condition` holds";
  let description = [{
    Unlike `cf.assert` this has no side effect, so it does not stand in the way
    of fusion. The failure may be reported late, so the ops that follow must be
    safe either way.
  }];
  let arguments = (ins AnyType:$value, I1:$condition, StrAttr:$message);
  let results = (outs AnyType:$result);
  let assemblyFormat =
      "$value `,` $condition `,` $message attr-dict `:` type($result)";
  let hasFolder = 1;
}

def Exec_BroadcastOp : Exec_Op<"broadcast", [
    Pure, AllRanksMatch<["source", "result"]>,
    DeclareOpInterfaceMethods<BufferizableOpInterface, [
      "bufferize", "bufferizesToMemoryRead", "bufferizesToMemoryWrite",
      "getAliasingValues", "getBufferType", "isWritable"]>]> {
  let summary = "Stretches the dimensions that turn out to be 1";
  let description = [{
    Each extent of `source` is 1 or the one in `sizes`. On buffers this is a
    view with a stride of zero.
  }];
  let arguments = (ins AnyRankedTensor:$source, Variadic<Index>:$sizes);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $source `to` `[` $sizes `]` attr-dict `:` type($source) `->` type($result)
  }];
  let hasFolder = 1;
}

def Exec_ArgumentOp : Exec_Op<"argument", [
    NoMemoryEffect,
    DeclareOpInterfaceMethods<BufferizableOpInterface, [
      "bufferize", "getBufferType", "isWritable"]>]> {
  let summary = "An argument of an entry, which is never written (R1)";
  let arguments = (ins I64Attr:$index);
  let results = (outs Exec_Buffer:$result);
  let assemblyFormat = "$index attr-dict `:` type($result)";
}

def Exec_ResultOp : Exec_Op<"result", [
    MemoryEffects<[MemRead, MemWrite]>,
    DeclareOpInterfaceMethods<BufferizableOpInterface, [
      "bufferize", "bufferizesToMemoryRead", "bufferizesToMemoryWrite",
      "getAliasingValues"]>]> {
  let summary = "Sets a result of an entry";
  let description = [{
    These end the entry, in the order of their indices. The runtime takes the
    buffer over if it can, and copies it otherwise.
  }];
  let arguments = (ins I64Attr:$index, Exec_Buffer:$value);
  let assemblyFormat = "$index `,` $value attr-dict `:` type($value)";
}

def Exec_LaunchOp : Exec_Op<"launch", [AttrSizedOperandSegments]> {
  let summary = "Runs a kernel at each point of a loop nest";
  let description = [{
    `maps` index the operands as in `linalg.generic`, and `kinds` has their
    `runtime::OperandKind`. `errors` has a location and a message for each check.
    `runtime::KernelLayout` explains `is_final` and `has_uniform_checks`.

    At first `kernel` names a function on single elements. Code generation
    replaces it, sets `lanes`, and may add a `wide` and a `uniform` kernel.
  }];
  let arguments = (ins
    SymbolRefAttr:$kernel,
    Variadic<Index>:$sizes,
    Variadic<AnyType>:$inputs,
    Variadic<AnyMemRef>:$outputs,
    AffineMapArrayAttr:$maps,
    DenseI8ArrayAttr:$kinds,
    StrArrayAttr:$errors,
    UnitAttr:$on_device,
    UnitAttr:$is_final,
    UnitAttr:$has_uniform_checks,
    OptionalAttr<SymbolRefAttr>:$wide,
    OptionalAttr<SymbolRefAttr>:$uniform,
    DefaultValuedAttr<I32Attr, "1">:$lanes);
  let assemblyFormat = [{
    $kernel `[` $sizes `]` (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    `outs` `(` $outputs `:` type($outputs) `)` attr-dict
  }];
}

def Exec_MapOp : Exec_Op<"map", [AllTypesMatch<["source", "result"]>]> {
  let summary = "A buffer that may be on the device, made fit for host access";
  let arguments = (ins AnyMemRef:$source);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
}

def Exec_UnmapOp : Exec_Op<"unmap"> {
  let summary = "Ends the latest `map`";
  let arguments = (ins UnitAttr:$written);
  let assemblyFormat = "(`written` $written^)? attr-dict";
}

#endif // SUBFLOOR_EXEC_EXECOPS_TD
