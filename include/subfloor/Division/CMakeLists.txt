set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name SubfloorDivision)
add_public_tablegen_target(SubfloorDivisionIncGen)
