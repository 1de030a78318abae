//===- Signature.h - What a compiled function takes and gives ---*- C++ -*-===//

#ifndef SUBFLOOR_SUPPORT_SIGNATURE_H
#define SUBFLOOR_SUPPORT_SIGNATURE_H

#include "subfloor/Support/DTypeInfo.h"
#include "subfloor/Support/Status.h"

#include <vector>

namespace subfloor {

/// Stands for `?` in a shape. It equals `ShapedType::kDynamic`.
inline constexpr int64_t kDynamicExtent = INT64_MIN;

/// An argument or result (R3). A scalar has rank 0, and `index` is int64.
struct TensorSignature {
  SubfloorDType dtype;
  /// Whether a tensor of the other signedness is accepted too.
  bool isSignless;
  /// Where a result lives. An argument may be anywhere the target can reach.
  SubfloorPlace place;
  std::vector<int64_t> shape;
};

struct FunctionSignature {
  /// The name in the source, which may be any text.
  std::string name;
  /// The symbol of the `SubfloorEntry`, which is a C identifier.
  std::string symbol;
  std::vector<TensorSignature> arguments, results;
};

} // namespace subfloor

#endif // SUBFLOOR_SUPPORT_SIGNATURE_H
