//===- ShapeFlow.h - Shapes through the ops that stay -----------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SHAPES_SHAPEFLOW_H
#define SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SHAPES_SHAPEFLOW_H

#include "../OpConverter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <deque>

namespace subfloor::paddle {

/// The op or input at which a shape stopped being known.
struct Loss {
  llvm::StringRef name, reason;
};

/// What is assumed of a variable, or of a value that a PIR loop carries.
struct Assumption {
  /// A shape that covers all that it is known to hold. Null before any write.
  mlir::Type type;
  Loss loss;
};

/// In the order in which the program brings them up.
using Assumptions = std::deque<Assumption>;

/// Gives the results of the ops that stay the shapes that they are sure to have
/// at run time. It sees the ops of a function once, in order.
///
/// A loop is taken to keep each shape that enters it. If that proves wrong, the
/// assumption is widened, and the caller must start again on a fresh copy.
class ShapeFlow {
public:
  /// Without `assumptions`, no variable or loop keeps any extent.
  ShapeFlow(mlir::func::FuncOp function, Assumptions *assumptions);

  /// Call this before converting the blocks of an op.
  void enter(const OpConverter &converter);
  void carry(const OpConverter &converter);
  /// Notes that `value` is about to replace the main result of `op`.
  void replace(mlir::Operation *op, mlir::Value value);

  /// `value` must not have a static shape.
  Loss getLoss(mlir::Value value) const { return losses.lookup(value); }
  bool assumptionsHeld() const { return held; }

private:
  /// A variable or a value of a loop, in this run.
  struct Carrier {
    Assumption *assumption = nullptr;
    bool isRead = false;
    /// The latest `paddle.ir.write` to it.
    mlir::Operation *lastWrite = nullptr;
  };

  void declare(mlir::Value carrier);
  void write(mlir::Value carrier, mlir::Value value);
  void read(mlir::Value carrier, mlir::Value result);
  void readVariable(mlir::Operation *op);
  void writeVariable(mlir::Operation *op);
  void join(mlir::Value result, mlir::ValueRange values);
  bool carryPlumbing(const OpConverter &converter);
  bool carryControlFlow(const OpConverter &converter);
  void carryByRule(const OpConverter &converter);
  void blame(mlir::Value result, mlir::ValueRange operands, Loss own);

  Assumptions *assumptions;
  bool held = true;
  llvm::DenseMap<mlir::Value, Carrier> carriers;
  /// The types from which Paddle computed the saved types of each op's results.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Type, 2>>
      savedOperandTypes;
  /// For values whose shapes are not static, and for those computed from such
  /// shapes.
  llvm::DenseMap<mlir::Value, Loss> losses;
};

/// The value of the main result of an op that stays, if it is a small constant.
mlir::DenseElementsAttr evaluateCarriedOp(const OpConverter &converter);

} // namespace subfloor::paddle

#endif // SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SHAPES_SHAPEFLOW_H
