//===- Entries.cpp - What callers of a program see ------------------------===//

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "subfloor/Exec/ExecOps.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::exec;

static_assert(kDynamicExtent == ShapedType::kDynamic);

LogicalResult PortAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               TensorType type, DType dtype, Place) {
  if (!canHoldDType(type.getElementType(), dtype) &&
      inferDTypeAllowingIndex(type.getElementType()) != dtype)
    return emitError() << type << " cannot hold " << stringifyDType(dtype);
  if (type.hasRank() && type.getRank() > SUBFLOOR_MAX_RANK)
    return emitError() << "a port has a rank of at most " << SUBFLOOR_MAX_RANK;
  return success();
}

FunctionSignature EntryOp::getSignature() {
  auto describe = [](ArrayAttr ports) {
    std::vector<TensorSignature> tensors;
    for (PortAttr port : ports.getAsRange<PortAttr>()) {
      TensorType type = port.getTensor();
      tensors.push_back(
          {static_cast<SubfloorDType>(port.getDtype()),
           type.getElementType().isSignlessInteger(),
           static_cast<SubfloorPlace>(port.getPlace()),
           type.hasRank() ? type.getShape().vec() : std::vector<int64_t>()});
    }
    return tensors;
  };
  return {getSourceName().str(), getSymName().str(),
          describe(getArgumentPorts()), describe(getResultPorts())};
}

static bool haveSameSize(PortAttr port, Type element) {
  return getInfo(port.getDtype()).bytes == getElementBytes(element);
}

static LogicalResult verifyKernelPorts(EntryOp entry, ArrayAttr ports,
                                       TypeRange elements) {
  if (!llvm::equal(ports.getAsRange<PortAttr>(), elements,
                   [](PortAttr port, Type element) {
                     return !port.getTensor().hasRank() &&
                            haveSameSize(port, element);
                   }))
    return entry.emitOpError("needs an unranked port for each input and output "
                             "of its kernel, with the same element type");
  return success();
}

/// `op` reads or sets port `index`, as a value of `type`.
static LogicalResult verifyUse(Operation *op, ArrayAttr ports, uint64_t index,
                               Type type) {
  if (index >= ports.size())
    return op->emitOpError() << "has index " << index << ", but its entry has "
                             << ports.size() << " such ports";
  auto port = cast<PortAttr>(ports[index]);
  auto shaped = cast<ShapedType>(type);
  if (!port.getTensor().hasRank() ||
      port.getTensor().getRank() != shaped.getRank() ||
      !haveSameSize(port, shaped.getElementType()))
    return op->emitOpError() << "has the type " << type
                             << ", but its entry has " << port.getTensor();
  return success();
}

static LogicalResult verifyFunction(EntryOp entry, FunctionOpInterface body) {
  if (body.isExternal() || body.getNumArguments() || body.getNumResults())
    return entry.emitOpError("needs a body without parameters or results");
  uint64_t numSet = 0;
  auto verifyOp = [&](Operation *op) -> LogicalResult {
    if (auto argument = dyn_cast<ArgumentOp>(op))
      return verifyUse(op, entry.getArgumentPorts(), argument.getIndex(),
                       argument.getType());
    if (auto launch = dyn_cast<LaunchOp>(op);
        launch && launch.getResultIndices()) {
      if (numSet ||
          launch.getResultIndices()->size() != entry.getResultPorts().size())
        return launch.emitOpError("must set all results of its entry, or none");
      numSet = entry.getResultPorts().size();
    }
    auto result = dyn_cast<ResultOp>(op);
    if (!result)
      return success();
    if (result.getIndex() != numSet++)
      return result.emitOpError("is out of order");
    return verifyUse(op, entry.getResultPorts(), result.getIndex(),
                     result.getValue().getType());
  };
  return failure(
      body.walk([&](Operation *op) { return WalkResult(verifyOp(op)); })
          .wasInterrupted());
}

LogicalResult EntryOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Operation *body = symbols.lookupNearestSymbolFrom(*this, getBodyAttr());
  if (auto function = dyn_cast_if_present<FunctionOpInterface>(body))
    return verifyFunction(*this, function);
  auto kernel = dyn_cast_if_present<KernelOp>(body);
  if (!kernel)
    return emitOpError("needs a function or a kernel as its body");
  if (kernel.getOnDevice() != getUsesDevice())
    return emitOpError("must use the device just if its kernel does");
  if (llvm::is_contained(kernel.getInputKinds(), InputKind::Value))
    return emitOpError("passes its arguments in memory, not by value");
  FunctionType type = kernel.getFunctionType();
  return success(
      succeeded(
          verifyKernelPorts(*this, getArgumentPorts(), type.getInputs())) &&
      succeeded(verifyKernelPorts(*this, getResultPorts(), type.getResults())));
}
