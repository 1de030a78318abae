//===- RuntimeCalls.cpp - Lowering to calls of the runtime ----------------===//

#include "RuntimeCalls.h"

#include "Descriptors.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "subfloor/Dialect/SubfloorOps.h"

using namespace mlir;
using namespace subfloor;
using exec::InputKind;

static Type getPointerType(Builder &builder) {
  return LLVM::LLVMPointerType::get(builder.getContext());
}

namespace {

/// Emits one call of the runtime in place of an op.
class CallBuilder : public ImplicitLocOpBuilder {
public:
  CallBuilder(Operation *op, OpBuilder &builder,
              const LLVMTypeConverter &converter, RuntimeSymbols &symbols)
      : ImplicitLocOpBuilder(op->getLoc(), builder), op(op),
        converter(converter), symbols(symbols) {}

  Value getWord(int64_t value) {
    return LLVM::ConstantOp::create(*this, getI64Type(), value);
  }
  Value getBytes(StringRef bytes) { return symbols.getBytes(*this, bytes); }
  Value getData(MemRefType type, Value buffer) {
    return MemRefDescriptor(buffer).bufferPtr(*this, getLoc(), converter, type);
  }
  Value getStride(Value buffer, unsigned dim) {
    return MemRefDescriptor(buffer).stride(*this, getLoc(), dim);
  }
  Value getElementSize(MemRefType type) {
    DataLayout layout;
    return getWord(static_cast<int64_t>(llvm::PowerOf2Ceil(
        layout.getTypeSize(converter.convertType(type.getElementType())))));
  }

  /// The extents of `buffer`, and then its view.
  SmallVector<Value> describe(MemRefType type, Value buffer) {
    SmallVector<Value> words;
    for (int64_t dim = 0; dim < type.getRank(); ++dim)
      words.push_back(MemRefDescriptor(buffer).size(*this, getLoc(), dim));
    words.push_back(getData(type, buffer));
    for (int64_t dim = 0; dim < type.getRank(); ++dim)
      words.push_back(getStride(buffer, dim));
    return words;
  }

  /// Calls `name` with the frame and the location ahead of `fixed`.
  Value call(StringRef name, Type resultType, ValueRange fixed,
             std::optional<ValueRange> variable = std::nullopt) {
    SmallVector<Value> arguments = {
        op->getParentOfType<FunctionOpInterface>().getArgument(0),
        getBytes(exec::formatLocation(getLoc()))};
    llvm::append_range(arguments, fixed);
    return symbols.call(*this, name, resultType, arguments, variable);
  }

  Value check(Value condition, SubfloorStatus status, StringRef message) {
    Value holds = LLVM::ZExtOp::create(*this, getI64Type(), condition);
    call("subfloorRtCheck", {}, {holds, getWord(status), getBytes(message)});
    // A failed check does not return. A loop that knows this saves no registers
    // for the call, and does not repeat the test.
    if (matchPattern(condition, m_Zero()))
      LLVM::AssumeOp::create(*this, condition);
    return {};
  }

private:
  Operation *op;
  const LLVMTypeConverter &converter;
  RuntimeSymbols &symbols;
};

template <typename OpT>
struct RuntimeLowering : ConvertOpToLLVMPattern<OpT> {
  using OpAdaptor = typename OpT::Adaptor;

  /// Takes precedence over upstream's lowering, which calls libc.
  RuntimeLowering(const LLVMTypeConverter &converter, RuntimeSymbols &symbols,
                  const SymbolTable &kernels)
      : ConvertOpToLLVMPattern<OpT>(converter, /*benefit=*/2), symbols(symbols),
        kernels(kernels) {}

  /// Returns the op's result, if it has one.
  Value lower(OpT op, OpAdaptor adaptor, CallBuilder &builder,
              ConversionPatternRewriter &rewriter) const;

  LogicalResult
  matchAndRewrite(OpT op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    CallBuilder builder(op, rewriter, *this->getTypeConverter(), symbols);
    if (Value result = lower(op, adaptor, builder, rewriter))
      rewriter.replaceOp(op, result);
    else
      rewriter.eraseOp(op);
    return success();
  }

