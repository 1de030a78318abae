//===- TensorText.h - Tensors as people read them ---------------*- C++ -*-===//

#ifndef SUBFLOOR_TOOLS_TENSORTEXT_H
#define SUBFLOOR_TOOLS_TENSORTEXT_H

#include "subfloor/Support/Signature.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace subfloor {

inline llvm::ArrayRef<int64_t> getShape(const SubfloorTensor &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.rank)};
}

inline int64_t getNumElements(const SubfloorTensor &tensor) {
  return llvm::product_of(getShape(tensor));
}

/// Spells a type as "int32[2, ?]".
inline std::string formatType(SubfloorDType dtype,
                              llvm::ArrayRef<int64_t> shape) {
  return getInfo(dtype).name + formatShape(shape.data(), shape.size());
}

/// Prints the type and the elements of a tensor in host memory. Floats get the
/// fewest digits that identify them. Of a large tensor only the edges are
/// shown.
void printTensor(const SubfloorTensor &tensor, llvm::raw_ostream &os);

} // namespace subfloor

#endif // SUBFLOOR_TOOLS_TENSORTEXT_H
