//===- EntryPoints.cpp - The runtime's C functions ------------------------===//

#include "CUDA/Cuda.h"
#include "Frame.h"
#include "subfloor/Support/BFloat16.h"
#include "subfloor/Support/FloatEnvironment.h"

#include <algorithm>
#include <cstdarg>

using namespace subfloor;
using namespace subfloor::runtime;

//===----------------------------------------------------------------------===//
// For users
//===----------------------------------------------------------------------===//

SubfloorTensor subfloorTensor(const void *data, SubfloorDType dtype,
                              int32_t rank, const int64_t *shape) {
  SubfloorTensor tensor{
      const_cast<void *>(data), dtype, SUBFLOOR_CPU, rank, {}, {}};
  // Any other rank is refused where the tensor is used.
  if (rank >= 0 && rank <= SUBFLOOR_MAX_RANK) {
    std::copy_n(shape, rank, tensor.shape);
    setRowMajorStrides(tensor);
  }
  return tensor;
}

SubfloorStatus subfloorAllocate(SubfloorContext *context,
                                SubfloorTensor *tensor) {
  return capture(*context, "", [&] {
    checkMayOutliveCall(*context, tensor->place);
    tensor->data =
        Allocation(*context, checkDescriptor(*tensor), tensor->place).take();
    setRowMajorStrides(*tensor);
  });
}

void subfloorRelease(SubfloorContext *context, SubfloorTensor *tensor) {
  releaseMemory(*context, std::exchange(tensor->data, nullptr), tensor->place);
}

SubfloorStatus subfloorCopy(SubfloorContext *context,
                            const SubfloorTensor *source,
                            SubfloorTensor *target) {
  return capture(*context, "", [&] {
    checkDescriptor(*source);
    checkDescriptor(*target);
    if (source->dtype != target->dtype)
      fail(SUBFLOOR_DTYPE_MISMATCH, "a copy needs tensors of one dtype");
    if (!std::equal(source->shape, source->shape + source->rank, target->shape,
                    target->shape + target->rank))
      fail(SUBFLOOR_SHAPE_MISMATCH, "a copy needs tensors of one shape");
    copyTensor(*context, *source, *target);
  });
}

SubfloorStatus subfloorSynchronize(SubfloorContext *context) {
  return capture(*context, "", [&] { Cuda(*context).synchronize(); });
}

//===----------------------------------------------------------------------===//
// For generated code
//===----------------------------------------------------------------------===//

using Words = int64_t[SUBFLOOR_MAX_RANK];

static int64_t *readWords(va_list &list, int64_t count, int64_t *words) {
  for (int64_t i = 0; i < count; ++i)
    words[i] = va_arg(list, int64_t);
  return words;
}

static void readView(va_list &list, LoopNest &nest, int64_t elementBytes) {
  void *data = va_arg(list, void *);
  Words strides;
  nest.addOperand(data, elementBytes, readWords(list, nest.rank, strides));
}

SubfloorStatus runtime::subfloorRtInvoke(SubfloorContext *context,
                                         const SubfloorTensor *arguments,
                                         SubfloorTensor *results,
                                         const EncodedSignature *signature,
                                         const char *location,
                                         void (*body)(Frame *)) {
  DefaultFloatEnvironment environment;
  context->error[0] = '\0';
  return Frame(*context, *signature, arguments, results).run(location, body);
}

SubfloorStatus runtime::subfloorRtApply(SubfloorContext *context,
                                        const SubfloorTensor *arguments,
                                        SubfloorTensor *results,
                                        const EncodedSignature *signature,
                                        const char *location,
                                        const Kernel *kernel) {
  DefaultFloatEnvironment environment;
  context->error[0] = '\0';
  return Frame(*context, *signature, arguments, results)
      .apply(location, *kernel);
}

void runtime::subfloorRtCheck(Frame *frame, const char *location,
                              int64_t condition, int64_t status,
                              const char *message) {
  if (condition)
    return;
  frame->attempt(location, [&] {
    std::string text = message;
    if (status == SUBFLOOR_SHAPE_MISMATCH)
      text += " (argument shapes: " + frame->describeArgumentShapes() + ")";
    throw Failure{static_cast<SubfloorStatus>(status), text};
  });
}

