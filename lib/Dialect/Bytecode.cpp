//===- Bytecode.cpp - The versions of stored files ------------------------===//

#include "Bytecode.h"

#include "subfloor/Dialect/SubfloorOps.h"

using namespace mlir;
using namespace subfloor;

/// Raise this with any change to the ops' operands or attributes, and keep
/// reading the older forms. Version 2 has `divmod`, `check` and `broadcast`.
constexpr uint64_t kVersion = 2;

namespace {
struct Version : DialectVersion {
  explicit Version(uint64_t number) : number(number) {}
  uint64_t number;
};
} // namespace

void VersionedBytecode::writeVersion(DialectBytecodeWriter &writer) const {
  writer.writeVarInt(kVersion);
}

std::unique_ptr<DialectVersion>
VersionedBytecode::readVersion(DialectBytecodeReader &reader) const {
  uint64_t version;
  if (failed(reader.readVarInt(version)))
    return nullptr;
  if (version > kVersion) {
    reader.emitError() << "this file has version " << version
                       << " of the subfloor dialect, which is newer than "
                       << kVersion << "; upgrade Subfloor to read it";
    return nullptr;
  }
  return std::make_unique<Version>(version);
}

LogicalResult FloorDivOp::readProperties(DialectBytecodeReader &reader,
                                         OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  if (failed(reader.readAttribute(properties.dtype)) ||
      failed(reader.readOptionalAttribute(properties.on_zero)))
    return failure();
  auto version = reader.getDialectVersion<SubfloorDialect>();
  if (succeeded(version) && static_cast<const Version *>(*version)->number < 2)
    return success();
  return reader.readOptionalAttribute(properties.broadcast);
}

void FloorDivOp::writeProperties(DialectBytecodeWriter &writer) {
  writer.writeAttribute(getDtypeAttr());
  writer.writeOptionalAttribute(getOnZeroAttr());
  writer.writeOptionalAttribute(getBroadcastAttr());
}
