//===- Results.cpp - When the caller's buffers are written ----------------===//
//
// A buffer of the caller's that overlaps no argument may be written at any
// time. One that overlaps an argument must keep its values while they are
// needed, and for good if the call fails (R4). So only the last kernel writes
// to it, once its checks have passed, or else it is copied to when all is done.
//
//===----------------------------------------------------------------------===//

#include "Frame.h"

#include <algorithm>

using namespace subfloor;
using namespace subfloor::runtime;

static void checkBufferShape(int64_t index, const SubfloorTensor &result,
                             const SubfloorTensor &buffer) {
  if (!std::equal(result.shape, result.shape + result.rank, buffer.shape,
                  buffer.shape + buffer.rank))
    fail(SUBFLOOR_SHAPE_MISMATCH,
         "result " + std::to_string(index) + " has shape " +
             formatShape(result.shape, result.rank) + ", but its buffer has " +
             formatShape(buffer.shape, buffer.rank));
}

/// Whether code that runs in `place` can access `buffer` as it is.
static bool isWithinReach(const SubfloorTensor &buffer, SubfloorPlace place) {
  return (buffer.place == SUBFLOOR_GPU) == (place == SUBFLOOR_GPU) &&
         isAligned(buffer);
}

SubfloorTensor Frame::describeResult(int64_t index) {
  for (; nextResult < index; ++nextResult)
    resultSignature = resultSignature->getNext();
  SubfloorTensor tensor;
  tensor.dtype = static_cast<SubfloorDType>(resultSignature->dtype);
  tensor.place = static_cast<SubfloorPlace>(resultSignature->place);
  tensor.rank = static_cast<int32_t>(resultSignature->rank);
  return tensor;
}

//===----------------------------------------------------------------------===//
// Before the last kernel
//===----------------------------------------------------------------------===//

void *Frame::allocateForResult(int64_t index, int64_t bytes,
                               SubfloorPlace place, bool isZeroed) {
  const SubfloorTensor &buffer = results[index];
  if (!buffer.data || bytes == 0 || !isWithinReach(buffer, place) ||
      checkDescriptor(buffer) != bytes || !isRowMajor(buffer) ||
      overlapsArgument(buffer))
    return allocate(bytes, place, isZeroed);
  if (isZeroed)
    fillWithZeros(context, buffer.data, bytes, place);
  return buffer.data;
}

//===----------------------------------------------------------------------===//
// By the last kernel
//===----------------------------------------------------------------------===//

/// Runs the checker of `kernel`, once for each distinct element of its inputs.
std::optional<Failure> Frame::runChecks(const Kernel &kernel,
                                        const LoopNest &nest,
                                        const char *checkLocations) {
  LoopNest checked =
      nest.select(kernel.checkedInputs, kernel.checker->layout->numInputs);
  return launch(*kernel.checker, checked, checkLocations);
}

std::optional<Failure> Frame::launchIntoResults(const Kernel &kernel,
                                                LoopNest &nest,
                                                const char *checkLocations,
                                                const int32_t *indices) {
  const KernelLayout &layout = *kernel.layout;
  unsigned numOutputs = layout.numOperands - layout.numInputs;
  SubfloorPlace place = kernel.image ? SUBFLOOR_GPU : SUBFLOOR_CPU;
  SubfloorTensor rowMajor;
  rowMajor.rank = static_cast<int32_t>(nest.rank);
  std::reverse_copy(nest.sizes, nest.sizes + nest.rank, rowMajor.shape);
  setRowMajorStrides(rowMajor);

  // By the index of the result. Null where the kernel writes to the buffer.
  void *allocated[kMaxOperands] = {};
  bool overwritesArgument = false;
  for (unsigned output = 0; output < numOutputs; ++output) {
    int32_t index = indices[output];
    const SubfloorTensor &buffer = results[index];
    int64_t elementBytes = layout.elementBytes[nest.numOperands];
    if (!buffer.data) {
      checkMayOutliveCall(context, place);
    } else {
      checkBufferShape(index, rowMajor, buffer);
      nest.addOperand(buffer.data, elementBytes, buffer.strides);
      if (isWithinReach(buffer, place) && nest.canWriteLast(layout)) {
        overwritesArgument |= kernel.checker && overlapsArgument(buffer);
        continue;
      }
      --nest.numOperands;
    }
    allocated[index] = allocate(
        getByteCount(elementBytes, rowMajor.rank, rowMajor.shape), place);
    nest.addOperand(allocated[index], elementBytes, rowMajor.strides);
  }

  if (nest.getNumElements() != 0) {
    if (overwritesArgument)
      if (auto failure = runChecks(kernel, nest, checkLocations))
        return failure;
    if (auto failure = launch(kernel, nest, checkLocations))
      return failure;
  }
  for (unsigned index = 0; index < numOutputs; ++index) {
    if (!allocated[index])
      continue;
    SubfloorTensor value = describeResult(index);
    value.data = allocated[index];
    value.rank = rowMajor.rank;
    std::copy_n(rowMajor.shape, value.rank, value.shape);
    setRowMajorStrides(value);
    setResult(index, value);
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Afterwards
//===----------------------------------------------------------------------===//

void Frame::setResult(int64_t index, SubfloorTensor &value) {
  const SubfloorTensor &buffer = results[index];
  SubfloorPlace wanted = std::exchange(value.place, getPlace(value.data));
  if (buffer.data) {
    checkBufferShape(index, value, buffer);
    if (buffer.data == value.data && isRowMajor(buffer) && isRowMajor(value))
      if (signature.numResults == 1 || !overlapsArgument(buffer))
        return;
    // A buffer that overlaps an argument is written last, if at all (R4).
    if (!overlapsArgument(buffer))
      return copyTensor(context, value, buffer);
    wanted = value.place;
  } else {
    checkMayOutliveCall(context, wanted);
  }

  Block *block = findBlock(value.data);
  if (block && !block->isResult && block->memory.getPlace() == wanted &&
      block->memory.getBytes() == checkDescriptor(value) && isRowMajor(value)) {
    value.place = wanted;
    setRowMajorStrides(value);
  } else {
    replaceWithCopy(value, wanted);
    block = &blocks.back();
  }
  block->isResult = true;
  pendingResults.push_back({index, value});
}

void Frame::commit() {
  for (PendingResult &pending : pendingResults)
    if (results[pending.index].data)
      copyTensor(context, pending.value, results[pending.index]);
  // Nothing can fail from here on.
  for (PendingResult &pending : pendingResults) {
    if (!results[pending.index].data) {
      results[pending.index] = pending.value;
      findBlock(pending.value.data)->memory.take();
    }
  }
}
