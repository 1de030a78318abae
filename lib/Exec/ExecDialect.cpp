//===- ExecDialect.cpp - The dialect and its interfaces -------------------===//

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/InliningUtils.h"
#include "subfloor/Exec/ExecOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::exec;

#include "subfloor/Exec/ExecDialect.cpp.inc"
#include "subfloor/Exec/ExecEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "subfloor/Exec/ExecAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "subfloor/Exec/ExecOps.cpp.inc"

namespace {

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

} // namespace

void ExecDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "subfloor/Exec/ExecAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "subfloor/Exec/ExecOps.cpp.inc"
      >();
  addInterfaces<Inliner>();
}

static LogicalResult resolveBroadcastDim(tensor::DimOp op,
                                         PatternRewriter &rewriter) {
  auto broadcast = op.getSource().getDefiningOp<BroadcastOp>();
  std::optional<int64_t> dim = op.getConstantIndex();
  if (!broadcast || !dim || *dim < 0 ||
      *dim >= broadcast.getShapedType().getRank())
    return failure();
  rewriter.replaceOp(op, broadcast.getSizes()[*dim]);
  return success();
}

void ExecDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  patterns.add(resolveBroadcastDim);
}

std::string exec::formatLocation(Location loc) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (auto file = loc->findInstanceOf<FileLineColLoc>())
    os << file.getFilename().getValue() << ':' << file.getLine() << ':'
       << file.getColumn();
  if (auto name = loc->findInstanceOf<NameLoc>())
    os << (text.empty() ? "" : ": ") << name.getName().getValue();
  return text;
}
