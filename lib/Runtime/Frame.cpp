//===- Frame.cpp - The state of one call ----------------------------------===//

#include "Frame.h"

#include "CUDA/Cuda.h"
#include "subfloor/Runtime/Broadcast.h"
#include "subfloor/Support/FloatEnvironment.h"

#include <algorithm>
#include <atomic>
#include <numeric>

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

SubfloorStatus Frame::apply(const char *location, const Kernel &kernel) {
  std::optional<Failure> failure;
  SubfloorStatus caught = capture(context, location, [&] {
    checkSignature();
    const KernelLayout &layout = *kernel.layout;
    SubfloorTensor loops;
    if (!broadcastShapes(arguments, layout.numInputs, loops))
      fail(SUBFLOOR_SHAPE_MISMATCH,
           describeMismatch(arguments, layout.numInputs));
    LoopNest nest(loops.rank, loops.shape);
    for (unsigned i = 0; i < layout.numInputs; ++i) {
      const SubfloorTensor &argument = getArgument(i);
      if (layout.isSingleElement(i) &&
          std::any_of(argument.shape, argument.shape + argument.rank,
                      [](int64_t extent) { return extent != 1; }))
        fail(SUBFLOOR_SHAPE_MISMATCH,
             "argument " + std::to_string(i) + " must have one element");
      for (int dim = 0; dim < loops.rank; ++dim)
        loops.strides[dim] = getBroadcastStride(argument, dim, loops.rank);
      nest.addOperand(argument.data, layout.elementBytes[i], loops.strides);
    }
    int32_t indices[kMaxOperands];
    std::iota(indices, indices + signature.numResults, 0);
    failure =
        launchIntoResults(kernel, nest, /*checkLocations=*/nullptr, indices);
    if (!failure)
      commit();
  });
  return failure ? report(context, failure->status, location, failure->message)
                 : caught;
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
  if (!signature.takesAnyShape &&
      !std::equal(actual.shape, actual.shape + actual.rank, expected.getShape(),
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

void *Frame::allocate(int64_t bytes, SubfloorPlace place, bool isZeroed) {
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
