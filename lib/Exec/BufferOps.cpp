//===- BufferOps.cpp - The ops on tensors and buffers ---------------------===//

#include "subfloor/Exec/ExecOps.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace subfloor;
using namespace subfloor::exec;

/// Whether `type` is a tensor, or a buffer that can have any strides.
static bool allowsAnyStrides(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return !buffer ||
         buffer == getMemRefTypeWithFullyDynamicLayout(RankedTensorType::get(
                       buffer.getShape(), buffer.getElementType()));
}

LogicalResult ArgumentOp::verify() {
  if (!allowsAnyStrides(getType()))
    return emitOpError("needs dynamic strides and a dynamic offset");
  return success();
}

LogicalResult BroadcastOp::verify() {
  if (isa<TensorType>(getSource().getType()) != isa<TensorType>(getType()))
    return emitOpError("needs two tensors or two buffers");
  if (!allowsAnyStrides(getType()))
    return emitOpError("needs dynamic strides and a dynamic offset");
  if (static_cast<int64_t>(getSizes().size()) != getShapedType().getRank())
    return emitOpError("needs one size for each dimension");
  return success();
}

LogicalResult AllocOp::verify() {
  if (!getType().getLayout().isIdentity())
    return emitOpError("needs a row-major type");
  if (getDynamicSizes().size() != getType().getNumDynamicDims())
    return emitOpError("needs one size for each dynamic dimension");
  return success();
}

LogicalResult MapOp::verify() {
  if (llvm::count_if((*this)->getUsers(), llvm::IsaPred<UnmapOp>) != 1)
    return emitOpError("needs exactly one unmap");
  return success();
}

LogicalResult UnmapOp::verify() {
  if (!getMapped().getDefiningOp<MapOp>())
    return emitOpError("needs the result of a map");
  return success();
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  if (auto inner = getSource().getDefiningOp<BroadcastOp>()) {
    getSourceMutable().set(inner.getSource());
    return getResult();
  }
  auto type = cast<ShapedType>(getSource().getType());
  return type == getType() && type.hasStaticShape() ? getSource() : Value();
}

//===----------------------------------------------------------------------===//
// Bufferization
//===----------------------------------------------------------------------===//

static BufferLikeType getStridedType(Value tensor) {
  return cast<BufferLikeType>(
      getMemRefTypeWithFullyDynamicLayout(cast<TensorType>(tensor.getType())));
}

bool BroadcastOp::bufferizesToMemoryRead(OpOperand &, const AnalysisState &) {
  return false;
}

bool BroadcastOp::bufferizesToMemoryWrite(OpOperand &, const AnalysisState &) {
  return false;
}

AliasingValueList BroadcastOp::getAliasingValues(OpOperand &,
                                                 const AnalysisState &) {
  return {{getResult(), BufferRelation::Unknown}};
}

bool BroadcastOp::isWritable(Value, const AnalysisState &) { return true; }

FailureOr<BufferLikeType>
BroadcastOp::getBufferType(Value value, const BufferizationOptions &,
                           const BufferizationState &, SmallVector<Value> &) {
  return getStridedType(value);
}

LogicalResult BroadcastOp::bufferize(RewriterBase &rewriter,
                                     const BufferizationOptions &options,
                                     BufferizationState &state) {
  FailureOr<Value> source = getBuffer(rewriter, getSource(), options, state);
  if (failed(source))
    return failure();
  replaceOpWithNewBufferizedOp<BroadcastOp>(
      rewriter, *this, getStridedType(getResult()), *source, getSizes());
  return success();
}

bool ArgumentOp::isWritable(Value, const AnalysisState &) { return false; }

FailureOr<BufferLikeType>
ArgumentOp::getBufferType(Value value, const BufferizationOptions &,
                          const BufferizationState &, SmallVector<Value> &) {
  return getStridedType(value);
}

LogicalResult ArgumentOp::bufferize(RewriterBase &rewriter,
                                    const BufferizationOptions &,
                                    BufferizationState &) {
  replaceOpWithNewBufferizedOp<ArgumentOp>(
      rewriter, *this, getStridedType(getResult()), getIndex());
  return success();
}

bool ResultOp::bufferizesToMemoryRead(OpOperand &, const AnalysisState &) {
  return true;
}

bool ResultOp::bufferizesToMemoryWrite(OpOperand &, const AnalysisState &) {
  return false;
}

AliasingValueList ResultOp::getAliasingValues(OpOperand &,
                                              const AnalysisState &) {
  return {};
}

LogicalResult ResultOp::bufferize(RewriterBase &rewriter,
                                  const BufferizationOptions &options,
                                  BufferizationState &state) {
  FailureOr<Value> buffer = getBuffer(rewriter, getValue(), options, state);
  if (failed(buffer))
    return failure();
  replaceOpWithNewBufferizedOp<ResultOp>(rewriter, *this, getIndex(), *buffer);
  return success();
}
