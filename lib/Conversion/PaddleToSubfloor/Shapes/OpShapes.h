//===- OpShapes.h - What a shape rule sees of a Paddle op -------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SHAPES_OPSHAPES_H
#define SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SHAPES_OPSHAPES_H

#include "../Slot.h"
#include "Extent.h"
#include "mlir/IR/Attributes.h"
#include "mlir/IR/Value.h"
#include "llvm/ADT/STLExtras.h"

namespace subfloor::paddle {

class OpConverter;
class OpShapes;

/// Returns the shape of an op's main result, as Paddle finds it at run time.
using ShapeRule = Dims (*)(OpShapes &);

struct ShapeRuleRow {
  ShapeRule rule;
  /// The names of the ops in both formats, with spaces between them.
  llvm::StringRef ops;
};

llvm::ArrayRef<ShapeRuleRow> getElementwiseRules();
llvm::ArrayRef<ShapeRuleRow> getImageRules();
llvm::ArrayRef<ShapeRuleRow> getIndexingRules();
llvm::ArrayRef<ShapeRuleRow> getLayoutRules();
llvm::ArrayRef<ShapeRuleRow> getReductionRules();

// Why a shape is not known.
inline constexpr llvm::StringLiteral kNoRule = "no shape rule";
inline constexpr llvm::StringLiteral kDependsOnData = "it depends on data";
inline constexpr llvm::StringLiteral kRunTimeValue =
    "it depends on a value that is known only at run time";
inline constexpr llvm::StringLiteral kInArray =
    "the items of a tensor array are not followed";
inline constexpr llvm::StringLiteral kUnknownRank = "its rank is unknown";
inline constexpr llvm::StringLiteral kUnexpected =
    "its operands or attributes are unexpected";

/// Where an op finds numbers. A ProgramDesc op has them in the first of `names`
/// that is an operand, and a PIR op in the operand at `position`. Failing that
/// they are in the first of `names` that is an attribute.
struct Source {
  Source(const char *name) : names{name} {}
  Source(std::initializer_list<llvm::StringRef> names, unsigned position)
      : names(names), position(position) {}

  llvm::SmallVector<llvm::StringRef, 4> names;
  unsigned position = kNoPosition;
};

/// Runs the shape rule of one op. A method that meets something unexpected
/// records the failure and returns a harmless value, so rules need few checks.
class OpShapes {
public:
  explicit OpShapes(const OpConverter &converter);

  /// Empty if the rule has succeeded.
  llvm::StringRef getFailure() const { return failure; }
  /// The result's type with the shape that the rule gives it, or null.
  mlir::Type getType(mlir::OpResult result) const;

  // The rest is for the rules.

  Dims fail(llvm::StringRef why = kUnexpected);
  /// Fails unless `condition` holds, and returns it.
  bool require(bool condition);

  bool isPir() const;
  bool hasInput(Slot slot) const;
  bool hasRank(Slot slot) const;
  Dims getInput(Slot slot = {"X", 0});
  /// For an operand that must have this rank, even if its type does not say so.
  Dims getInput(Slot slot, size_t rank);
  /// The items of a list. There is at least one.
  llvm::SmallVector<Dims> getInputs(Slot slot = {"X", 0});

  /// These lists are empty if the op has no such numbers.
  Dims getInts(const Source &source);
  llvm::SmallVector<std::optional<double>> getReals(const Source &source);
  Extent getInt(const Source &source, Extent fallback = {});
  bool getFlag(llvm::StringRef name) const;
  llvm::StringRef getString(llvm::StringRef name) const;

  /// The position of `axis`, which counts from the end if it is negative.
  size_t getAxis(Extent axis, size_t rank);
  Extent &at(Dims &dims, Extent axis);
  Dims removeAxes(const Dims &dims, llvm::ArrayRef<Extent> axes);
  /// Broadcasts as NumPy does.
  Dims broadcast(llvm::ArrayRef<Extent> a, llvm::ArrayRef<Extent> b);
  /// What two extents that must be equal tell together.
  Extent merge(Extent a, Extent b);

  size_t countResults(Slot slot) const;
  /// Sets the shapes of a result other than the main one, or of a list. Returns
  /// the first of them.
  Dims setResults(Slot slot, llvm::ArrayRef<Dims> shapes);

private:
  Dims getDims(mlir::Type type);
  llvm::SmallVector<mlir::Attribute> getNumbers(const Source &source);
  mlir::Type withShape(mlir::Type type, const Dims &dims);

  const OpConverter &converter;
  llvm::StringRef failure;
  /// By result number.
  llvm::SmallVector<mlir::Type> types;
  /// What `at` returns for an axis that is not there.
  Extent nowhere;
};

} // namespace subfloor::paddle

#endif // SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SHAPES_OPSHAPES_H
