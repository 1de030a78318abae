//===- Bytecode.h - The versions of stored files ----------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_DIALECT_BYTECODE_H
#define SUBFLOOR_LIB_DIALECT_BYTECODE_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace subfloor {

/// Stamps bytecode with the dialect's version, and refuses newer files.
struct VersionedBytecode : mlir::BytecodeDialectInterface {
  explicit VersionedBytecode(mlir::Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(mlir::DialectBytecodeWriter &writer) const final;
  std::unique_ptr<mlir::DialectVersion>
  readVersion(mlir::DialectBytecodeReader &reader) const final;
};

} // namespace subfloor

#endif // SUBFLOOR_LIB_DIALECT_BYTECODE_H
