//===- Memory.cpp - Allocating in each place ------------------------------===//

#include "Memory.h"

#include "Buffers.h"
#include "CUDA/Cuda.h"
#include "Failure.h"
#include "subfloor/Runtime/HostMemory.h"
#include "subfloor/Runtime/Machine.h"

#include <algorithm>
#include <cstring>
#include <sys/sysinfo.h>

using namespace subfloor;
using namespace subfloor::runtime;

int64_t runtime::getByteCount(int64_t elementBytes, int64_t rank,
                              const int64_t *shape) {
  int64_t bytes = elementBytes;
  bool isEmpty = false;
  for (int64_t dim = 0; dim < rank; ++dim) {
    isEmpty |= shape[dim] == 0;
    if (shape[dim] < 0)
      fail(SUBFLOOR_BAD_EXTENT,
           formatShape(shape, rank) + " has a negative extent");
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(shape[dim], 1), &bytes))
      fail(SUBFLOOR_BAD_EXTENT,
           formatShape(shape, rank) + " has more than 2^63 - 1 bytes");
  }
  return isEmpty ? 0 : bytes;
}

/// Linux grants more memory than there is, and kills the process that uses it.
static uint64_t findMachineLimit() {
  struct sysinfo machine;
  uint64_t limit =
      sysinfo(&machine) == 0
          ? uint64_t{machine.totalram + machine.totalswap} * machine.mem_unit
          : UINT64_MAX;
  return std::min(limit, readControlGroupLimits().memoryBytes);
}

uint64_t runtime::getMemoryLimit(const SubfloorContext &context) {
  static const uint64_t machineLimit = findMachineLimit();
  return context.memoryLimit ? context.memoryLimit : machineLimit;
}

static void checkLimit(const SubfloorContext &context, int64_t bytes,
                       SubfloorPlace place, uint64_t alreadyHeld) {
  if (place != SUBFLOOR_GPU && bytes + alreadyHeld > getMemoryLimit(context))
    fail(SUBFLOOR_OUT_OF_MEMORY, "cannot allocate " + std::to_string(bytes) +
                                     " bytes within " +
                                     std::to_string(getMemoryLimit(context)));
}

SubfloorStatus runtime::checkAllocation(SubfloorContext &context,
                                        const SubfloorTensor &tensor) {
  return capture(context, "", [&] {
    checkLimit(context, checkDescriptor(tensor), tensor.place, 0);
  });
}

void runtime::releaseMemory(const SubfloorContext &context, void *data,
                            SubfloorPlace place) noexcept {
  if (!data)
    return;
  if (context.allocator)
    return context.allocator->release(context.allocator->state, data, place);
  if (place == SUBFLOOR_CPU)
    return releaseOnHost(data);
  // This fails only if the device is lost, and its memory with it.
  SubfloorContext unread;
  capture(unread, "", [&] { Cuda(context).release(data, place); });
}

void runtime::checkMayOutliveCall(const SubfloorContext &context,
                                  SubfloorPlace place) {
  // The memory would be the graph's, which allocates it anew at each replay.
  if (place == SUBFLOOR_GPU && !context.allocator)
    Cuda(context).refuseCapture(
        "allocates its result; give it a buffer for the result");
}

void runtime::fillWithZeros(const SubfloorContext &context, void *data,
                            int64_t bytes, SubfloorPlace place) {
  if (place == SUBFLOOR_GPU)
    Cuda(context).fill(data, 0, bytes);
  else
    std::memset(data, 0, bytes);
}

Allocation::Allocation(const SubfloorContext &context, int64_t bytes,
                       SubfloorPlace place, bool isZeroed, int64_t alreadyHeld)
    : Allocation() {
  this->context = &context;
  this->bytes = bytes;
  this->place = place;
  // Never null, even with no elements, and never the address of another.
  size_t size = std::max<int64_t>(bytes, 1);
  void *memory = nullptr;
  checkLimit(context, bytes, place, alreadyHeld);
  if (context.allocator)
    memory = context.allocator->allocate(context.allocator->state, size, place);
  else if (place == SUBFLOOR_CPU)
    memory = allocateOnHost(size, std::exchange(isZeroed, false));
  else
    memory = Cuda(context).allocate(size, place);
  if (!memory)
    fail(SUBFLOOR_OUT_OF_MEMORY,
         "cannot allocate " + std::to_string(bytes) + " bytes" +
             (place == SUBFLOOR_GPU ? " on the GPU" : ""));
  data = static_cast<char *>(memory);
  if (isZeroed)
    fillWithZeros(context, data, bytes, place);
}

Allocation &Allocation::operator=(Allocation &&other) noexcept {
  std::swap(context, other.context);
  std::swap(data, other.data);
  std::swap(bytes, other.bytes);
  std::swap(place, other.place);
  return *this;
}

Allocation::~Allocation() {
  if (data)
    releaseMemory(*context, data, place);
}
