//===- Target.cpp - What the arithmetic may use ---------------------------===//

#include "subfloor/Division/Target.h"

#include "subfloor/Exec/ExecOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;
using subfloor::DivisionTarget;

static DivisionTarget describeX86(const StringMap<bool> &features) {
  DivisionTarget target;
  target.family = DivisionTarget::Family::X86;
  if (features.lookup("avx2"))
    target.vectorBytes = 32;
  if (features.lookup("avx512bw") && features.lookup("avx512dq") &&
      features.lookup("avx512vl"))
    target.vectorBytes = 64;
  target.hasFMA = features.lookup("fma");
  target.hasRounding = features.lookup("sse4.1");
  target.hasByteTables = target.hasAVX512() && features.lookup("avx512vbmi");
  // Only AMD's processors have SSE4a.
  target.hasFastDivider = features.lookup("sse4a") && features.lookup("avx2");
  return target;
}

static DivisionTarget describeX86(StringRef name) {
  SmallVector<StringRef> names;
  X86::getFeaturesForCPU(name, names);
  StringMap<bool> features;
  for (StringRef feature : names) {
    features[feature] = true;
    X86::updateImpliedFeatures(feature, /*Enabled=*/true, features);
  }
  return describeX86(features);
}

/// Every such processor has FMA and rounding instructions.
static DivisionTarget describeModern(DivisionTarget::Family family) {
  DivisionTarget target;
  target.family = family;
  target.hasFMA = target.hasRounding = true;
  return target;
}

Expected<DivisionTarget> DivisionTarget::forCPU(StringRef name,
                                                StringRef tripleName) {
  Triple host(sys::getProcessTriple());
  Triple triple =
      tripleName.empty() ? host : Triple(Triple::normalize(tripleName));
  bool isHost = name == "host" || name == "native";
  if (isHost && triple.isX86()) {
    if (!host.isX86())
      return describeX86("x86-64");
    // Asking the CPU is slow under a hypervisor, so ask once.
    static const DivisionTarget target = describeX86(sys::getHostCPUFeatures());
    return target;
  }
  if (isHost || name == "generic")
    return triple.isAArch64() && (isHost || !tripleName.empty())
               ? describeModern(Family::AArch64)
               : DivisionTarget();
  if (X86::parseArchX86(name, /*Only64Bit=*/true) != X86::CK_None)
    return describeX86(name);
  if (AArch64::parseCpu(name))
    return describeModern(Family::AArch64);
  return createStringError("'" + name +
                           "' is no processor of x86-64 or AArch64; use an "
                           "LLVM CPU name such as x86-64-v3, or host");
}

Expected<DivisionTarget> DivisionTarget::forChip(StringRef name) {
  StringRef digits = name;
  unsigned number = 0;
  if (!digits.consume_front("sm_") || digits.consumeInteger(10, number) ||
      digits.size() > 1)
    return createStringError("'" + name +
                             "' is no chip; use a name such as sm_90");
  return describeModern(Family::GPU);
}

std::optional<DivisionTarget> DivisionTarget::forOp(mlir::Operation *op) {
  subfloor::exec::ExecDialect::CpuAttrHelper cpu(op->getContext());
  for (; op; op = op->getParentOp())
    if (mlir::StringAttr name = cpu.getAttr(op))
      return expectedToOptional(forCPU(name));
  return std::nullopt;
}
