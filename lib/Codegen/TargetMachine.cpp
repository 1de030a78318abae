//===- TargetMachine.cpp - LLVM's back ends -------------------------------===//

#include "subfloor/Codegen/TargetMachine.h"

#include "subfloor/Runtime/ABI.h"
#include "subfloor/Runtime/CPUFeatures.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Config/Targets.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

using namespace llvm;

/// Names the back ends one by one, so that a static link holds no others.
static void initializeBackEnds() {
#define SUBFLOOR_INITIALIZE(NAME)                                              \
  LLVMInitialize##NAME##TargetInfo();                                          \
  LLVMInitialize##NAME##Target();                                              \
  LLVMInitialize##NAME##TargetMC();                                            \
  LLVMInitialize##NAME##AsmPrinter();
#if LLVM_HAS_X86_TARGET
  SUBFLOOR_INITIALIZE(X86)
#endif
#if LLVM_HAS_AARCH64_TARGET
  SUBFLOOR_INITIALIZE(AArch64)
#endif
#if LLVM_HAS_NVPTX_TARGET
  SUBFLOOR_INITIALIZE(NVPTX)
#endif
#undef SUBFLOOR_INITIALIZE
}

/// Asking the CPU is slow under a hypervisor, so ask once.
static const StringMap<bool> &getHostFeatures() {
  static const StringMap<bool> features = sys::getHostCPUFeatures();
  return features;
}

static bool isHostArchitecture(const Triple &triple) {
  return triple.getArch() == Triple(sys::getProcessTriple()).getArch();
}

static Triple getTriple(StringRef name) {
  return Triple(
      Triple::normalize(name.empty() ? sys::getProcessTriple() : name.str()));
}

ArrayRef<subfloor::CPULevel> subfloor::getPortableLevels(StringRef triple) {
  // Features alone decide which level runs, and only AMD's CPUs have all those
  // of znver4. A level that shares code must have the features of that code.
  static constexpr CPULevel kX86[] = {
      {"x86-64"},
      {"x86-64-v3"},
      {"x86-64-v4"},
      {"icelake-server", /*onlyDividesFaster=*/true},
      {"znver4", /*onlyDividesFaster=*/true},
  };
  static constexpr CPULevel kOthers[] = {{"generic"}};
  return getTriple(triple).isX86() ? ArrayRef(kX86) : ArrayRef(kOthers);
}

Expected<std::unique_ptr<TargetMachine>>
subfloor::createTargetMachine(StringRef tripleName, StringRef cpu) {
  [[maybe_unused]] static const bool once = (initializeBackEnds(), true);
  Triple triple = getTriple(tripleName);
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  bool has64BitPointers = triple.isArch64Bit() && !triple.isX32() &&
                          triple.getEnvironment() != Triple::GNUILP32;
  if (!target || !has64BitPointers || !triple.isLittleEndian() ||
      !(triple.isX86() || triple.isAArch64() || triple.isNVPTX()))
    return createStringError("cannot compile for '" + triple.str() +
                             "'; use an x86_64 or aarch64 triple");

  SubtargetFeatures features;
  if ((cpu.empty() || cpu == "host" || cpu == "native") &&
      isHostArchitecture(triple)) {
    static const StringRef hostCPU = sys::getHostCPUName();
    cpu = hostCPU;
    for (const auto &[name, isPresent] : getHostFeatures())
      features.AddFeature(name, isPresent);
    // LLVM takes some features from the CPU's name, though they can be hidden.
    for (StringRef name : runtime::getAbsentFeatures())
      if (!getHostFeatures().contains(name))
        features.AddFeature(name, /*Enable=*/false);
  } else if (cpu.empty() || cpu == kPortableCPU) {
    cpu = getBaselineCPU(tripleName);
  }
  // LLVM would only warn of an unknown name, and abort on a 32-bit CPU.
  std::unique_ptr<MCSubtargetInfo> info(
      target->createMCSubtargetInfo(triple, "", ""));
  bool isKnown = info->isCPUStringValid(cpu);
  if (isKnown)
    info->setDefaultFeatures(cpu, cpu, features.getString());
  if (!isKnown || (triple.isX86() && !info->checkFeatures("+64bit")))
    return createStringError("'" + cpu + "' is no processor of " +
                             triple.getArchName());

  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, cpu, features.getString(), options, Reloc::PIC_));
}

bool subfloor::isSupportedChip(StringRef chip) {
  StringRef digits = chip;
  int architecture = 0;
  return digits.consume_front("sm_") &&
         !digits.consumeInteger(10, architecture) &&
         architecture >= runtime::kOldestArchitecture &&
         !errorToBool(createTargetMachine(kGPUTriple, chip).takeError());
}

std::string subfloor::listFeatures(const TargetMachine &machine) {
  SmallVector<StringRef> names;
  for (const SubtargetFeatureKV &feature :
       machine.getMCSubtargetInfo()->getEnabledProcessorFeatures())
    names.push_back(feature.Key);
  return join(names, ",");
}

Error subfloor::checkRunsHere(const TargetMachine &machine) {
  if (!isHostArchitecture(machine.getTargetTriple()))
    return createStringError("cannot run code for " +
                             machine.getTargetTriple().str() + " here");
  std::string absent = runtime::listAbsentFeatures(listFeatures(machine));
  if (!absent.empty())
    return createStringError("cannot run code for " + machine.getTargetCPU() +
                             " here: this CPU has no " + absent);
  return Error::success();
}
