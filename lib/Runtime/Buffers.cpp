//===- Buffers.cpp - Layouts of tensors, and copies between places --------===//

#include "Buffers.h"

#include "CPU/Mover.h"
#include "CUDA/Cuda.h"
#include "Failure.h"
#include "Launch.h"

#include <cstring>

using namespace subfloor;
using namespace subfloor::runtime;

int64_t runtime::checkDescriptor(const SubfloorTensor &tensor) {
  // C lets an enum hold any int.
  unsigned dtype;
  std::memcpy(&dtype, &tensor.dtype, sizeof(dtype));
  if (dtype >= kNumDTypes)
    fail(SUBFLOOR_DTYPE_MISMATCH, std::to_string(dtype) + " is no dtype");
  if (tensor.rank < 0 || tensor.rank > SUBFLOOR_MAX_RANK)
    fail(SUBFLOOR_SHAPE_MISMATCH,
         "rank " + std::to_string(tensor.rank) + " is not within 0 to 32");
  return getByteCount(getInfo(tensor.dtype).bytes, tensor.rank, tensor.shape);
}

void runtime::setRowMajorStrides(SubfloorTensor &tensor) {
  uint64_t stride = 1;
  for (int dim = tensor.rank - 1; dim >= 0; stride *= tensor.shape[dim--])
    tensor.strides[dim] = static_cast<int64_t>(stride);
}

bool runtime::isRowMajor(const SubfloorTensor &tensor) {
  int64_t stride = 1;
  for (int dim = tensor.rank - 1; dim >= 0; stride *= tensor.shape[dim--])
    if (tensor.shape[dim] > 1 && tensor.strides[dim] != stride)
      return false;
  return true;
}

bool runtime::isAligned(const SubfloorTensor &tensor) {
  const DTypeInfo &info = getInfo(tensor.dtype);
  unsigned alignment = info.getPartBytes();
  return (reinterpret_cast<uintptr_t>(tensor.data) & (alignment - 1)) == 0;
}

Span runtime::getSpan(const SubfloorTensor &tensor) {
  int64_t elementBytes = getInfo(tensor.dtype).bytes;
  LoopNest nest(tensor.rank, tensor.shape);
  nest.addOperand(tensor.data, elementBytes, tensor.strides);
  return nest.getSpan(0, elementBytes);
}

Mirror::Mirror(const SubfloorContext &context, Span original,
               SubfloorPlace place)
    : original(original), copy(context, original.bytes, place) {
  Cuda(context).copy(copy.getData(), original.begin, original.bytes);
}

char *Mirror::translate(void *address) const {
  auto *bytes = static_cast<char *>(address);
  return copy.getData() ? copy.getData() + (bytes - original.begin) : bytes;
}

void Mirror::writeBack(const SubfloorContext &context) const {
  if (copy.getData())
    Cuda(context).copy(original.begin, copy.getData(), original.bytes);
}

/// A kernel of one lane, whose input may repeat an element along each row.
static int32_t copyElements(const HostOperand *operands, int64_t columns,
                            int64_t rows, uint32_t) {
  const HostOperand &from = operands[0], &to = operands[1];
  int64_t rowBytes = columns * to.columnStride;
  int64_t distinctBytes = from.columnStride ? rowBytes : to.columnStride;
  for (int64_t row = 0; row < rows; ++row) {
    char *target = to.data + row * to.rowStride;
    std::memcpy(target, from.data + row * from.rowStride, distinctBytes);
    repeat(target, distinctBytes, rowBytes);
  }
  return 0;
}

void runtime::copyTensor(const SubfloorContext &context,
                         const SubfloorTensor &source,
                         const SubfloorTensor &target) {
  int64_t bytes = checkDescriptor(source);
  if (bytes == 0)
    return;
  bool usesDevice =
      source.place == SUBFLOOR_GPU || target.place == SUBFLOOR_GPU;
  if (usesDevice && isRowMajor(source) && isRowMajor(target))
    return Cuda(context).copy(target.data, source.data, bytes);

  auto mirrorOnHost = [&](const SubfloorTensor &tensor) {
    return tensor.place == SUBFLOOR_GPU
               ? Mirror(context, getSpan(tensor), SUBFLOOR_CPU)
               : Mirror();
  };
  Mirror from = mirrorOnHost(source), to = mirrorOnHost(target);
  auto size = static_cast<uint8_t>(getInfo(source.dtype).bytes);
  LoopNest nest(source.rank, source.shape);
  nest.addOperand(from.translate(source.data), size, source.strides);
  nest.addOperand(to.translate(target.data), size, target.strides);
  nest.simplify();

  KernelLayout layout{/*numInputs=*/1,
                      /*numOperands=*/2,
                      /*lanes=*/1,
                      {size, size},
                      {OperandKind::Array, OperandKind::Array}};
  launchOnHost(context, layout, nest, {copyElements});
  to.writeBack(context);
}