void runtime::subfloorRtEnter(Frame *frame, const char *location) {
  frame->attempt(location, [&] { frame->beginFunction(); });
}

void runtime::subfloorRtPoll(Frame *frame, const char *location) {
  frame->attempt(location, [&] { frame->poll(); });
}

const SubfloorTensor *runtime::subfloorRtGetArgument(Frame *frame,
                                                     const char *location,
                                                     int64_t index) {
  const SubfloorTensor *argument = nullptr;
  frame->attempt(location, [&] { argument = &frame->getArgument(index); });
  return argument;
}

void *runtime::subfloorRtAllocate(Frame *frame, const char *location,
                                  int64_t place, int64_t result,
                                  int64_t isZeroed, int64_t elementBytes,
                                  int64_t rank, ...) {
  va_list list;
  va_start(list, rank);
  Words shape;
  readWords(list, rank, shape);
  va_end(list);
  void *data = nullptr;
  frame->attempt(location, [&] {
    int64_t bytes = getByteCount(elementBytes, rank, shape);
    auto where = static_cast<SubfloorPlace>(place);
    data = result < 0
               ? frame->allocate(bytes, where, isZeroed)
               : frame->allocateForResult(result, bytes, where, isZeroed);
  });
  return data;
}

void runtime::subfloorRtRelease(Frame *frame, const char *, void *data) {
  frame->release(data);
}

void runtime::subfloorRtSetResult(Frame *frame, const char *location,
                                  int64_t index, ...) {
  SubfloorTensor value = frame->describeResult(index);
  va_list list;
  va_start(list, index);
  readWords(list, value.rank, value.shape);
  value.data = va_arg(list, void *);
  readWords(list, value.rank, value.strides);
  va_end(list);
  frame->attempt(location, [&] { frame->setResult(index, value); });
}

void runtime::subfloorRtLaunch(Frame *frame, const char *location,
                               const Kernel *kernel, const char *checkLocations,
                               const int32_t *results, int64_t rank, ...) {
  const KernelLayout &layout = *kernel->layout;
  va_list list;
  va_start(list, rank);
  Words shape;
  LoopNest nest(rank, readWords(list, rank, shape));
  alignas(kWideAlignment) int64_t values[kMaxOperands][2];
  for (unsigned i = 0; i < (results ? layout.numInputs : layout.numOperands);
       ++i) {
    if (layout.kinds[i] == OperandKind::Value)
      nest.addOperand(readWords(list, 2, values[i]), 0, nullptr);
    else if (layout.kinds[i] == OperandKind::Scalar)
      nest.addOperand(va_arg(list, void *), 0, nullptr);
    else
      readView(list, nest, layout.elementBytes[i]);
  }
  va_end(list);
  frame->attempt(location, [&] {
    frame->beginKernel();
    std::optional<Failure> failure;
    if (results)
      failure =
          frame->launchIntoResults(*kernel, nest, checkLocations, results);
    else if (nest.getNumElements() != 0)
      failure = frame->launch(*kernel, nest, checkLocations);
    if (failure)
      throw std::move(*failure);
  });
}

void *runtime::subfloorRtMapToHost(Frame *frame, const char *location,
                                   int64_t elementBytes, int64_t rank, ...) {
  va_list list;
  va_start(list, rank);
  Words shape;
  LoopNest nest(rank, readWords(list, rank, shape));
  readView(list, nest, elementBytes);
  va_end(list);
  char *data = nest.operands[0].data;
  frame->attempt(location, [&] {
    frame->hostMappings.push_back(frame->getPlace(data) == SUBFLOOR_GPU
                                      ? Mirror(frame->getContext(),
                                               nest.getSpan(0, elementBytes),
                                               SUBFLOOR_CPU)
                                      : Mirror());
  });
  return frame->hostMappings.back().translate(data);
}

void runtime::subfloorRtUnmap(Frame *frame, const char *location,
                              int64_t wasWritten) {
  frame->attempt(location, [&] {
    if (wasWritten)
      frame->hostMappings.back().writeBack(frame->getContext());
    frame->hostMappings.pop_back();
  });
}

__attribute__((weak)) float runtime::__truncsfbf2(float value) {
  return __builtin_bit_cast(float, uint32_t{roundToBFloat16(value)});
}
