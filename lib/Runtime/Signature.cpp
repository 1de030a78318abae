//===- Signature.cpp - Signatures as tables of words ----------------------===//

#include "subfloor/Runtime/ABI.h"

using namespace subfloor;

std::vector<int64_t>
runtime::encodeSignature(const FunctionSignature &signature, bool usesDevice,
                         bool takesAnyShape) {
  std::vector<int64_t> words = {
      usesDevice, takesAnyShape,
      static_cast<int64_t>(signature.arguments.size()),
      static_cast<int64_t>(signature.results.size())};
  for (const auto *tensors : {&signature.arguments, &signature.results}) {
    for (const TensorSignature &tensor : *tensors) {
      words.insert(words.end(), {tensor.dtype, tensor.isSignless, tensor.place,
                                 static_cast<int64_t>(tensor.shape.size())});
      words.insert(words.end(), tensor.shape.begin(), tensor.shape.end());
    }
  }
  return words;
}