  RuntimeSymbols &symbols;
  const SymbolTable &kernels;
};

template <>
Value RuntimeLowering<cf::AssertOp>::lower(cf::AssertOp op, OpAdaptor adaptor,
                                           CallBuilder &builder,
                                           ConversionPatternRewriter &) const {
  return builder.check(adaptor.getArg(), SUBFLOOR_ASSERTION_FAILED,
                       op.getMsg());
}

template <>
Value RuntimeLowering<CheckOp>::lower(CheckOp op, OpAdaptor adaptor,
                                      CallBuilder &builder,
                                      ConversionPatternRewriter &) const {
  auto status = static_cast<SubfloorStatus>(op.getKind());
  return builder.check(adaptor.getCondition(), status,
                       formatError(status, op.getDetail()));
}

template <>
Value RuntimeLowering<exec::AllocOp>::lower(
    exec::AllocOp op, OpAdaptor adaptor, CallBuilder &builder,
    ConversionPatternRewriter &rewriter) const {
  SmallVector<Value> sizes, strides;
  Value unusedCount;
  getMemRefDescriptorSizes(op.getLoc(), op.getType(), adaptor.getDynamicSizes(),
                           rewriter, sizes, strides, unusedCount,
                           /*sizeInBytes=*/false);
  Value data = builder.call(
      "subfloorRtAllocate", getPointerType(builder),
      {builder.getWord(llvm::to_underlying(op.getPlace())),
       builder.getWord(op.getForResult().value_or(-1)),
       builder.getWord(op.getZeroed()), builder.getElementSize(op.getType()),
       builder.getWord(op.getType().getRank())},
      sizes);
  return createMemRefDescriptor(op.getLoc(), op.getType(), data, data, sizes,
                                strides, rewriter);
}

template <>
Value RuntimeLowering<memref::DeallocOp>::lower(
    memref::DeallocOp op, OpAdaptor adaptor, CallBuilder &builder,
    ConversionPatternRewriter &) const {
  return builder.call(
      "subfloorRtRelease", {},
      MemRefDescriptor(adaptor.getMemref()).allocatedPtr(builder, op.getLoc()));
}

template <>
Value RuntimeLowering<exec::ArgumentOp>::lower(
    exec::ArgumentOp op, OpAdaptor, CallBuilder &builder,
    ConversionPatternRewriter &rewriter) const {
  Type pointerType = getPointerType(builder);
  Value tensor = builder.call("subfloorRtGetArgument", pointerType,
                              builder.getWord(op.getIndexAttr().getInt()));
  auto load = [&](Type type, size_t offset) -> Value {
    return LLVM::LoadOp::create(
        builder, type,
        LLVM::GEPOp::create(builder, pointerType, builder.getI8Type(), tensor,
                            LLVM::GEPArg(static_cast<int32_t>(offset))));
  };
  auto type = cast<MemRefType>(op.getType());
  SmallVector<Value> sizes, strides;
  for (auto [dim, extent] : llvm::enumerate(type.getShape())) {
    size_t offset = dim * sizeof(int64_t);
    sizes.push_back(ShapedType::isStatic(extent)
                        ? builder.getWord(extent)
                        : load(builder.getI64Type(),
                               offsetof(SubfloorTensor, shape) + offset));
    strides.push_back(
        load(builder.getI64Type(), offsetof(SubfloorTensor, strides) + offset));
  }
  Value data = load(pointerType, offsetof(SubfloorTensor, data));
  return createMemRefDescriptor(op.getLoc(), type, data, data, sizes, strides,
                                rewriter);
}

template <>
Value RuntimeLowering<exec::ResultOp>::lower(
    exec::ResultOp op, OpAdaptor adaptor, CallBuilder &builder,
    ConversionPatternRewriter &) const {
  return builder.call(
      "subfloorRtSetResult", {}, builder.getWord(op.getIndexAttr().getInt()),
      builder.describe(cast<MemRefType>(op.getValue().getType()),
                       adaptor.getValue()));
}

template <>
Value RuntimeLowering<exec::MapOp>::lower(exec::MapOp op, OpAdaptor adaptor,
                                          CallBuilder &builder,
                                          ConversionPatternRewriter &) const {
  MemRefType type = op.getType();
  Value data = builder.call(
      "subfloorRtMapToHost", getPointerType(builder),
      {builder.getElementSize(type), builder.getWord(type.getRank())},
      builder.describe(type, adaptor.getSource()));
  // The runtime returns the address of the first element. The type may require
  // the descriptor to keep its offset, so subtract that from the address.
  MemRefDescriptor mapped(adaptor.getSource());
  Value back = LLVM::SubOp::create(builder, builder.getWord(0),
                                   mapped.offset(builder, op.getLoc()));
  mapped.setAlignedPtr(
      builder, op.getLoc(),
      LLVM::GEPOp::create(builder, getPointerType(builder),
                          typeConverter->convertType(type.getElementType()),
                          data, back));
  return mapped;
}

template <>
Value RuntimeLowering<exec::UnmapOp>::lower(exec::UnmapOp op, OpAdaptor,
                                            CallBuilder &builder,
                                            ConversionPatternRewriter &) const {
  return builder.call("subfloorRtUnmap", {}, builder.getWord(op.getWritten()));
}

} // namespace

