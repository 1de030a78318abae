//===- BoolLoads.h - Reading bools as NumPy does ----------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_HOST_BOOLLOADS_H
#define SUBFLOOR_LIB_CODEGEN_HOST_BOOLLOADS_H

namespace mlir {
class Operation;
} // namespace mlir

namespace subfloor {

/// Makes each `llvm.load` of an `i1` read a byte and compare it with zero. In
/// an array any byte but 0 is true, while LLVM assumes that it is 0 or 1.
void widenBoolLoads(mlir::Operation *root);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_HOST_BOOLLOADS_H
