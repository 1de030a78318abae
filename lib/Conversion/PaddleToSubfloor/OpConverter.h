//===- OpConverter.h - What a pattern sees of a Paddle op -------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_OPCONVERTER_H
#define SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_OPCONVERTER_H

#include "Slot.h"
#include "mlir/IR/Builders.h"
#include "subfloor/Dialect/Scalar.h"
#include "llvm/ADT/StringMap.h"

namespace subfloor::paddle {

/// Shape arithmetic is unrolled into scalars, for tensors up to this size.
inline constexpr int64_t kMaxSmallElements = 64;

inline constexpr llvm::StringLiteral kCombineOp = "paddle.builtin.combine";

inline constexpr llvm::StringLiteral kNotShapeArithmetic =
    "not shape arithmetic";

using Shape = llvm::SmallVector<int64_t>;
using Values = llvm::SmallVector<mlir::Value>;

/// The values of small tensors that are no constant ops. Folding the ops that
/// compute them here would hide them.
using KnownConstants = llvm::DenseMap<mlir::Value, mlir::DenseElementsAttr>;

/// Null unless `tensor` is known to be a constant.
mlir::DenseElementsAttr findConstant(mlir::Value tensor,
                                     const KnownConstants &constants);

/// Where an op finds a list of integers: in a tensor, else in a list of
/// one-element tensors, else in an attribute. PIR has one operand for both.
struct IntListSource {
  Slot tensor;
  llvm::StringRef list, attr;
};

/// A static i32 or i64 tensor of few elements, as scalars.
struct SmallTensor {
  mlir::RankedTensorType type;
  Values elements;
};

/// Reads one op in the terms of either format, and builds in front of it. A
/// method that fails has recorded why.
class OpConverter : public mlir::ImplicitLocOpBuilder {
public:
  OpConverter(mlir::Operation *op, const KnownConstants &constants)
      : ImplicitLocOpBuilder(op->getLoc(), op), op(op), constants(constants) {}

  /// Records why the op stays, unless a reason is there already.
  llvm::LogicalResult decline(const llvm::Twine &why);
  llvm::StringRef getReason() const { return reason; }

  /// The result that is not a by-product, or null.
  mlir::Value getMainResult() const;
  Values findResults(Slot slot) const;

  /// Null if the op leaves the operand out.
  mlir::Value findInput(Slot slot) const;
  /// The items of a list operand.
  Values findInputs(Slot slot) const;
  llvm::FailureOr<mlir::Value> getRankedInput(Slot slot);

  template <typename AttrT = mlir::Attribute>
  AttrT findAttr(llvm::StringRef name) const {
    return llvm::dyn_cast_if_present<AttrT>(op->getAttr(name));
  }
  int64_t getInt(llvm::StringRef name, int64_t fallback) const;
  bool getFlag(llvm::StringRef name, bool fallback = false) const;
  llvm::StringRef getString(llvm::StringRef name) const;
  llvm::FailureOr<Shape> getInts(llvm::StringRef name);
  /// The attribute `name`, or else the dtype of `fallback`.
  llvm::FailureOr<DType> getDType(llvm::StringRef name,
                                  mlir::Value fallback = {});

  /// A number from an attribute, or from a constant tensor of one element.
  llvm::FailureOr<Scalar> getScalar(mlir::Attribute attr);
  /// The constant operand in `slot`, or else the attribute `name`.
  llvm::FailureOr<Scalar> getScalar(Slot slot, llvm::StringRef name);
  /// Converts `value` as Paddle does when it fills a tensor of `dtype`.
  llvm::FailureOr<Scalar> convertScalar(Scalar value, DType dtype);

  mlir::DenseElementsAttr findConstant(mlir::Value tensor) const {
    return paddle::findConstant(tensor, constants);
  }
  llvm::FailureOr<SmallTensor> getSmallTensor(mlir::Value tensor);
  mlir::Value createTensor(llvm::ArrayRef<int64_t> shape,
                           mlir::Type elementType, mlir::ValueRange elements);
  mlir::Value createInt(int64_t value, mlir::Type type);

  /// Each entry is a scalar, or a tensor of one element.
  llvm::FailureOr<Values> getIntList(const IntListSource &source);
  llvm::FailureOr<Shape> getConstantIntList(const IntListSource &source);

  mlir::Operation *const op;

private:
  Values findSlot(Slot slot) const;

  const KnownConstants &constants;
  std::string reason;
};

bool isResultOf(mlir::Value value, llvm::StringRef opName);

/// These take a null attribute too.
std::optional<int64_t> asInt(mlir::Attribute attr);
std::optional<double> asReal(mlir::Attribute attr);

/// The product of the extents; dynamic if one is, or if it is out of range.
int64_t getElementCount(llvm::ArrayRef<int64_t> shape);

/// Whether `type` is a static tensor of at most `kMaxSmallElements`.
bool isSmall(mlir::Type type);

/// A fill of `dtype` with the shape and value of a tensor of one element.
llvm::FailureOr<mlir::Value> createCastFill(OpConverter &converter,
                                            mlir::Value tensor, DType dtype);

/// Builds the replacement of an op's main result. What a pattern built before
/// it failed is erased.
using OpPattern = llvm::FailureOr<mlir::Value> (*)(OpConverter &);
using PatternTable = llvm::StringMap<OpPattern>;

PatternTable getFillAndDividePatterns();
PatternTable getShapeArithmeticPatterns();

/// Merges each `floordiv` of `block` into a `divmod` of the same operands.
void shareDivisions(mlir::Block &block, const KnownConstants &constants);

} // namespace subfloor::paddle

#endif // SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_OPCONVERTER_H
