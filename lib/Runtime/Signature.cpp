//===- Signature.cpp - Signatures as tables of words ----------------------===//

#include "subfloor/Runtime/ABI.h"

using namespace subfloor;

std::vector<int64_t>
runtime::encodeSignature(const FunctionSignature &signature, bool usesDevice) {
  std::vector<int64_t> words = {
      usesDevice, static_cast<int64_t>(signature.arguments.size()),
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

FunctionSignature runtime::decodeSignature(const int64_t *words) {
  const auto *header = reinterpret_cast<const EncodedSignature *>(words);
  const auto *tensor = reinterpret_cast<const EncodedTensor *>(header + 1);
  FunctionSignature signature;
  for (int64_t i = 0; i < header->numArguments + header->numResults;
       ++i, tensor = tensor->getNext())
    (i < header->numArguments ? signature.arguments : signature.results)
        .push_back({static_cast<SubfloorDType>(tensor->dtype),
                    tensor->isSignless != 0,
                    static_cast<SubfloorPlace>(tensor->place),
                    {tensor->getShape(), tensor->getShape() + tensor->rank}});
  return signature;
}
