//===- TargetMachine.cpp - LLVM's back ends -------------------------------===//

#include "subfloor/Codegen/TargetMachine.h"

#include "subfloor/Runtime/ABI.h"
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

Expected<std::unique_ptr<TargetMachine>>
subfloor::createTargetMachine(StringRef tripleName, StringRef cpu) {
  [[maybe_unused]] static const bool once = (initializeBackEnds(), true);
  Triple triple(Triple::normalize(tripleName.empty() ? sys::getProcessTriple()
                                                     : tripleName.str()));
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
  } else if (cpu.empty()) {
    cpu = triple.isX86() ? "x86-64" : "generic";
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

/// Whether only an intrinsic or the operating system uses the instructions of
/// this feature. Virtual machines hide many of these. A feature that is not
/// listed counts as used, which at worst refuses code that would have run.
static bool isUnusedByKernels(StringRef feature) {
  constexpr StringLiteral kUnused[] = {
      "adx",       "aes",       "cldemote", "clflushopt",
      "clwb",      "clzero",    "crc32",    "enqcmd",
      "fsgsbase",  "hreset",    "invpcid",  "kl",
      "lwp",       "movdir64b", "movdiri",  "movrs",
      "mwaitx",    "pconfig",   "pku",      "prefetchi",
      "prfchw",    "ptwrite",   "rand",     "rdpid",
      "rdpru",     "rdrnd",     "rdseed",   "rtm",
      "serialize", "sgx",       "sha",      "sha2",
      "sha512",    "shstk",     "sm3",      "sm4",
      "tsxldtrk",  "uintr",     "usermsr",  "vaes",
      "waitpkg",   "wbnoinvd",  "widekl",   "avx512vp2intersect"};
  return is_contained(kUnused, feature) || feature.starts_with("amx-") ||
         feature.starts_with("xsave");
}

Error subfloor::checkRunsHere(const TargetMachine &machine) {
  if (!isHostArchitecture(machine.getTargetTriple()))
    return createStringError("cannot run code for " +
                             machine.getTargetTriple().str() + " here");
  for (const SubtargetFeatureKV &feature :
       machine.getMCSubtargetInfo()->getEnabledProcessorFeatures())
    if (auto found = getHostFeatures().find(feature.Key);
        found != getHostFeatures().end() && !found->second &&
        !isUnusedByKernels(feature.Key))
      return createStringError("cannot run code for " + machine.getTargetCPU() +
                               " here: this CPU has no " + feature.Key);
  return Error::success();
}
