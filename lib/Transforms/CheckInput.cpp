//===- CheckInput.cpp - Refusing what the target cannot run ---------------===//

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "subfloor/Dialect/ConstantData.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Exec/KnownDialects.h"
#include "subfloor/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

namespace subfloor {
#define GEN_PASS_DEF_CHECKINPUTPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static bool exceedsMaxRank(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && shaped.hasRank() && shaped.getRank() > SUBFLOOR_MAX_RANK;
}

static bool isScalable(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && vector.isScalable();
}

namespace {

struct CheckInputPass : subfloor::impl::CheckInputPassBase<CheckInputPass> {
  using CheckInputPassBase::CheckInputPassBase;

  void runOnOperation() override {
    if (!isExit() && failed(checkStage()))
      return;
    std::set<StringRef> foreignOps;
    std::optional<Location> firstForeign;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isKnownDialect(op->getName().getDialectNamespace())) {
        foreignOps.insert(op->getName().getStringRef());
        firstForeign = firstForeign.value_or(op->getLoc());
      }
      if (!isExit() && llvm::any_of(op->getResultTypes(), exceedsMaxRank))
        refuse(op->getLoc())
            << "a tensor may have a rank of at most " << SUBFLOOR_MAX_RANK;
      if (!isExit())
        checkVectors(op);
      if (auto global = dyn_cast<memref::GlobalOp>(op); global && !isExit())
        checkSize(global);
      if (auto creation = dyn_cast<CreationOpInterface>(op))
        checkPlace(creation);
      if (op->hasTrait<OpTrait::ConstantLike>())
        if (auto value = op->getAttrOfType<DenseResourceElementsAttr>("value"))
          checkResource(op->getLoc(), value);
    });
    if (firstForeign && !isExit())
      refuse(*firstForeign)
          << "the program holds ops that Subfloor cannot run: "
          << llvm::join(foreignOps, ", ");
    markAllAnalysesPreserved();
  }

  bool isExit() const { return target == "linalg"; }

  InFlightDiagnostic refuse(Location loc) {
    signalPassFailure();
    return emitError(loc);
  }

  /// The stages up to fusion can be run again on their own output, and the
  /// later ones cannot.
  LogicalResult checkStage() {
    for (auto entry : getOperation().getOps<exec::EntryOp>())
      if (entry.getUsesDevice() != (target == "cuda"))
        return refuse(entry.getLoc())
               << "the stages that made this program ran "
               << (entry.getUsesDevice() ? "with" : "without")
               << " use-device, so it cannot be compiled for " << target;
    auto isLate = [](Operation *op) {
      if (isa<exec::ArgumentOp, exec::ResultOp>(op))
        return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>) ||
               llvm::any_of(op->getResultTypes(), llvm::IsaPred<MemRefType>);
      return isa<exec::LaunchOp>(op) || op->hasAttr("llvm.target_triple");
    };
    WalkResult result = getOperation()->walk([&](Operation *op) -> WalkResult {
      if (!isLate(op))
        return WalkResult::advance();
      return refuse(op->getLoc())
             << "the program is past subfloor-stage-fusion; run the remaining "
                "stages on it with subfloor-opt";
    });
    return failure(result.wasInterrupted());
  }

  void checkVectors(Operation *op) {
    if (llvm::any_of(op->getResultTypes(), isScalable) &&
        llvm::none_of(op->getOperandTypes(), isScalable))
      refuse(op->getLoc()) << "a vector must have a fixed length";
    // These assume a contiguous buffer, and their indices cannot be checked.
    if (isa<vector::GatherOp, vector::ScatterOp>(op) &&
        isa<TensorType>(op->getOperand(0).getType()))
      refuse(op->getLoc()) << op->getName()
                           << " cannot access a tensor; leave the loop that "
                              "indexes it unvectorised";
  }

  /// LLVM writes out every element of a global, however short its source is.
  void checkSize(memref::GlobalOp global) {
    constexpr double kMostBytes = 1 << 30;
    auto data = dyn_cast_if_present<ElementsAttr>(global.getInitialValueAttr());
    if (global.isExternal() || (data && !data.isSplat()))
      return;
    MemRefType type = global.getType();
    double bytes = std::max(getElementBytes(type.getElementType()), 1U);
    for (int64_t extent : type.getShape())
      bytes *= static_cast<double>(extent);
    if (bytes > kMostBytes)
      refuse(global.getLoc())
          << "a memref.global without data for each element "
             "may have at most 1 GiB; use a tensor";
  }

  void checkPlace(CreationOpInterface op) {
    std::optional<Place> place = op.getPlace();
    if (isExit() && hasObservablePlace(op))
      emitWarning(op.getLoc()) << "place(" << stringifyPlace(*place)
                               << ") is dropped, as upstream dialects cannot "
                                  "say where a result lives";
    if (target == "cpu" && place && place != Place::CPU)
      refuse(op.getLoc()) << "place(" << stringifyPlace(*place)
                          << ") needs a GPU; compile for CUDA, or remove it";
  }

  void checkResource(Location loc, DenseResourceElementsAttr value) {
    StringRef name = value.getRawHandle().getKey();
    AsmResourceBlob *blob = value.getRawHandle().getBlob();
    if (!blob && !isExit())
      refuse(loc) << "the resource '" << name
                  << "' has no data; save the file without eliding it";
    if (blob && inferDType(value.getElementType()) && !ConstantData::get(value))
      refuse(loc) << "the resource '" << name << "' has "
                  << blob->getData().size()
                  << " bytes, which is the wrong size for " << value.getType();
  }
};

} // namespace
