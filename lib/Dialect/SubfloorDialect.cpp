//===- SubfloorDialect.cpp - The dialect and its interfaces ---------------===//

#include "subfloor/Dialect/SubfloorDialect.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace subfloor;

#include "subfloor/Dialect/SubfloorDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "subfloor/Dialect/SubfloorAttrs.cpp.inc"

namespace {

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

struct Bytecode : BytecodeDialectInterface {
  explicit Bytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  /// Raise this with any change to the ops' operands or attributes, and
  /// migrate older files in `upgradeFromVersion`.
  static constexpr uint64_t kVersion = 1;

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version > kVersion) {
      reader.emitError() << "this file has version " << version
                         << " of the subfloor dialect, which is newer than "
                         << kVersion << "; upgrade Subfloor to read it";
      return nullptr;
    }
    return std::make_unique<DialectVersion>();
  }
};

} // namespace

void SubfloorDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "subfloor/Dialect/SubfloorAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "subfloor/Dialect/SubfloorOps.cpp.inc"
      >();
  addInterfaces<Bytecode, Inliner>();
}

Operation *SubfloorDialect::materializeConstant(OpBuilder &builder,
                                                Attribute value, Type type,
                                                Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (elements && elements.getType() == type &&
      elements.getElementType().isInteger() &&
      !elements.getElementType().isSignlessInteger())
    return ConstantOp::create(builder, loc, elements);
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
