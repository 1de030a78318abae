//===- Expansion.cpp - Replacing divisions by arithmetic ------------------===//

#include "Expansion.h"

#include "Invariance.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace subfloor;

Site Targets::getSite(Operation *op, Type type, bool isPrepared) const {
  bool isOnGPU = op->getParentOfType<gpu::LaunchOp>() ||
                 op->getParentOfType<gpu::GPUModuleOp>();
  Site site{(isOnGPU || !cpu ? chip : cpu).value_or(DivisionTarget()),
            Site::Form::Elementwise, isPrepared};
  site.target = DivisionTarget::forOp(op).value_or(site.target);
  auto vector = dyn_cast<VectorType>(type);
  if (!vector) {
    if (!isa<linalg::LinalgOp>(op->getParentOp()))
      site.form = Site::Form::Scalar;
    return site;
  }
  // A GPU's intrinsics must not reach code that the host may run.
  bool knowsVectors = site.target.isGPU() ? isOnGPU && !isPrepared
                                          : site.target.family !=
                                                DivisionTarget::Family::Unknown;
  if (!knowsVectors || vector.isScalable() || vector.getRank() == 0)
    return site;
  // Narrow integers are divided where they lie in their words. On a CPU that
  // pays only if they fill a register; fewer are better spread over it.
  Type element = vector.getElementType();
  bool hasRoomToWiden = !site.target.isGPU() && element.isInteger() &&
                        vector.getElementTypeBitWidth() < 32 &&
                        4 * vector.getNumElements() <= site.target.vectorBytes;
  if (!hasRoomToWiden)
    site.form = Site::Form::Vector;
  return site;
}

namespace {

/// Brings vectors to the form that `Site::Form::Vector` promises, and back.
class Flattening {
public:
  Flattening(Type type, const Site &site) {
    if (!site.isVector())
      return;
    original = cast<VectorType>(type);
    int64_t fewest =
        site.target.isGPU() ? 1 : 128 / original.getElementTypeBitWidth();
    lanes = std::max<int64_t>(fewest,
                              llvm::PowerOf2Ceil(original.getNumElements()));
  }

  Expr flatten(Expr x) const {
    if (!original || !x.isVector())
      return x;
    auto flat =
        VectorType::get(original.getNumElements(), original.getElementType());
    return resize(x.make<vector::ShapeCastOp>(flat, Value(x)), lanes);
  }

  Expr restore(Expr x) const {
    if (!original)
      return x;
    return x.make<vector::ShapeCastOp>(
        original, Value(resize(x, original.getNumElements())));
  }

private:
  /// New lanes repeat real ones, so they never force a slow path.
  static Expr resize(Expr x, int64_t lanes) {
    if (lanes == x.getLanes())
      return x;
    SmallVector<int64_t> mask;
    for (int64_t lane = 0; lane < lanes; ++lane)
      mask.push_back(lane % x.getLanes());
    return x.make<vector::ShuffleOp>(Value(x), Value(x), mask);
  }

  VectorType original;
  int64_t lanes = 0;
};

} // namespace

/// The divisor of `op` in the form that is cheapest to divide by, and whether
/// work on it is free: it is prepared, or a constant on which the work folds.
static std::pair<Value, bool> getDivisor(ImplicitLocOpBuilder &builder,
                                         exec::DivModOp op) {
  Value source = lookThroughBroadcasts(op.getRhs());
  auto prepare = source.getDefiningOp<exec::PrepareDivisorOp>();
  Attribute constant;
  if (!matchPattern(prepare ? prepare.getDivisor() : source,
                    m_Constant(&constant)))
    return {prepare ? source : op.getRhs(), prepare != nullptr};
  if (auto splat = dyn_cast<SplatElementsAttr>(constant))
    constant = splat.getSplatValue<Attribute>();
  if (!isa<IntegerAttr, FloatAttr>(constant))
    return {op.getRhs(), isa<DenseElementsAttr>(constant)};
  return {arith::ConstantOp::create(builder, cast<TypedAttr>(constant)), true};
}

