//===- TorchAllocator.cpp - Results in PyTorch's own memory ---------------===//

#include "TorchAllocator.h"

#include "Torch.h"
#include "subfloor/Runtime/HostMemory.h"
#include "llvm/ADT/STLExtras.h"

#include <cstring>

using namespace subfloor;
using namespace subfloor::python;

/// Up to here, copying a result costs less than taking the GIL to allocate it.
constexpr size_t kMostCopiedBytes = 64 << 10;

TorchAllocator::TorchAllocator(const Queue *queue) : queue(queue) {
  state = this;
  allocate = [](void *self, size_t bytes, SubfloorPlace place) {
    return static_cast<TorchAllocator *>(self)->allocateBlock(bytes, place);
  };
  release = [](void *self, void *data, SubfloorPlace) {
    static_cast<TorchAllocator *>(self)->releaseBlock(data);
  };
}

TorchAllocator::~TorchAllocator() {
  for (Block &block : blocks)
    if (!block.tensor.is_valid())
      runtime::releaseOnHost(block.data);
}

TorchAllocator::Block &TorchAllocator::findBlock(const void *data) {
  return *llvm::find_if(llvm::reverse(blocks),
                        [&](const Block &block) { return block.data == data; });
}

void *TorchAllocator::addTensor(size_t bytes, SubfloorPlace place) {
  llvm::erase_if(blocks, [](const Block &block) { return block.isIdle; });
  auto extent = static_cast<int64_t>(bytes);
  SubfloorTensor memory = subfloorTensor(nullptr, SUBFLOOR_UINT8, 1, &extent);
  memory.place = place;
  try {
    if (nb::object tensor = allocateInTorch(memory, queue); tensor.is_valid())
      blocks.push_back({memory.data, bytes, place, std::move(tensor)});
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  }
  return memory.data;
}

void *TorchAllocator::allocateBlock(size_t bytes, SubfloorPlace place) {
  // From here on, adding a block cannot fail.
  if (blocks.size() == blocks.capacity())
    blocks.reserve(2 * blocks.size() + 2);
  void *data = nullptr;
  if (place == SUBFLOOR_CPU && bytes <= kMostCopiedBytes) {
    data = runtime::allocateOnHost(bytes, /*isZeroed=*/false);
    if (data)
      blocks.push_back({data, bytes, place, {}});
    return data;
  }
  // A loop gets the blocks of its earlier iterations, without the GIL.
  for (Block &block : blocks) {
    if (block.isIdle && block.bytes == bytes && block.place == place) {
      block.isIdle = false;
      return block.data;
    }
  }
  runWithGil([&] { data = addTensor(bytes, place); });
  return data;
}

void TorchAllocator::releaseBlock(void *data) {
  Block &block = findBlock(data);
  if (block.tensor.is_valid()) {
    block.isIdle = true;
    return;
  }
  runtime::releaseOnHost(data);
  // Moving tensors about changes no reference count, so it needs no GIL.
  std::swap(block, blocks.back());
  blocks.pop_back();
}

nb::object TorchAllocator::takeResult(const SubfloorTensor &result) {
  Block &block = findBlock(result.data);
  if (block.tensor.is_valid())
    return reinterpretInTorch(block.tensor, result, queue);
  SubfloorTensor copy = result;
  nb::object tensor = allocateInTorch(copy, queue);
  if (!tensor.is_valid())
    throw std::bad_alloc();
  if (!llvm::is_contained(getShape(result), 0))
    std::memcpy(copy.data, result.data, block.bytes);
  return tensor;
}
