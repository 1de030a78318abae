//===- DeviceLaunch.cpp - Running a kernel on the GPU ---------------------===//
//
// A kernel's parameters are: where to record a failed check, the number of
// threads, the size of each loop, and then for each operand its value, or its
// address and, for an array, its strides in bytes.
//
//===----------------------------------------------------------------------===//

#include "Cuda.h"
#include "Launch.h"
#include "Memory.h"

#include <algorithm>

using namespace subfloor::runtime;

/// Whether each thread can take `lanes` elements with aligned, wide accesses.
static bool canGoWide(const KernelLayout &layout, const LoopNest &nest) {
  if (nest.rank > 1 && nest.sizes[0] % layout.lanes != 0)
    return false;
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    const LoopNest::Operand &operand = nest.operands[i];
    if (layout.isSingleElement(i) ||
        (layout.kinds[i] == OperandKind::Broadcast && operand.strides[0] == 0))
      continue;
    auto addressBits = reinterpret_cast<uintptr_t>(operand.data);
    for (unsigned dim = 1; dim < nest.rank; ++dim)
      addressBits |= operand.strides[dim];
    if (operand.strides[0] != layout.elementBytes[i] ||
        addressBits % kWideAlignment != 0)
      return false;
  }
  return true;
}

/// Queues the kernel for `count` steps of `lanes` elements along the innermost
/// loop, from element `first` on.
static void enqueue(Cuda &cuda, const KernelLayout &layout, LoopNest nest,
                    const DeviceKernel &kernel, const char *name, void *failure,
                    int64_t first, int64_t count, int64_t lanes) {
  if (count == 0)
    return;
  nest.sizes[0] = count;
  int64_t numThreads = nest.getNumElements();
  std::fill(nest.sizes + nest.rank, nest.sizes + kernel.rank, 1);

  std::vector<void *> parameters = {static_cast<void *>(&failure), &numThreads};
  for (unsigned dim = 0; dim < kernel.rank; ++dim)
    parameters.push_back(&nest.sizes[dim]);
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    LoopNest::Operand &operand = nest.operands[i];
    parameters.push_back(layout.kinds[i] == OperandKind::Value
                             ? static_cast<void *>(operand.data)
                             : static_cast<void *>(&operand.data));
    if (layout.isSingleElement(i))
      continue;
    operand.data += first * operand.strides[0];
    operand.strides[0] *= lanes;
    std::fill(operand.strides + nest.rank, operand.strides + kernel.rank, 0);
    for (unsigned dim = 0; dim < kernel.rank; ++dim)
      parameters.push_back(&operand.strides[dim]);
  }
  cuda.launch(kernel.image, kernel.imageHash, name, numThreads,
              parameters.data());
}

int32_t subfloor::runtime::launchOnDevice(const SubfloorContext &context,
                                          const KernelLayout &layout,
                                          const LoopNest &nest,
                                          const DeviceKernel &kernel) {
  Cuda cuda(context);
  // Threads record the least index of a failed check, which starts as -1.
  int32_t failedCheck = -1;
  Allocation record;
  if (kernel.canFail) {
    record = Allocation(context, sizeof(failedCheck), SUBFLOOR_GPU);
    cuda.fill(record.getData(), 0xFF, sizeof(failedCheck));
  }

  int64_t numWide = canGoWide(layout, nest) ? nest.sizes[0] / layout.lanes : 0;
  int64_t rest = numWide * layout.lanes;
  enqueue(cuda, layout, nest, kernel, kernel.wideName, record.getData(), 0,
          numWide, layout.lanes);
  enqueue(cuda, layout, nest, kernel, kernel.name, record.getData(), rest,
          nest.sizes[0] - rest, 1);

  if (kernel.canFail)
    cuda.copy(&failedCheck, record.getData(), sizeof(failedCheck));
  return failedCheck + 1;
}
