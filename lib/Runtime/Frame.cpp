//===- Frame.cpp - The state of one call ----------------------------------===//

#include "Frame.h"

#include "CUDA/Cuda.h"
#include "subfloor/Support/FloatEnvironment.h"

#include <algorithm>
#include <atomic>

using namespace subfloor;
using namespace subfloor::runtime;

SubfloorStatus Frame::run(const char *location, void (*body)(Frame *)) {
  if (_setjmp(landing) == 0) {
    attempt(location, [&] { checkSignature(); });
    body(this);
    attempt(location, [&] { commit(); });
  }
  return status;
}

//===----------------------------------------------------------------------===//
// Ending a call early
//===----------------------------------------------------------------------===//

static std::atomic<SubfloorInterruptCheck> interruptCheck;

void subfloorSetInterruptCheck(SubfloorInterruptCheck check) {
  interruptCheck = check;
}

void Frame::poll() const {
  SubfloorInterruptCheck check = interruptCheck;
  if (!check)
    return;
  // The check may run a signal handler, which must not change our modes.
  DefaultFloatEnvironment environment;
  if (check(&context))
    fail(SUBFLOOR_INTERRUPTED, "the call was asked to stop");
}

void Frame::beginFunction() {
  constexpr uint64_t kCallsPerPoll = 64;
  if (!stack.hasRoom())
    fail(SUBFLOOR_RECURSION_TOO_DEEP, "the stack of this thread is used up");
  if (++numFunctionCalls % kCallsPerPoll == 0)
    poll();
}

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

void Frame::checkTensor(const char *role, int64_t index,
                        const SubfloorTensor &actual,
                        const EncodedTensor &expected) const {
  auto getName = [&] { return role + (" " + std::to_string(index)); };
  checkDescriptor(actual);
  const DTypeInfo &dtype = kDTypeInfos[expected.dtype];
  if (actual.dtype != expected.dtype &&
      !(expected.isSignless && dtype.matchesSignless(getInfo(actual.dtype))))
    fail(SUBFLOOR_DTYPE_MISMATCH, getName() + " is " +
                                      getInfo(actual.dtype).name + ", but " +
                                      dtype.name + " is expected");
  if (!std::equal(actual.shape, actual.shape + actual.rank, expected.getShape(),
                  expected.getShape() + expected.rank,
                  [](int64_t extent, int64_t wanted) {
                    return extent == wanted || wanted == kDynamicExtent;
                  }))
    fail(SUBFLOOR_SHAPE_MISMATCH,
         getName() + " has shape " + formatShape(actual.shape, actual.rank) +
             ", but " + formatShape(expected.getShape(), expected.rank) +
             " is expected");
  if (actual.place == SUBFLOOR_GPU && !signature.usesDevice)
    fail(SUBFLOOR_DEVICE_ERROR,
         getName() + " is on the GPU, but the program is compiled for the CPU");
}

void Frame::checkSignature() {
  const auto *tensor = reinterpret_cast<const EncodedTensor *>(&signature + 1);
  for (int64_t i = 0; i < signature.numArguments;
       ++i, tensor = tensor->getNext())
    checkTensor("argument", i, arguments[i], *tensor);
  resultSignature = tensor;
  for (int64_t i = 0; i < signature.numResults; ++i, tensor = tensor->getNext())
    if (results[i].data)
      checkTensor("the buffer for result", i, results[i], *tensor);
}

const SubfloorTensor &Frame::getArgument(int64_t index) {
  if (isAligned(arguments[index]))
    return arguments[index];
  SubfloorTensor &aligned = alignedArguments.emplace_front(arguments[index]);
  replaceWithCopy(aligned, aligned.place);
  return aligned;
}

std::string Frame::describeArgumentShapes() const {
  std::string text;
  for (int64_t i = 0; i < signature.numArguments; ++i)
    text +=
        (i ? ", " : "") + formatShape(arguments[i].shape, arguments[i].rank);
  return text;
}

bool Frame::overlapsArgument(Span span) const {
  return std::any_of(arguments, arguments + signature.numArguments,
                     [&](const SubfloorTensor &argument) {
                       return span.overlaps(getSpan(argument));
                     });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

SubfloorPlace Frame::getPlace(const void *data) const {
  if (!signature.usesDevice)
    return SUBFLOOR_CPU;
  // Asking the driver takes time.
  auto isOnDevice = [&](const SubfloorTensor &tensor) {
    return tensor.data == data && tensor.place == SUBFLOOR_GPU;
  };
  if (data &&
      (std::any_of(arguments, arguments + signature.numArguments, isOnDevice) ||
       std::any_of(results, results + signature.numResults, isOnDevice)))
    return SUBFLOOR_GPU;
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block)
    if (block->memory.getData() == data)
      return block->memory.getPlace();
  return Cuda(context).getPlace(data);
}

