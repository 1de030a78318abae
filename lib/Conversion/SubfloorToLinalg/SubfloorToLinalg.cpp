//===- SubfloorToLinalg.cpp - Lowering the ops ----------------------------===//

#include "ValueConversion.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Transforms/DialectConversion.h"
#include "subfloor/Conversion/Passes.h"
#include "subfloor/Dialect/Checks.h"
#include "subfloor/Dialect/Shapes.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Support/Status.h"

namespace subfloor {
#define GEN_PASS_DEF_CONVERTSUBFLOORTOLINALGPASS
#include "subfloor/Conversion/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

using ElementFn = function_ref<Value(ImplicitLocOpBuilder &, ValueRange)>;

/// Emits a `linalg.generic` that computes each element of `init`. The inputs
/// line up with its last dimensions, and their static ones are stretched.
static Value emitElementwise(OpBuilder &builder, Location loc,
                             ValueRange inputs, Value init,
                             ElementFn emitElement) {
  auto type = cast<RankedTensorType>(init.getType());
  SmallVector<AffineMap> maps;
  for (Value input : inputs) {
    ArrayRef<int64_t> shape = cast<ShapedType>(input.getType()).getShape();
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
  maps.push_back(builder.getMultiDimIdentityMap(type.getRank()));
  SmallVector iterators(type.getRank(), utils::IteratorType::parallel);
  return linalg::GenericOp::create(
             builder, loc, type, inputs, init, maps, iterators,
             [&](OpBuilder &nested, Location, ValueRange elements) {
               ImplicitLocOpBuilder body(loc, nested);
               linalg::YieldOp::create(body, emitElement(body, elements));
             })
      .getResult(0);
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
    SmallVector<OpFoldResult> zeros(type.getRank(), builder.getIndexAttr(0));
    SmallVector<OpFoldResult> ones(type.getRank(), builder.getIndexAttr(1));
    if (type.getRank() > 0)
      value = tensor::ExtractSliceOp::create(builder, loc,
                                             type.clone(ArrayRef<int64_t>()),
                                             value, zeros, ones, ones);

    Value element = tensor::EmptyOp::create(builder, loc, ArrayRef<int64_t>(),
                                            getElementTypeOrSelf(init));
    element = emitElementwise(
        builder, loc, value, element,
        [&](ImplicitLocOpBuilder &body, ValueRange elements) {
          return convert(
              body, op, elements[0],
              [&](Value result, Value fits, const std::string &detail) {
                return body.createOrFold<exec::RequireOp>(
                    result, fits,
                    formatError(SUBFLOOR_VALUE_DOES_NOT_FIT, detail));
              });
        });
    return emitElementwise(builder, loc, element, init,
                           [](ImplicitLocOpBuilder &, ValueRange elements) {
                             return elements[0];
                           });
  }
};

struct FloorDivLowering : ArrayOpLowering<FloorDivOp> {
  using ArrayOpLowering::ArrayOpLowering;

  LogicalResult
  matchAndRewrite(FloorDivOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    Value lhs = adaptor.getLhs();
    SmallVector<OpFoldResult> extents;
    if (hasShapeOfDividend(op)) {
      extents = tensor::getMixedSizes(rewriter, loc, lhs);
    } else {
      extents = emitBroadcastExtents(rewriter, loc, lhs, adaptor.getRhs(),
                                     op.getType());
      lhs = stretch(rewriter, op, lhs, op.getRhs(), extents);
    }
    Value rhs = stretch(rewriter, op, adaptor.getRhs(), op.getLhs(), extents);
    auto emitElement = [&](ImplicitLocOpBuilder &body, ValueRange elements) {
      Expr divisor(body, elements[1]);
      if (op.needsZeroCheck())
        divisor = divisor.make<exec::RequireOp>(
            Value(divisor), Value(divisor != 0),
            formatError(SUBFLOOR_DIVISION_BY_ZERO, kZeroDivisorDetail));
      return exec::FloorDivOp::create(body, elements[0], divisor,
                                      getInfo(op.getDtype()).kind ==
                                          DTypeKind::Unsigned);
    };
    rewriter.replaceOp(op, emitElementwise(rewriter, loc, {lhs, rhs},
                                           emitInit(rewriter, op, extents),
                                           emitElement));
    return success();
  }

  /// Whether the dividend has been broadcast with the divisor already, as in
  /// `x // b // b`. Then there is nothing to check.
  static bool hasShapeOfDividend(FloorDivOp op) {
    auto earlier = op.getLhs().getDefiningOp<FloorDivOp>();
    return earlier && earlier.getType() == op.getType() &&
           llvm::is_contained(earlier->getOperands(), op.getRhs());
  }

  /// Wraps `operand` in a broadcast if any `?` of it may have to stretch.
  static Value stretch(OpBuilder &builder, FloorDivOp op, Value operand,
                       TypedValue<RankedTensorType> other,
                       ArrayRef<OpFoldResult> extents) {
    auto type = cast<RankedTensorType>(operand.getType());
    SmallVector<OpFoldResult> sizes(extents.take_back(type.getRank()));
    SmallVector<int64_t> shape(op.getType().getShape().take_back(sizes.size()));
    bool mayStretch = false;
    for (int64_t dim = 0; dim < type.getRank(); ++dim) {
      int64_t otherDim = dim + other.getType().getRank() - type.getRank();
      if (!type.isDynamicDim(dim)) {
        shape[dim] = type.getDimSize(dim);
        sizes[dim] = builder.getIndexAttr(shape[dim]);
      } else if (ShapedType::isStatic(shape[dim]) ||
                 (otherDim >= 0 && other.getType().getDimSize(otherDim) != 1)) {
        mayStretch = true;
      }
    }
    if (!mayStretch)
      return operand;
    return exec::BroadcastOp::create(
        builder, op.getLoc(), type.clone(shape), operand,
        getValueOrCreateConstantIndexOp(builder, op.getLoc(), sizes));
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

    TypeConverter converter;
    populateSignlessTypeConversions(converter);
    RewritePatternSet patterns(&getContext());
    populateSubfloorToLinalgPatterns(converter, patterns);
    ConversionTarget target(getContext());
    target.addIllegalDialect<SubfloorDialect>();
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
               FloorDivLowering>(converter, patterns.getContext());
}
