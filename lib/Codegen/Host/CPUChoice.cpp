//===- CPUChoice.cpp - Running only what this CPU can ---------------------===//
//
// A program lists the CPUs that it has code for, and keeps the index of the one
// that the runtime chose. What has versions is found in a table by that index.
//
//===----------------------------------------------------------------------===//

#include "CPUChoice.h"

#include "Descriptors.h"
#include "subfloor/Codegen/TargetMachine.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace subfloor;

/// LLVM gives a function without features those of the whole compilation, so
/// this always names one, which every CPU of the architecture has.
static void setTarget(LLVM::LLVMFuncOp function, StringRef cpu,
                      const llvm::Triple &triple, StringRef features = "") {
  if (features.empty())
    features = triple.isX86() ? "+sse2" : "+neon";
  function.setNoUnwind(true);
  function.setTargetCpu(cpu);
  function.setTargetFeaturesAttr(
      LLVM::TargetFeaturesAttr::get(function.getContext(), features));
}

static bool isEntry(LLVM::LLVMFuncOp function) {
  return !function.isExternal() &&
         function.getLinkage() == LLVM::Linkage::External;
}

/// Records the targets, so that any LLVM tool compiles the module as we would.
static LogicalResult recordTargets(ModuleOp module,
                                   const llvm::TargetMachine &machine,
                                   ArrayRef<StringRef> cpus) {
  Builder builder(module);
  const llvm::Triple &triple = machine.getTargetTriple();
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  builder.getStringAttr(triple.str()));
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  builder.getStringAttr(
                      machine.createDataLayout().getStringRepresentation()));
  exec::ExecDialect::CpuAttrHelper ownCPU(module.getContext());
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (isEntry(function)) {
      // An entry runs before anything is known of the CPU.
      setTarget(function, getBaselineCPU(triple.str()), triple);
    } else if (StringAttr cpu = ownCPU.getAttr(function)) {
      if (!llvm::is_contained(cpus, cpu.strref()))
        return function.emitOpError()
               << "is for the CPU " << cpu << ", which the program is not";
      setTarget(function, cpu, triple);
      ownCPU.removeAttr(function);
    } else if (!function.isExternal()) {
      setTarget(function, machine.getTargetCPU(), triple,
                machine.getTargetFeatureString());
    }
  }
  return success();
}

/// Makes `entry` return at once unless `subfloorRtChooseCPU` succeeds.
static void guardEntry(LLVM::LLVMFuncOp entry, StringRef cpus,
                       LLVM::GlobalOp choice, RuntimeSymbols &runtime) {
  Block *first = &entry.front(), *rest = first->splitBlock(first->begin());
  auto builder = ImplicitLocOpBuilder::atBlockEnd(entry.getLoc(), first);
  Value status = runtime.call(
      builder, "subfloorRtChooseCPU", builder.getI32Type(),
      {entry.getArgument(0),
       runtime.getBytes(builder, exec::formatLocation(entry.getLoc())),
       runtime.getBytes(builder, cpus),
       LLVM::AddressOfOp::create(builder, choice)});
  Value isOK = LLVM::ICmpOp::create(
      builder, LLVM::ICmpPredicate::eq, status,
      LLVM::ConstantOp::create(builder, status.getType(), SUBFLOOR_OK));
  Block *refusal = builder.createBlock(rest);
  LLVM::ReturnOp::create(builder, status);
  builder.setInsertionPointToEnd(first);
  LLVM::CondBrOp::create(builder, isOK, rest, refusal);
}

/// A constant array with the address of each of `symbols`.
static LLVM::GlobalOp createTable(Operation *place,
                                  ArrayRef<std::string> symbols) {
  ImplicitLocOpBuilder builder(place->getLoc(), place);
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  auto type = LLVM::LLVMArrayType::get(pointer, symbols.size());
  auto table = LLVM::GlobalOp::create(
      builder, type, /*isConstant=*/true, LLVM::Linkage::Private,
      "__subfloor_versions." + symbols.front(), Attribute());
  builder.createBlock(&table.getInitializerRegion());
  Value addresses = LLVM::PoisonOp::create(builder, type);
  for (auto [index, symbol] : llvm::enumerate(symbols))
    addresses = LLVM::InsertValueOp::create(
        builder, addresses, LLVM::AddressOfOp::create(builder, pointer, symbol),
        static_cast<int64_t>(index));
  LLVM::ReturnOp::create(builder, addresses);
  return table;
}

static Value loadChosen(ImplicitLocOpBuilder &builder, LLVM::GlobalOp table,
                        LLVM::GlobalOp choice) {
  auto index = LLVM::LoadOp::create(builder, choice.getType(),
                                    LLVM::AddressOfOp::create(builder, choice),
                                    /*alignment=*/alignof(int32_t));
  index.setOrdering(LLVM::AtomicOrdering::monotonic);
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  return LLVM::LoadOp::create(
      builder, pointer,
      LLVM::GEPOp::create(builder, pointer, pointer,
                          LLVM::AddressOfOp::create(builder, table),
                          index.getResult()));
}

/// Where a function takes the address of something that has versions, it now
/// loads that of the chosen one.
static LogicalResult lowerVersions(ModuleOp module, size_t numCPUs,
                                   LLVM::GlobalOp choice) {
  SymbolTable symbols(module);
  llvm::StringMap<LLVM::GlobalOp> tables;
  for (auto versions : llvm::to_vector(module.getOps<exec::VersionsOp>())) {
    if (versions.getNames().size() != numCPUs)
      return versions.emitOpError("needs the option cpu=") << kPortableCPU;
    SmallVector<std::string> names;
    for (auto name : versions.getNames().getAsRange<FlatSymbolRefAttr>())
      names.push_back(symbols.lookup<LLVM::LLVMFuncOp>(name.getAttr())
                          ? name.getValue().str()
                          : getDescriptorName(name.getValue()));
    tables[names.front()] = createTable(versions, names);
    versions.erase();
  }
  if (tables.empty())
    return success();
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    function.walk([&](LLVM::AddressOfOp address) {
      if (LLVM::GlobalOp table = tables.lookup(address.getGlobalName())) {
        ImplicitLocOpBuilder builder(address.getLoc(), address);
        address.replaceAllUsesWith(loadChosen(builder, table, choice));
        address.erase();
      }
    });
  return success();
}

LogicalResult subfloor::lowerCPUChoice(ModuleOp module, StringRef triple,
                                       StringRef cpu, RuntimeSymbols &runtime) {
  SmallVector<StringRef> cpus = {cpu};
  if (cpu == kPortableCPU)
    cpus = llvm::map_to_vector(
        getPortableLevels(triple),
        [](const CPULevel &level) -> StringRef { return level.cpu; });
  std::string list;
  for (StringRef name : cpus) {
    auto machine = createTargetMachine(triple, name);
    if (!machine)
      return emitError(module.getLoc(), llvm::toString(machine.takeError()));
    // All code but the versions is for the first.
    if (list.empty() && failed(recordTargets(module, **machine, cpus)))
      return failure();
    list += (*machine)->getTargetCPU().str() + '\0' + listFeatures(**machine) +
            '\0';
  }

  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
  auto choice = LLVM::GlobalOp::create(
      builder, builder.getI32Type(), /*isConstant=*/false,
      LLVM::Linkage::Private, "__subfloor_cpu", builder.getI32IntegerAttr(-1));
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (isEntry(function))
      guardEntry(function, list, choice, runtime);
  return lowerVersions(module, cpus.size(), choice);
}