void *Frame::allocate(int64_t bytes, SubfloorPlace place, int64_t result,
                      bool isZeroed) {
  if (result >= 0 && results[result].data) {
    const SubfloorTensor &buffer = results[result];
    if ((buffer.place == SUBFLOOR_GPU) == (place == SUBFLOOR_GPU) &&
        checkDescriptor(buffer) == bytes && bytes > 0 && isRowMajor(buffer) &&
        isAligned(buffer) && !overlapsArgument(buffer)) {
      if (isZeroed)
        fillWithZeros(context, buffer.data, bytes, place);
      return buffer.data;
    }
  }
  blocks.push_back({Allocation(context, bytes, place, isZeroed, hostBytes)});
  hostBytes += place == SUBFLOOR_GPU ? 0 : bytes;
  return blocks.back().memory.getData();
}

Frame::Block *Frame::findBlock(const void *data) {
  auto found = std::find_if(blocks.rbegin(), blocks.rend(), [&](Block &block) {
    return block.memory.getData() == data;
  });
  return found == blocks.rend() ? nullptr : &*found;
}

void Frame::release(void *data) {
  Block *block = findBlock(data);
  if (!block || block->isResult)
    return;
  if (block->memory.getPlace() != SUBFLOOR_GPU)
    hostBytes -= block->memory.getBytes();
  std::swap(*block, blocks.back());
  blocks.pop_back();
}

void Frame::replaceWithCopy(SubfloorTensor &tensor, SubfloorPlace place) {
  SubfloorTensor original = tensor;
  tensor.data = allocate(checkDescriptor(tensor), place);
  tensor.place = place;
  setRowMajorStrides(tensor);
  copyTensor(context, original, tensor);
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

SubfloorTensor Frame::describeResult(int64_t index) {
  for (; nextResult < index; ++nextResult)
    resultSignature = resultSignature->getNext();
  SubfloorTensor tensor;
  tensor.dtype = static_cast<SubfloorDType>(resultSignature->dtype);
  tensor.place = static_cast<SubfloorPlace>(resultSignature->place);
  tensor.rank = static_cast<int32_t>(resultSignature->rank);
  return tensor;
}

/// Whether each element of the last operand is written after all that reads it.
static bool canRunInPlace(const KernelLayout &layout, LoopNest nest) {
  nest.simplify();
  unsigned last = layout.numInputs;
  const LoopNest::Operand &output = nest.operands[last];
  int64_t reach = layout.elementBytes[last];
  for (unsigned dim = 0; dim < nest.rank && nest.sizes[dim] > 1; ++dim) {
    if (std::abs(output.strides[dim]) < reach)
      return false;
    reach += std::abs(output.strides[dim]) * (nest.sizes[dim] - 1);
  }
  Span span = nest.getSpan(last, layout.elementBytes[last]);
  for (unsigned i = 0; i < last; ++i) {
    const LoopNest::Operand &input = nest.operands[i];
    bool isSame =
        input.data == output.data &&
        layout.elementBytes[i] == layout.elementBytes[last] &&
        std::equal(input.strides, input.strides + nest.rank, output.strides);
    if (!isSame && span.overlaps(nest.getSpan(i, layout.elementBytes[i])))
      return false;
  }
  return true;
}

/// Then an element cannot be computed twice.
static bool readsOutput(const KernelLayout &layout, const LoopNest &nest) {
  auto getSpan = [&](unsigned i) {
    return nest.getSpan(i, layout.elementBytes[i]);
  };
  for (unsigned i = 0; i < layout.numInputs; ++i)
    if (getSpan(i).overlaps(getSpan(layout.numInputs)))
      return true;
  return false;
}

void Frame::redirectToResult(const KernelLayout &layout, LoopNest &nest,
                             bool isOnDevice,
                             const std::function<void()> &rehearse) {
  const SubfloorTensor &buffer = results[0];
  if ((buffer.place == SUBFLOOR_GPU) != isOnDevice || !isAligned(buffer) ||
      !std::equal(buffer.shape, buffer.shape + buffer.rank,
                  std::make_reverse_iterator(nest.sizes + nest.rank)))
    return;
  LoopNest direct = nest;
  --direct.numOperands;
  direct.addOperand(buffer.data, layout.elementBytes[layout.numInputs],
                    buffer.strides);
  if (!canRunInPlace(layout, direct))
    return;
  if (overlapsArgument(buffer)) {
    if (!layout.hasUniformChecks || readsOutput(layout, nest))
      return;
    rehearse();
  }
  nest = direct;
  isRedirected = true;
}

void Frame::setResult(int64_t index, SubfloorTensor &value) {
  if (isRedirected)
    return;
  const SubfloorTensor &buffer = results[index];
  SubfloorPlace wanted = std::exchange(value.place, getPlace(value.data));
  if (buffer.data) {
    if (!std::equal(value.shape, value.shape + value.rank, buffer.shape))
      fail(SUBFLOOR_SHAPE_MISMATCH,
           "result " + std::to_string(index) + " has shape " +
               formatShape(value.shape, value.rank) + ", but its buffer has " +
               formatShape(buffer.shape, buffer.rank));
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