/// The two words that hold `value` as it lies in memory.
static SmallVector<Value, 2> toWords(CallBuilder &builder, Value value) {
  Type word = builder.getI64Type();
  auto getBits = [&](Value scalar) -> Value {
    Type bits =
        builder.getIntegerType(scalar.getType().getIntOrFloatBitWidth());
    scalar = builder.createOrFold<LLVM::BitcastOp>(bits, scalar);
    return bits == word ? scalar : LLVM::ZExtOp::create(builder, word, scalar);
  };
  auto complex = dyn_cast<LLVM::LLVMStructType>(value.getType());
  if (!complex)
    return {getBits(value), builder.getWord(0)};
  Value real = getBits(LLVM::ExtractValueOp::create(builder, value, 0));
  Value imag = getBits(LLVM::ExtractValueOp::create(builder, value, 1));
  if (complex.getBody().front().isF64())
    return {real, imag};
  imag = LLVM::ShlOp::create(builder, imag, builder.getWord(32));
  return {LLVM::OrOp::create(builder, real, imag), builder.getWord(0)};
}

/// The stride of `buffer` along each loop, when `map` indexes it.
static SmallVector<Value> getLoopStrides(CallBuilder &builder, Value buffer,
                                         AffineMap map) {
  Value zero = builder.getWord(0);
  SmallVector<Value> strides(map.getNumDims(), zero);
  for (auto [dim, index] : llvm::enumerate(map.getResults())) {
    if (auto loop = dyn_cast<AffineDimExpr>(index)) {
      Value &stride = strides[loop.getPosition()];
      Value own = builder.getStride(buffer, dim);
      stride = stride == zero ? own : LLVM::AddOp::create(builder, stride, own);
    }
  }
  return strides;
}

template <>
Value RuntimeLowering<exec::LaunchOp>::lower(
    exec::LaunchOp op, OpAdaptor adaptor, CallBuilder &builder,
    ConversionPatternRewriter &) const {
  auto kernel = kernels.lookup<exec::KernelOp>(op.getKernel());
  ArrayRef<InputKind> kinds = kernel.getInputKinds();
  size_t rank = op.getSizes().size();
  SmallVector<Value> words(adaptor.getSizes());
  for (auto [i, map] :
       llvm::enumerate(op.getMaps().getAsValueRange<AffineMapAttr>())) {
    InputKind kind = i < kinds.size() ? kinds[i] : InputKind::Array;
    Value operand = adaptor.getOperands()[rank + i];
    if (kind == InputKind::Value)
      words.append(toWords(builder, operand));
    else
      words.push_back(builder.getData(
          cast<MemRefType>(op.getOperand(rank + i).getType()), operand));
    if (kind >= InputKind::Array)
      words.append(getLoopStrides(builder, operand, map));
  }

  std::string locations;
  for (auto location : op.getChecks().getAsRange<LocationAttr>())
    locations.append(exec::formatLocation(location).c_str()).push_back('\0');
  std::optional<ArrayRef<int32_t>> results = op.getResultIndices();
  return builder.call(
      "subfloorRtLaunch", {},
      {getDescriptor(builder, kernel.getSymName()), builder.getBytes(locations),
       results ? symbols.getArray(builder, *results)
               : LLVM::ZeroOp::create(builder, getPointerType(builder)),
       builder.getWord(static_cast<int64_t>(rank))},
      words);
}

void subfloor::populateRuntimeCallPatterns(const LLVMTypeConverter &converter,
                                           RuntimeSymbols &symbols,
                                           const SymbolTable &kernels,
                                           RewritePatternSet &patterns) {
  patterns
      .add<RuntimeLowering<cf::AssertOp>, RuntimeLowering<CheckOp>,
           RuntimeLowering<exec::AllocOp>, RuntimeLowering<memref::DeallocOp>,
           RuntimeLowering<exec::ArgumentOp>, RuntimeLowering<exec::ResultOp>,
           RuntimeLowering<exec::MapOp>, RuntimeLowering<exec::UnmapOp>,
           RuntimeLowering<exec::LaunchOp>>(converter, symbols, kernels);
}
