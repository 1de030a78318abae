//===- ExecOps.td - The ops between the stages -------------*- tablegen -*-===//

#ifndef SUBFLOOR_EXEC_EXECOPS_TD
#define SUBFLOOR_EXEC_EXECOPS_TD

include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.td"
include "mlir/Dialect/Vector/Interfaces/MaskableOpInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferIntRangeInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"
include "subfloor/Exec/ExecBase.td"

//===----------------------------------------------------------------------===//
// Ops on elements
//===----------------------------------------------------------------------===//

class Exec_ScalarOrVectorOf<list<Type> types>
    : AnyTypeOf<!listconcat(types, [VectorOfAnyRankOf<types>])>;

def Exec_Divisible
    : Exec_ScalarOrVectorOf<[I8, I16, I32, I64, F16, BF16, F32, F64]>;

class Exec_ElementOp<string mnemonic, list<Trait> traits>
    : Exec_Op<mnemonic, !listconcat(ElementwiseMappable.traits, traits, [
        DeclareOpInterfaceMethods<InferIntRangeInterface,
                                  ["inferResultRanges"]>])>;

def Exec_DivModOp : Exec_ElementOp<"divmod", [Pure, SameOperandsAndResultType]> {
  let summary = "Quotient and remainder of scalars or vectors";
  let description = [{
    The results are those of `subfloor.divmod` (D7, D8). The op never traps and
    never yields poison, so it is safe on padded lanes and can be hoisted.

    An integer zero divisor gives 0 and 0 with `on_zero(zero)`. Without it the
    results for that lane are unspecified, which is quicker; put a
    `subfloor_exec.require` before the op to make it an error.

    `range` promises that the dividend lies between two bounds, inclusive. That
    allows a shorter way to divide by a constant.

    The op is elementwise, so upstream tiles, fuses and vectorises it like one of
    `arith`. `subfloor-expand-division` emits the arithmetic, and only for the
    results that are used.

    ```mlir
    %q, %r = subfloor_exec.divmod floor %a, %b : i32
    %t:2 = subfloor_exec.divmod ceil unsigned %u, %v on_zero(zero) : vector<16xi8>
    ```
  }];
  let arguments = (ins Exec_Divisible:$lhs, Exec_Divisible:$rhs,
                       Subfloor_RoundingAttr:$rounding, UnitAttr:$is_unsigned,
                       UnitAttr:$zero_gives_zero,
                       OptionalAttr<ConfinedAttr<DenseI64ArrayAttr,
                           [DenseArrayCount<2>]>>:$dividend_range);
  let results = (outs Exec_Divisible:$quotient, Exec_Divisible:$remainder);
  let assemblyFormat = [{
    custom<Enum>($rounding) (`unsigned` $is_unsigned^)? $lhs `,` $rhs
    (`on_zero` `(` `zero` `)` $zero_gives_zero^)?
    (`range` $dividend_range^)? attr-dict `:` type($quotient)
  }];
  let builders = [
    OpBuilder<(ins "::mlir::Value":$lhs, "::mlir::Value":$rhs,
                   "Rounding":$rounding, CArg<"bool", "false">:$isUnsigned,
                   CArg<"bool", "false">:$zeroGivesZero), [{
      build($_builder, $_state, lhs, rhs, rounding, isUnsigned, zeroGivesZero,
            /*dividend_range=*/nullptr);
    }]>
  ];
  let hasVerifier = 1;
}

def Exec_PrepareDivisorOp : Exec_ElementOp<"prepare_divisor", [
    Pure, SameOperandsAndResultType, Idempotent]> {
  let summary = "Stands for the work that depends on a divisor alone";
  let description = [{
    The result equals the operand. When a `divmod` that divides by it is
    expanded, the work on the divisor, such as finding a multiplier or a
    reciprocal, is emitted here. That work is safe for any value, so ordinary
    code motion can hoist the op and merge equal ones. A `vector.broadcast` may
    stand between the two ops.

    `subfloor-prepare-divisors` adds one wherever a divisor is used in a loop.

    ```mlir
    %d = subfloor_exec.prepare_divisor %b : i32
    scf.for %i = %first to %end step %one : i32 {
      %q, %r = subfloor_exec.divmod floor %i, %d : i32
    }
    ```
  }];
  let arguments = (ins Exec_Divisible:$divisor);
  let results = (outs Exec_Divisible:$result);
  let assemblyFormat = "$divisor attr-dict `:` type($result)";
}

