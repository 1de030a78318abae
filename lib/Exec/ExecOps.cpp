//===- ExecOps.cpp - The ops between the stages ---------------------------===//

#include "subfloor/Exec/ExecOps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "subfloor/Exec/Expr.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace subfloor;
using namespace subfloor::exec;

#include "subfloor/Exec/ExecDialect.cpp.inc"

#define GET_OP_CLASSES
#include "subfloor/Exec/ExecOps.cpp.inc"

void ExecDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "subfloor/Exec/ExecOps.cpp.inc"
      >();
}

std::string exec::formatLocation(Location loc) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (auto file = loc->findInstanceOf<FileLineColLoc>())
    os << file.getFilename().getValue() << ':' << file.getLine() << ':'
       << file.getColumn();
  if (auto name = loc->findInstanceOf<NameLoc>())
    os << (text.empty() ? "" : ": ") << name.getName().getValue();
  return text.empty() ? "<unknown>" : text;
}

//===----------------------------------------------------------------------===//
// Simplification
//===----------------------------------------------------------------------===//

OpFoldResult RequireOp::fold(FoldAdaptor) {
  return matchPattern(getCondition(), m_One()) ? getValue() : Value();
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  if (auto inner = getSource().getDefiningOp<BroadcastOp>()) {
    getSourceMutable().set(inner.getSource());
    return getResult();
  }
  RankedTensorType type = getSource().getType();
  return type == getType() && type.hasStaticShape() ? getSource() : Value();
}

static LogicalResult resolveBroadcastDim(tensor::DimOp op,
                                         PatternRewriter &rewriter) {
  auto broadcast = op.getSource().getDefiningOp<BroadcastOp>();
  std::optional<int64_t> dim = op.getConstantIndex();
  if (!broadcast || !dim || *dim < 0 || *dim >= broadcast.getType().getRank())
    return failure();
  rewriter.replaceOp(op, broadcast.getSizes()[*dim]);
  return success();
}

void ExecDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  patterns.add(resolveBroadcastDim);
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
  ImplicitLocOpBuilder builder(getLoc(), rewriter);
  auto layout = memref::ExtractStridedMetadataOp::create(builder, *source);
  SmallVector<OpFoldResult> sizes, strides;
  for (auto [dim, size] : llvm::enumerate(getSizes())) {
    sizes.push_back(getType().isDynamicDim(dim)
                        ? OpFoldResult(size)
                        : builder.getIndexAttr(getType().getDimSize(dim)));
    Expr extent(builder, layout.getSizes()[dim]);
    strides.push_back(
        Value((extent != 1).select({builder, layout.getStrides()[dim]}, 0)));
  }
  replaceOpWithNewBufferizedOp<memref::ReinterpretCastOp>(
      rewriter, *this, cast<MemRefType>(getStridedType(getResult())),
      layout.getBaseBuffer(), OpFoldResult(layout.getOffset()), sizes, strides);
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