/// Moves the ops that depend on the divisor alone to where it is prepared.
/// Those that only spread a scalar over lanes stay, because LLVM selects a
/// widening multiplication only if it sees all of it in one block.
static void hoistDivisorWork(Block &emitted, exec::PrepareDivisorOp prepare) {
  bool isScalar = !isa<VectorType>(prepare.getType());
  SmallPtrSet<Operation *, 32> hoisted = {prepare};
  Operation *last = prepare;
  // Floats branch only to a rare path, whose work would waste registers.
  bool entersBranches = getElementTypeOrSelf(prepare.getType()).isInteger();
  emitted.walk([&](Operation *op) {
    if (op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>() ||
        (op->getBlock() != &emitted && !entersBranches) ||
        (isScalar &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>)) ||
        !llvm::all_of(op->getOperands(), [&](Value operand) {
          return hoisted.contains(operand.getDefiningOp());
        }))
      return;
    op->moveAfter(last);
    hoisted.insert(last = op);
  });
}

/// All that the arithmetic emits is free of side effects.
static void eraseUnused(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (op.use_empty() && !op.hasTrait<OpTrait::IsTerminator>()) {
      op.erase();
      continue;
    }
    for (Region &region : op.getRegions())
      eraseUnused(region.front());
  }
}

static Division describe(exec::DivModOp op) {
  return {op.getRounding(), !op.getIsUnsigned(), op.getZeroGivesZero(),
          !op.getRemainder().use_empty(), op.getDividendRange()};
}

void subfloor::expandTogether(ArrayRef<exec::DivModOp> ops,
                              const Targets &targets) {
  exec::DivModOp first = ops.front();
  Block emitted;
  ImplicitLocOpBuilder builder(first.getLoc(), first.getContext());
  builder.setInsertionPointToStart(&emitted);
  Type type = first.getLhs().getType();
  auto [divisor, isPrepared] = getDivisor(builder, first);
  auto prepare = divisor.getDefiningOp<exec::PrepareDivisorOp>();
  Site site = targets.getSite(first, type, prepare != nullptr);
  // On a GPU a vector is a few scalars, and LLVM folds their constants itself.
  if (site.isVector() && site.target.isGPU())
    divisor = first.getRhs();
  else
    site.isPrepared = isPrepared;

  Division division = describe(first);
  bool isMixed = false;
  for (exec::DivModOp op : ops) {
    division.needsRemainder |= describe(op).needsRemainder;
    isMixed |= op.getRounding() != first.getRounding();
  }
  if (isMixed)
    division.rounding = Rounding::Floor;
  Flattening flattening(type, site);
  auto read = [&](Value operand) {
    Expr x = flattening.flatten({builder, operand});
    // This form mixes lanes and branches on them, which would spread poison.
    return targets.mayHavePoison && site.isVector() && x.isVector() &&
                   !matchPattern(Value(x), m_Constant())
               ? x.apply<LLVM::FreezeOp>()
               : x;
  };
  Expr a = read(first.getLhs());
  Expr b = read(divisor);
  QuotientAndRemainder shared = a.isFloat()
                                    ? divideFloats(a, b, division, site)
                                    : divideIntegers(a, b, division, site);
  for (exec::DivModOp op : ops) {
    auto [quotient, remainder] =
        isMixed ? roundAgain(shared, a, b, describe(op)) : shared;
    op.getQuotient().replaceAllUsesWith(flattening.restore(quotient));
    op.getRemainder().replaceAllUsesWith(flattening.restore(remainder));
  }

  eraseUnused(emitted);
  if (prepare)
    hoistDivisorWork(emitted, prepare);
  first->getBlock()->getOperations().splice(first->getIterator(),
                                            emitted.getOperations());
  for (exec::DivModOp op : ops)
    op.erase();
}