def Exec_RequireOp : Exec_ElementOp<"require", [
    NoMemoryEffect, AllTypesMatch<["value", "result"]>,
    DeclareOpInterfaceMethods<MaskableOpInterface>]> {
  let summary = "Yields a value, and fails where a condition is zero";
  let description = [{
    The condition is an integer of any width, so a divisor is its own condition.
    Under `vector.mask`, the lanes that are masked off are not checked.

    Unlike `subfloor.check` this has no side effect, so it does not stand in the
    way of fusion, and it is dropped if its result is not used (F4). The failure
    may be reported late, so the ops that follow must be safe either way.

    ```mlir
    %d = subfloor_exec.require %b, %b, division_by_zero, "a divisor is 0" : i32, i32
    ```
  }];
  let arguments = (ins
    Exec_ScalarOrVectorOf<[AnySignlessInteger, AnyFloat]>:$value,
    Exec_ScalarOrVectorOf<[AnySignlessInteger]>:$condition,
    Subfloor_ErrorKindAttr:$kind, StrAttr:$detail);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $value `,` $condition `,` custom<Enum>($kind) `,` $detail attr-dict
    `:` type($result) `,` type($condition)
  }];
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Entries
//===----------------------------------------------------------------------===//

def Exec_Buffer : AnyTypeOf<[AnyRankedTensor, AnyMemRef]>;

def Exec_Ports : TypedArrayAttrBase<Exec_PortAttr, "array of ports">;

