set(LLVM_TARGET_DEFINITIONS SubfloorBase.td)
mlir_tablegen(SubfloorDialect.h.inc -gen-dialect-decls)
mlir_tablegen(SubfloorDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(SubfloorEnums.h.inc -gen-enum-decls)
mlir_tablegen(SubfloorEnums.cpp.inc -gen-enum-defs)
mlir_tablegen(SubfloorAttrs.h.inc -gen-attrdef-decls)
mlir_tablegen(SubfloorAttrs.cpp.inc -gen-attrdef-defs)

set(LLVM_TARGET_DEFINITIONS SubfloorInterfaces.td)
mlir_tablegen(SubfloorInterfaces.h.inc -gen-op-interface-decls)
mlir_tablegen(SubfloorInterfaces.cpp.inc -gen-op-interface-defs)

set(LLVM_TARGET_DEFINITIONS SubfloorOps.td)
mlir_tablegen(SubfloorOps.h.inc -gen-op-decls)
mlir_tablegen(SubfloorOps.cpp.inc -gen-op-defs)

add_public_tablegen_target(SubfloorDialectIncGen)
