//===- TorchAllocator.h - Results in PyTorch's own memory -------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_TORCHALLOCATOR_H
#define SUBFLOOR_PYTHON_TORCHALLOCATOR_H

#include "Call.h"

#include <vector>

namespace subfloor::python {

/// Gives one call its memory, so that its results become ordinary tensors: they
/// can be resized, and PyTorch tracks the streams and graphs that use them. It
/// is created and destroyed with the GIL, and takes the GIL when it needs to.
class TorchAllocator : public SubfloorAllocator {
public:
  explicit TorchAllocator(const Queue *queue);
  TorchAllocator(const TorchAllocator &) = delete;
  TorchAllocator &operator=(const TorchAllocator &) = delete;
  ~TorchAllocator();

  /// Makes a tensor of a result that the call has allocated.
  nb::object takeResult(const SubfloorTensor &result);

private:
  struct Block {
    void *data;
    size_t bytes;
    SubfloorPlace place;
    /// Null for a small block on the host, which is the runtime's.
    nb::object tensor;
    bool isIdle = false;
  };

  void *allocateBlock(size_t bytes, SubfloorPlace place);
  void *addTensor(size_t bytes, SubfloorPlace place);
  void releaseBlock(void *data);
  Block &findBlock(const void *data);

  const Queue *queue;
  std::vector<Block> blocks;
};

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_TORCHALLOCATOR_H
