//===- SubfloorToLinalg.cpp - Lowering the ops ----------------------------===//

#include "ValueConversion.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Transforms/DialectConversion.h"
#include "subfloor/Conversion/Passes.h"
#include "subfloor/Dialect/Checks.h"
#include "subfloor/Dialect/ResultDTypes.h"
#include "subfloor/Dialect/Shapes.h"
#include "subfloor/Exec/ExecOps.h"

namespace subfloor {
#define GEN_PASS_DEF_CONVERTSUBFLOORTOLINALGPASS
#include "subfloor/Conversion/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

using ElementFn =
    function_ref<SmallVector<Value, 2>(ImplicitLocOpBuilder &, ValueRange)>;

/// Emits a `linalg.generic` that computes each element of `inits`. The inputs
/// line up with their last dimensions, and static ones are stretched.
static ValueRange emitElementwise(OpBuilder &builder, Location loc,
                                  ValueRange inputs, ValueRange inits,
                                  ElementFn emitElement) {
  auto type = cast<RankedTensorType>(inits.front().getType());
  SmallVector<AffineMap> maps;
  for (Value input : inputs) {
    ArrayRef<int64_t> shape = getShapeOf(input);
    SmallVector<AffineExpr> indices;
    for (auto [index, extent] : llvm::enumerate(shape)) {
      int64_t dim = type.getRank() - shape.size() + index;
      indices.push_back(extent == 1 && type.getDimSize(dim) != 1
                            ? builder.getAffineConstantExpr(0)
                            : builder.getAffineDimExpr(dim));
    }
    maps.push_back(
        AffineMap::get(type.getRank(), 0, indices, builder.getContext()));
  }
  maps.append(inits.size(), builder.getMultiDimIdentityMap(type.getRank()));
  SmallVector iterators(type.getRank(), utils::IteratorType::parallel);
  return linalg::GenericOp::create(
             builder, loc, inits.getTypes(), inputs, inits, maps, iterators,
             [&](OpBuilder &nested, Location, ValueRange elements) {
               ImplicitLocOpBuilder body(loc, nested);
               linalg::YieldOp::create(body, emitElement(body, elements));
             })
      .getResults();
}

static Value emitFill(OpBuilder &builder, Location loc, Value element,
                      Value init) {
  return linalg::FillOp::create(builder, loc, element, init).getResult(0);
}

static Value emitFill(OpBuilder &builder, Location loc, const Scalar &value,
                      DType dtype, Value init) {
  auto type = cast<ShapedType>(init.getType()).clone(ArrayRef<int64_t>());
  auto element =
      llvm::cantFail(value.toSplat(type, dtype)).getSplatValue<Attribute>();
  return emitFill(
      builder, loc,
      builder.getContext()
          ->getLoadedDialect<complex::ComplexDialect>()
          ->materializeConstant(builder, element, type.getElementType(), loc)
          ->getResult(0),
      init);
}

/// Whether the dividend has been broadcast with the divisor already, as in
/// `x // b // b`. Then there is nothing to check.
static bool hasShapeOfDividend(DivisionOpInterface op) {
  auto earlier = op.getLhs().getDefiningOp<DivisionOpInterface>();
  return earlier && earlier.getType() == op.getType() &&
         (op.getBroadcast() == Broadcast::Dynamic ||
          earlier.getBroadcast() == Broadcast::Static) &&
         llvm::is_contained(earlier->getOperands(), op.getRhs());
}

/// Wraps `operand` in a broadcast if any `?` of it may have to stretch.
static Value stretch(OpBuilder &builder, DivisionOpInterface op, Value operand,
                     Value other, ArrayRef<OpFoldResult> extents) {
  auto type = dyn_cast<RankedTensorType>(operand.getType());
  if (!type || op.getBroadcast() == Broadcast::Static)
    return operand;
  ArrayRef<int64_t> otherShape = getShapeOf(other);
  SmallVector<OpFoldResult> sizes(extents.take_back(type.getRank()));
  SmallVector<int64_t> shape(op.getType().getShape().take_back(sizes.size()));
  bool mayStretch = false;
  for (int64_t dim = 0; dim < type.getRank(); ++dim) {
    int64_t otherDim = dim + otherShape.size() - type.getRank();
    if (!type.isDynamicDim(dim)) {
      shape[dim] = type.getDimSize(dim);
      sizes[dim] = builder.getIndexAttr(shape[dim]);
    } else if (ShapedType::isStatic(shape[dim]) ||
               (otherDim >= 0 && otherShape[otherDim] != 1)) {
      mayStretch = true;
    }
  }
  if (!mayStretch)
    return operand;
  return exec::BroadcastOp::create(
      builder, op.getLoc(), type.clone(shape), operand,
      getValueOrCreateConstantIndexOp(builder, op.getLoc(), sizes));
}

/// Emits the division of one pair of elements.
static exec::DivModOp emitDivMod(ImplicitLocOpBuilder &builder,
                                 DivisionOpInterface op, Value a, Value b) {
  if (op.needsZeroCheck())
    b = exec::requireNonzero(builder, builder.getLoc(), b, kZeroDivisorDetail);
  bool zeroGivesZero =
      getInfo(op.getDtype()).isInteger() && op.getOnZero() == OnZero::Zero;
  return exec::DivModOp::create(builder, a, b, op.getRounding(),
                                isUnsigned(op.getDtype()), zeroGivesZero);
}

namespace {

template <typename OpT>
struct ArrayOpLowering : OpConversionPattern<OpT> {
  using OpConversionPattern<OpT>::OpConversionPattern;

