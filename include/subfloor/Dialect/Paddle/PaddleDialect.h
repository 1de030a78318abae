//===- PaddleDialect.h - Paddle's ops, in generic form ----------*- C++ -*-===//

#ifndef SUBFLOOR_DIALECT_PADDLE_PADDLEDIALECT_H
#define SUBFLOOR_DIALECT_PADDLE_PADDLEDIALECT_H

#include "mlir/IR/Dialect.h"
#include "subfloor/Dialect/DType.h"

namespace subfloor::paddle {

/// Defines no ops or types and allows any, so that a whole Paddle program
/// parses and verifies.
class PaddleDialect : public mlir::Dialect {
public:
  explicit PaddleDialect(mlir::MLIRContext *context);
  static constexpr llvm::StringLiteral getDialectNamespace() {
    return "paddle";
  }
};

/// A ProgramDesc op names its operands and results, one name each, in these
/// attributes. A PIR op has neither, and goes by position.
inline constexpr llvm::StringLiteral kInputsAttr = "paddle.inputs";
inline constexpr llvm::StringLiteral kOutputsAttr = "paddle.outputs";

/// Paddle's name for an argument or result of the function.
inline constexpr llvm::StringLiteral kNameAttr = "paddle.name";

/// The type in the file of an argument whose shape the user has fixed. The
/// conversion removes it.
inline constexpr llvm::StringLiteral kSavedTypeAttr = "paddle.saved_type";

/// Stands for an optional operand that a PIR op leaves out.
inline constexpr llvm::StringLiteral kAbsentOp = "paddle.ir.absent";

/// Make, read and write a variable that SSA values cannot stand for.
inline constexpr llvm::StringLiteral kVariableOp = "paddle.ir.variable";
inline constexpr llvm::StringLiteral kReadOp = "paddle.ir.read";
inline constexpr llvm::StringLiteral kWriteOp = "paddle.ir.write";

/// Marks a variable whose shape no op changes in place or through an alias.
inline constexpr llvm::StringLiteral kOnlyWritesResizeAttr =
    "only_writes_resize";

/// `type` with its rank, if it has one, but without its extents.
mlir::Type eraseExtents(mlir::Type type);

/// The dtype that a ProgramDesc means by `code`.
std::optional<DType> getDTypeOfCode(int64_t code);

} // namespace subfloor::paddle

MLIR_DECLARE_EXPLICIT_TYPE_ID(subfloor::paddle::PaddleDialect)

#endif // SUBFLOOR_DIALECT_PADDLE_PADDLEDIALECT_H
