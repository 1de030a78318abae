//===- Broadcast.h - NumPy's rule for shapes --------------------*- C++ -*-===//

#ifndef SUBFLOOR_RUNTIME_BROADCAST_H
#define SUBFLOOR_RUNTIME_BROADCAST_H

#include "subfloor/Support/Status.h"

#include <algorithm>

namespace subfloor::runtime {

/// Sets the rank and shape of `result` to the broadcast of `count` tensors
/// (D2). Returns false if there is none.
inline bool broadcastShapes(const SubfloorTensor *tensors, int64_t count,
                            SubfloorTensor &result) {
  result.rank = 0;
  for (int64_t i = 0; i < count; ++i)
    result.rank = std::max(result.rank, tensors[i].rank);
  for (int fromEnd = 1; fromEnd <= result.rank; ++fromEnd) {
    int64_t extent = 1;
    for (int64_t i = 0; i < count; ++i) {
      const SubfloorTensor &tensor = tensors[i];
      int64_t own =
          fromEnd <= tensor.rank ? tensor.shape[tensor.rank - fromEnd] : 1;
      if (own != 1 && extent != 1 && own != extent)
        return false;
      extent = own == 1 ? extent : own;
    }
    result.shape[result.rank - fromEnd] = extent;
  }
  return true;
}

/// Says that the shapes of `count` tensors do not broadcast.
inline std::string describeMismatch(const SubfloorTensor *tensors,
                                    int64_t count) {
  std::string text = "the shapes ";
  for (int64_t i = 0; i < count; ++i)
    text += (i ? " and " : "") + formatShape(tensors[i].shape, tensors[i].rank);
  return text + " do not broadcast";
}

/// The stride of `tensor` along `dim` of a broadcast that has `rank`.
inline int64_t getBroadcastStride(const SubfloorTensor &tensor, int dim,
                                  int rank) {
  dim -= rank - tensor.rank;
  return dim < 0 || tensor.shape[dim] == 1 ? 0 : tensor.strides[dim];
}

} // namespace subfloor::runtime

#endif // SUBFLOOR_RUNTIME_BROADCAST_H