  Value emitInit(OpBuilder &builder, OpT op,
                 ArrayRef<OpFoldResult> extents) const {
    auto type =
        this->getTypeConverter()->template convertType<RankedTensorType>(
            op.getType());
    return tensor::EmptyOp::create(builder, op.getLoc(), extents,
                                   type.getElementType(), type.getEncoding());
  }
};

struct ConstantLowering : OpConversionPattern<ConstantOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(ConstantOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto type = getTypeConverter()->convertType<ShapedType>(op.getType());
    TypedAttr value;
    if (auto dense = dyn_cast<DenseElementsAttr>(op.getValue()))
      value = dense.bitcast(type.getElementType());
    else if (auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue()))
      value = DenseResourceElementsAttr::get(type, resource.getRawHandle());
    else
      return op.emitOpError("needs dense or dense_resource data to be lowered");
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, value);
    return success();
  }
};

struct EmptyLowering : ArrayOpLowering<EmptyOp> {
  using ArrayOpLowering::ArrayOpLowering;

  LogicalResult
  matchAndRewrite(EmptyOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value init = emitInit(rewriter, op, emitExtents(rewriter, op));
    rewriter.replaceOp(op, op.getUninit() ? init
                                          : emitFill(rewriter, op.getLoc(), 0,
                                                     op.getDtype(), init));
    return success();
  }
};

struct FillConstantLowering : ArrayOpLowering<FillConstantOp> {
  using ArrayOpLowering::ArrayOpLowering;

  LogicalResult
  matchAndRewrite(FillConstantOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value init = emitInit(rewriter, op, emitExtents(rewriter, op));
    Value value = adaptor.getDynamicValue();
    if (!value)
      rewriter.replaceOp(op,
                         emitFill(rewriter, op.getLoc(), *op.getConstantValue(),
                                  op.getDtype(), init));
    else if (isa<TensorType>(value.getType()))
      rewriter.replaceOp(op, fillFromTensor(rewriter, op, value, init));
    else
      rewriter.replaceOp(op, fillFromScalar(rewriter, op, value, init));
    return success();
  }

  static Value convert(ImplicitLocOpBuilder &builder, FillConstantOp op,
                       Value value, RequireFn require) {
    if (value.getType().isIndex())
      value = arith::IndexCastOp::create(builder, builder.getI64Type(), value);
    return emitValueConversion({builder, value}, op.getDynamicValueDType(),
                               op.getDtype(), require);
  }

  static Value fillFromScalar(OpBuilder &outer, FillConstantOp op, Value value,
                              Value init) {
    ImplicitLocOpBuilder builder(op.getLoc(), outer);
    auto require = [&](Value result, Value fits, const std::string &detail) {
      emitCheck(builder, op.getLoc(), fits, SUBFLOOR_VALUE_DOES_NOT_FIT,
                detail);
      return result;
    };
    return emitFill(builder, op.getLoc(), convert(builder, op, value, require),
                    init);
  }

