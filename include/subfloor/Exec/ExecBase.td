//===- ExecBase.td - The dialect and its attributes --------*- tablegen -*-===//

#ifndef SUBFLOOR_EXEC_EXECBASE_TD
#define SUBFLOOR_EXEC_EXECBASE_TD

include "subfloor/Dialect/SubfloorBase.td"
include "subfloor/Exec/ExecEnums.td"

def Exec_Dialect : Dialect {
  let name = "subfloor_exec";
  let cppNamespace = "::subfloor::exec";
  let summary = "The ops between the stages of Subfloor's pipelines";
  let description = [{
    `divmod` and `prepare_divisor` are meant for anybody's passes: they need no
    runtime, and `subfloor-expand-division` turns them into upstream ops.

    The other ops describe a program for Subfloor's runtime. They can be saved
    and read back by the same release, but may change with the next.
    [The architecture page](architecture.md) shows where each appears.

    A kernel or a function with the attribute `subfloor_exec.cpu` is compiled for
    that LLVM CPU, whatever the options of the passes say.
  }];
  let discardableAttrs = (ins "::mlir::StringAttr":$cpu);
  let dependentDialects = [
    "::mlir::memref::MemRefDialect", "::subfloor::SubfloorDialect"
  ];
  let hasCanonicalizer = 1;
  let useDefaultAttributePrinterParser = 1;
}

class Exec_Op<string mnemonic, list<Trait> traits = []>
    : Op<Exec_Dialect, mnemonic, traits>;

class Exec_Attr<string name, string attrMnemonic> : AttrDef<Exec_Dialect, name> {
  let mnemonic = attrMnemonic;
}

def Exec_PortAttr : Exec_Attr<"Port", "port"> {
  let summary = "An argument or a result of an entry, as its caller sees it";
  let description = [{
    The type is that of the source, with a scalar as a tensor of rank 0. Only
    the place of a result binds: an argument may be anywhere (R3, P1).

    ```mlir
    #subfloor_exec.port<tensor<?xi8>, uint8, cpu>
    ```
  }];
  let parameters = (ins "::mlir::TensorType":$tensor,
                        EnumParameter<Subfloor_DType>:$dtype,
                        EnumParameter<Subfloor_Place>:$place);
  let assemblyFormat = "`<` $tensor `,` $dtype `,` $place `>`";
  let genVerifyDecl = 1;
}

def Exec_InputsAttr : Exec_Attr<"Inputs", "inputs"> {
  let summary = "How a kernel reads each of its inputs";
  let description = [{
    | Kind | The input is |
    |---|---|
    | `value` | one element, which the launch passes by value |
    | `scalar` | one element in memory |
    | `array` | an element for each point of the loops |
    | `broadcast` | an array that may turn out to be constant along a row |
    | `divisor` | a divisor that may repeat, which deserves code of its own |
  }];
  let parameters = (ins OptionalArrayRefParameter<"InputKind">:$kinds);
  let assemblyFormat = "`[` (`]`) : ($kinds^ `]`)?";
}

def Exec_CheckAttr : Exec_Attr<"Check", "check"> {
  let summary = "The error that one check of a kernel reports";
  let parameters = (ins EnumParameter<Subfloor_ErrorKind>:$kind,
                        "::mlir::StringAttr":$detail);
  let assemblyFormat = "`<` $kind `,` $detail `>`";
}

def Exec_CodeAttr : Exec_Attr<"Code", "code"> {
  let summary = "The functions that were generated for a kernel";
  let description = [{
    `general` takes `lanes` contiguous elements in each step. `uniform` is the
    same, but reads each `divisor` input once for a row. On the CPU, `columnwise`
    reads each `divisor` input once for all rows.

    The rest exist only for the GPU. `narrow` takes single elements at any stride.
    `gathering` is `general` with some inputs read element by element, and
    `transposing` is `narrow` with some inputs read through a tile of shared memory.
  }];
  let parameters = (ins "unsigned":$lanes,
                        "::mlir::SymbolRefAttr":$general,
                        OptionalParameter<"::mlir::SymbolRefAttr">:$uniform,
                        OptionalParameter<"::mlir::SymbolRefAttr">:$narrow,
                        OptionalParameter<"::mlir::SymbolRefAttr">:$gathering,
                        OptionalParameter<"::mlir::SymbolRefAttr">:$transposing,
                        OptionalParameter<"::mlir::SymbolRefAttr">:$columnwise,
                        "::mlir::ArrayAttr":$checks);
  let assemblyFormat = "`<` struct(params) `>`";
}

#endif // SUBFLOOR_EXEC_EXECBASE_TD