def Exec_EntryOp : Exec_Op<"entry", [
    Symbol, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A C function that the runtime's users can call (R2)";
  let description = [{
    `source_name` is the name under which a program's users find the function.

    Usually `body` is a function without parameters or results, which uses
    `argument` and `result`. It can also be a `kernel`. Then the ports are
    unranked, and a call broadcasts its arguments as NumPy does and applies the
    kernel to each element, so that one compilation serves every rank.

    ```mlir
    subfloor_exec.entry @subfloor_main "main" = @main_body
        arguments [#subfloor_exec.port<tensor<?xi64>, int64, cpu>]
        results [#subfloor_exec.port<tensor<?xi64>, int64, cpu>]
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$source_name,
                       FlatSymbolRefAttr:$body, UnitAttr:$uses_device,
                       Exec_Ports:$argument_ports, Exec_Ports:$result_ports);
  let assemblyFormat = [{
    $sym_name $source_name `=` $body (`uses_device` $uses_device^)?
    `arguments` $argument_ports `results` $result_ports attr-dict
  }];
  let extraClassDeclaration = [{
    /// The ports of an entry that applies a kernel have rank 0 here.
    FunctionSignature getSignature();
  }];
}

def Exec_ArgumentOp : Exec_Op<"argument", [
    NoMemoryEffect,
    DeclareOpInterfaceMethods<BufferizableOpInterface, [
      "bufferize", "getBufferType", "isWritable"]>]> {
  let summary = "An argument of an entry, which is never written (R1)";
  let description = [{
    As a buffer it has the strides that the caller gave.

    ```mlir
    %a = subfloor_exec.argument 0 : tensor<?xi64>
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$index);
  let results = (outs Exec_Buffer:$result);
  let assemblyFormat = "$index attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Exec_ResultOp : Exec_Op<"result", [
    MemoryEffects<[MemWrite]>,
    DeclareOpInterfaceMethods<BufferizableOpInterface, [
      "bufferize", "bufferizesToMemoryRead", "bufferizesToMemoryWrite",
      "getAliasingValues"]>]> {
  let summary = "Sets a result of an entry";
  let description = [{
    These end the entry, in the order of their indices. The runtime takes the
    buffer over if it can, and copies it otherwise.

    ```mlir
    subfloor_exec.result 0, %days : tensor<?xi64>
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$index,
                       Arg<Exec_Buffer, "", [MemRead]>:$value);
  let assemblyFormat = "$index `,` $value attr-dict `:` type($value)";
}

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

def Exec_BroadcastOp : Exec_Op<"broadcast", [
    Pure, AllRanksMatch<["source", "result"]>,
    AllElementTypesMatch<["source", "result"]>, ViewLikeOpInterface,
    DeclareOpInterfaceMethods<BufferizableOpInterface, [
      "bufferize", "bufferizesToMemoryRead", "bufferizesToMemoryWrite",
      "getAliasingValues", "getBufferType", "isWritable"]>]> {
  let summary = "Stretches the dimensions that turn out to be 1";
  let description = [{
    Each extent of `source` is 1 or the one in `sizes`. On buffers the result is
    a view, with a stride of zero where a dimension was stretched.

    ```mlir
    %wide = subfloor_exec.broadcast %b to [%n] : tensor<?xi32> -> tensor<?xi32>
    ```
  }];
  let arguments = (ins Exec_Buffer:$source, Variadic<Index>:$sizes);
  let results = (outs Exec_Buffer:$result);
  let assemblyFormat = [{
    $source `to` ` ` `[` $sizes `]` attr-dict `:` type($source) `->` type($result)
  }];
  let extraClassDeclaration = [{
    ::mlir::ShapedType getShapedType() {
      return ::llvm::cast<::mlir::ShapedType>(getResult().getType());
    }
    ::mlir::Value getViewSource() { return getSource(); }
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Exec_AllocOp : Exec_Op<"alloc"> {
  let summary = "Allocates a row-major buffer that the call's frame owns";
  let description = [{
    With `zeroed` the buffer starts out as zeros, which the system may give for
    free (E1). With `for_result` it will become that result of the entry, so the
    runtime may hand out the caller's own buffer. `memref.dealloc` frees it.

    ```mlir
    %m = subfloor_exec.alloc gpu (%n) zeroed for_result 0 : memref<?x4xf32>
    ```
  }];
  let arguments = (ins Variadic<Index>:$dynamic_sizes, Subfloor_PlaceAttr:$place,
                       UnitAttr:$zeroed, OptionalAttr<I64Attr>:$for_result);
  let results = (outs Res<AnyMemRef, "", [MemAlloc<DefaultResource>]>:$buffer);
  let assemblyFormat = [{
    custom<Enum>($place) ` ` `(` $dynamic_sizes `)` (`zeroed` $zeroed^)?
    (`for_result` $for_result^)? attr-dict `:` type($buffer)
  }];
  let hasVerifier = 1;
}

def Exec_MapOp : Exec_Op<"map", [
    AllTypesMatch<["source", "result"]>, MemoryEffects<[MemWrite]>]> {
  let summary = "Makes a buffer that may be on the device fit for host access";
  let description = [{
    The result is the buffer itself if that turns out to be on the host, and
    otherwise a copy. It is valid until its `unmap`.

    ```mlir
    %host = subfloor_exec.map %buffer : memref<?xi32>
    memref.store %x, %host[%i] : memref<?xi32>
    subfloor_exec.unmap %host written : memref<?xi32>
    ```
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$source);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Exec_UnmapOp : Exec_Op<"unmap", [MemoryEffects<[MemWrite]>]> {
  let summary = "Ends the latest `map`, and copies back what was `written`";
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$mapped, UnitAttr:$written);
  let assemblyFormat =
      "$mapped (`written` $written^)? attr-dict `:` type($mapped)";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

def Exec_KernelOp : Exec_Op<"kernel", [
    IsolatedFromAbove, SingleBlock, Symbol,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A function of elements, which a launch applies to arrays";
  let description = [{
    A kernel knows no shapes, ranks or strides. At first it has a body, which
    computes the outputs of one element. Code generation replaces the body by
    `code`.

    A `checker` is another kernel that makes the same checks and has no outputs.
    It reads the inputs listed. The runtime runs it first if an output must stay
    untouched by a failure (R4).

    ```mlir
    subfloor_exec.kernel @halve : (i32) -> i32 reads [array] {
    ^bb0(%a: i32):
      %two = arith.constant 2 : i32
      %q, %r = subfloor_exec.divmod floor %a, %two : i32
      subfloor_exec.yield %q : i32
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$function_type,
                       Exec_InputsAttr:$inputs, UnitAttr:$on_device,
                       OptionalAttr<FlatSymbolRefAttr>:$checker,
                       OptionalAttr<DenseI32ArrayAttr>:$checked_inputs,
                       OptionalAttr<Exec_CodeAttr>:$code);
  let regions = (region MaxSizedRegion<1>:$region);
  let assemblyFormat = [{
    $sym_name `:` $function_type `reads` $inputs (`on_device` $on_device^)?
    (`checker` $checker^ $checked_inputs)? (`code` $code^)?
    attr-dict-with-keyword ($region^)?
  }];
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<InputKind> getInputKinds() { return getInputs().getKinds(); }
    unsigned getNumChecks();
  }];
  let hasRegionVerifier = 1;
}

def Exec_YieldOp : Exec_Op<"yield", [
    AttrSizedOperandSegments, HasParent<"KernelOp">, Pure, Terminator]> {
  let summary = "Ends the body of a kernel with its outputs";
  let description = [{
    The values after `keeps` are not stored. They only keep their `require` ops
    alive, which is all that a checker is for.
  }];
  let arguments = (ins Variadic<AnyType>:$outputs, Variadic<AnyType>:$kept);
  let assemblyFormat = [{
    ($outputs^ `:` type($outputs))? (`keeps` $kept^ `:` type($kept))? attr-dict
  }];
}

def Exec_VersionsOp : Exec_Op<"versions", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Lists a kernel or an entry's body for each kind of CPU";
  let description = [{
    There is a name for each level of `cpu=portable`, from the baseline up. A
    launch or an entry names the first, and runs the one for its machine.

    ```mlir
    subfloor_exec.versions [@halve, @"halve.x86-64-v3", @"halve.x86-64-v4",
                            @"halve.icelake-server", @halve.znver4]
    ```
  }];
  let arguments = (ins ConfinedAttr<FlatSymbolRefArrayAttr,
                                    [ArrayMinCount<1>]>:$names);
  let assemblyFormat = "$names attr-dict";
}

def Exec_LaunchOp : Exec_Op<"launch", [
    AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel at each point of a loop nest";
  let description = [{
    `maps` index the inputs and then the outputs, as in `linalg.generic`.
    `checks` has a source location for each check of the kernel.

    A launch that ends an entry may name `results` in place of outputs. Then the
    runtime writes straight to the caller's buffers where it can, even over an
    input, and otherwise allocates the results.

    ```mlir
    subfloor_exec.launch @halve [%n] ins(%a : memref<?xi32>) results [0]
        maps [affine_map<(i) -> (i)>] checks []
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<Index>:$sizes,
                       Variadic<AnyType>:$inputs, Variadic<AnyMemRef>:$outputs,
                       OptionalAttr<DenseI32ArrayAttr>:$result_indices,
                       AffineMapArrayAttr:$maps,
                       TypedArrayAttrBase<LocationAttr, "locations">:$checks);
  let assemblyFormat = [{
    $kernel ` ` `[` $sizes `]` (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    (`outs` `(` $outputs^ `:` type($outputs) `)`)? (`results` $result_indices^)?
    `maps` $maps `checks` $checks attr-dict
  }];
  let hasVerifier = 1;
}

#endif // SUBFLOOR_EXEC_EXECOPS_TD