  /// Stays on tensors, so that a value on the device is read there. It is
  /// converted on its own, as it must be checked even for an empty result.
  static Value fillFromTensor(OpBuilder &builder, FillConstantOp op,
                              Value value, Value init) {
    Location loc = op.getLoc();
    emitExtentChecks(builder, loc, value, 1, "the value must have one element");
    auto type = cast<RankedTensorType>(value.getType());
    // The check is then sure to fail, and a slice would be out of bounds.
    if (llvm::is_contained(type.getShape(), 0))
      return init;
    SmallVector<OpFoldResult> zeros(type.getRank(), builder.getIndexAttr(0));
    SmallVector<OpFoldResult> ones(type.getRank(), builder.getIndexAttr(1));
    if (type.getRank() > 0)
      value = tensor::ExtractSliceOp::create(builder, loc,
                                             type.clone(ArrayRef<int64_t>()),
                                             value, zeros, ones, ones);

    Value element = tensor::EmptyOp::create(builder, loc, ArrayRef<int64_t>(),
                                            getElementTypeOrSelf(init));
    auto convertElement = [&](ImplicitLocOpBuilder &body, ValueRange elements) {
      auto require = [&](Value result, Value fits, const std::string &detail) {
        return body.createOrFold<exec::RequireOp>(
            result, fits, ErrorKind::ValueDoesNotFit, detail);
      };
      return SmallVector<Value, 2>{convert(body, op, elements[0], require)};
    };
    element = emitElementwise(builder, loc, value, element, convertElement)[0];
    return emitElementwise(builder, loc, element, init,
                           [](ImplicitLocOpBuilder &, ValueRange elements) {
                             return SmallVector<Value, 2>{elements[0]};
                           })[0];
  }
};

template <typename OpT>
struct DivisionLowering : ArrayOpLowering<OpT> {
  using ArrayOpLowering<OpT>::ArrayOpLowering;

  LogicalResult
  matchAndRewrite(OpT op, typename OpT::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    DivisionOpInterface division = op;
    Value lhs = adaptor.getLhs(), rhs = adaptor.getRhs();
    SmallVector<OpFoldResult> extents;
    if (hasShapeOfDividend(division)) {
      extents = tensor::getMixedSizes(rewriter, op.getLoc(), lhs);
    } else {
      extents = emitExtents(rewriter, division, lhs, rhs);
      // Behind checks that are sure to fail, a linalg op would turn invalid as
      // soon as the casts of its operands were folded.
      if (llvm::errorToBool(op.getKnownShape().takeError())) {
        rewriter.replaceOp(
            op, SmallVector<Value>(op->getNumResults(),
                                   this->emitInit(rewriter, op, extents)));
        return success();
      }
      lhs = stretch(rewriter, division, lhs, rhs, extents);
    }
    rhs = stretch(rewriter, division, rhs, op.getLhs(), extents);

    // A result that is not used gets no output (D6).
    SmallVector<unsigned, 2> used;
    SmallVector<Value, 2> inits;
    for (OpResult result : op->getResults()) {
      if (result.use_empty() && !op->use_empty())
        continue;
      used.push_back(result.getResultNumber());
      inits.push_back(this->emitInit(rewriter, op, extents));
    }
    auto emitElement = [&](ImplicitLocOpBuilder &body, ValueRange elements) {
      exec::DivModOp divmod =
          emitDivMod(body, division, elements[0], elements[1]);
      return llvm::map_to_vector<2>(used, [&](unsigned index) -> Value {
        return divmod->getResult(index);
      });
    };
    ValueRange outputs =
        emitElementwise(rewriter, op.getLoc(), {lhs, rhs}, inits, emitElement);
    SmallVector<Value, 2> results(op->getNumResults());
    for (auto [index, output] : llvm::zip_equal(used, outputs))
      results[index] = output;
    rewriter.replaceOp(op, results);
    return success();
  }
};

struct ConvertSubfloorToLinalgPass
    : subfloor::impl::ConvertSubfloorToLinalgPassBase<
          ConvertSubfloorToLinalgPass> {
  void runOnOperation() override {
    getOperation()->walk([](ArrayOpInterface op) {
      if (llvm::Error error = op.findCertainFailure())
        mlir::emitWarning(op.getLoc()) << "this op will fail when it runs: "
                                       << llvm::toString(std::move(error));
    });

    recordResultDTypes(getOperation());
    TypeConverter converter;
    populateSignlessTypeConversions(converter);
    RewritePatternSet patterns(&getContext());
    populateSubfloorToLinalgPatterns(converter, patterns);
    ConversionTarget target(getContext());
    target.addIllegalDialect<SubfloorDialect>();
    target.addLegalOp<CheckOp>();
    target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns), config)))
      signalPassFailure();
  }
};

} // namespace

void subfloor::populateSubfloorToLinalgPatterns(const TypeConverter &converter,
                                                RewritePatternSet &patterns) {
  patterns.add<ConstantLowering, EmptyLowering, FillConstantLowering,
               DivisionLowering<DivModOp>, DivisionLowering<FloorDivOp>>(
      converter, patterns.getContext());
}
