//===- PaddleToSubfloor.h - Converting Paddle's ops -------------*- C++ -*-===//

#ifndef SUBFLOOR_CONVERSION_PADDLETOSUBFLOOR_H
#define SUBFLOOR_CONVERSION_PADDLETOSUBFLOOR_H

#include <map>
#include <string>

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace subfloor {

/// Counts of Paddle's ops, by name.
struct PaddleConversionSummary {
  std::string toString() const;

  std::map<std::string, unsigned> converted;
  /// By name and reason.
  std::map<std::pair<std::string, std::string>, unsigned> carried;

  /// The `shape` ops whose whole result is a constant.
  unsigned numFoldedQueries = 0;
  /// The others, by the op or input at which the shape was lost, and the
  /// reason.
  std::map<std::pair<std::string, std::string>, unsigned> openQueries;
};

/// Turns fills and divisions into Subfloor ops, and shape arithmetic into
/// upstream ops. What cannot be converted faithfully stays as it is. `function`
/// must hold only `paddle.*` ops, since types change, those of its results too.
PaddleConversionSummary convertPaddleToSubfloor(mlir::func::FuncOp function);

} // namespace subfloor

#endif // SUBFLOOR_CONVERSION_PADDLETOSUBFLOOR_H
