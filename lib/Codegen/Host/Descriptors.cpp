//===- Descriptors.cpp - Entries and kernels in LLVM ----------------------===//

#include "Descriptors.h"

#include "../KernelBody.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "subfloor/Codegen/Passes.h"
#include "subfloor/Runtime/ABI.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace subfloor;

std::string subfloor::getDescriptorName(StringRef kernel) {
  return ("__subfloor_descriptor." + kernel).str();
}

static Value getAddress(ImplicitLocOpBuilder &builder, StringRef symbol) {
  return LLVM::AddressOfOp::create(
      builder, builder.getType<LLVM::LLVMPointerType>(), symbol);
}

Value subfloor::getDescriptor(ImplicitLocOpBuilder &builder, StringRef name) {
  return getAddress(builder, getDescriptorName(name));
}

/// Returns the hash of the image.
static uint64_t lowerBinary(gpu::BinaryOp binary) {
  StringRef image = cast<gpu::ObjectAttr>(binary.getObjects()[0]).getObject();
  ImplicitLocOpBuilder builder(binary.getLoc(), binary);
  LLVM::GlobalOp::create(
      builder, LLVM::LLVMArrayType::get(builder.getI8Type(), image.size() + 1),
      /*isConstant=*/true, LLVM::Linkage::Private, kImageSymbol,
      builder.getStringAttr(image + Twine('\0')),
      /*alignment=*/alignof(int64_t));
  // The hash tells whoever loads the program which kernels it has. It is weak
  // because several objects may be linked into one program.
  uint64_t hash = llvm::xxh3_64bits(image);
  LLVM::GlobalOp::create(builder, builder.getI64Type(), /*isConstant=*/true,
                         LLVM::Linkage::Weak, runtime::kImageHashSymbol,
                         builder.getI64IntegerAttr(static_cast<int64_t>(hash)))
      .setVisibility_(LLVM::Visibility::Hidden);
  binary.erase();
  return hash;
}

static runtime::KernelLayout getLayout(exec::KernelOp kernel) {
  KernelOperands operands(kernel);
  runtime::KernelLayout layout = {};
  layout.numInputs = operands.numInputs;
  layout.numOperands = operands.types.size();
  layout.lanes = kernel.getCodeAttr().getLanes();
  for (auto [i, type, kind] : llvm::enumerate(operands.types, operands.kinds)) {
    layout.elementBytes[i] = getElementBytes(type);
    layout.kinds[i] = static_cast<runtime::OperandKind>(kind);
  }
  return layout;
}

static std::string encodeChecks(ArrayAttr checks) {
  std::string text;
  for (auto check : checks.getAsRange<exec::CheckAttr>()) {
    auto status = static_cast<SubfloorStatus>(check.getKind());
    text.push_back(static_cast<char>(status));
    text.append(formatError(status, check.getDetail().getValue()).c_str())
        .push_back('\0');
  }
  return text;
}

static void lowerKernel(exec::KernelOp kernel, uint64_t imageHash,
                        RuntimeSymbols &runtime) {
  constexpr unsigned kNumPointers =
      offsetof(runtime::Kernel, imageHash) / sizeof(void *);
  ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
  Type pointer = builder.getType<LLVM::LLVMPointerType>(),
       word = builder.getI64Type();
  SmallVector<Type> fields(kNumPointers, pointer);
  fields.append(2, word);
  auto type = LLVM::LLVMStructType::getLiteral(builder.getContext(), fields);
  auto global = LLVM::GlobalOp::create(
      builder, type, /*isConstant=*/true, LLVM::Linkage::Private,
      getDescriptorName(kernel.getSymName()), Attribute());
  builder.createBlock(&global.getInitializerRegion());

  Value null = LLVM::ZeroOp::create(builder, pointer);
  auto getCode = [&](SymbolRefAttr name) {
    if (!name)
      return null;
    return kernel.getOnDevice()
               ? runtime.getBytes(builder, name.getLeafReference())
               : getAddress(builder, name.getLeafReference());
  };
  exec::CodeAttr code = kernel.getCodeAttr();
  runtime::KernelLayout layout = getLayout(kernel);
  std::optional<StringRef> checker = kernel.getChecker();
  Value values[] = {
      runtime.getArray(builder, ArrayRef(layout)),
      runtime.getBytes(builder, encodeChecks(code.getChecks())),
      getCode(code.getGeneral()),
      getCode(code.getUniform()),
      getCode(code.getNarrow()),
      getCode(code.getGathering()),
      getCode(code.getTransposing()),
      getCode(code.getColumnwise()),
      checker ? getDescriptor(builder, *checker) : null,
      checker ? runtime.getArray(builder, kernel.getCheckedInputs().value_or(
                                              ArrayRef<int32_t>()))
              : null,
      kernel.getOnDevice() ? getAddress(builder, kImageSymbol) : null,
      LLVM::ConstantOp::create(builder, word, static_cast<int64_t>(imageHash)),
      LLVM::ConstantOp::create(builder, word, kernel.getNumChecks())};
  static_assert(std::size(values) * sizeof(int64_t) == sizeof(runtime::Kernel));
  Value descriptor = LLVM::PoisonOp::create(builder, type);
  for (auto [index, value] : llvm::enumerate(values))
    descriptor = LLVM::InsertValueOp::create(builder, descriptor, value,
                                             static_cast<int64_t>(index));
  LLVM::ReturnOp::create(builder, descriptor);
}

static void lowerEntry(exec::EntryOp entry, bool appliesKernel,
                       RuntimeSymbols &runtime) {
  ImplicitLocOpBuilder builder(entry.getLoc(), entry);
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  auto function = LLVM::LLVMFuncOp::create(
      builder, entry.getSymName(),
      LLVM::LLVMFunctionType::get(builder.getI32Type(),
                                  {pointer, pointer, pointer}));
  builder.setInsertionPointToStart(function.addEntryBlock(builder));
  std::vector<int64_t> signature = runtime::encodeSignature(
      entry.getSignature(), entry.getUsesDevice(), appliesKernel);
  SmallVector<Value> arguments(function.getArguments());
  arguments.append(
      {runtime.getArray(builder, ArrayRef(signature)),
       runtime.getBytes(builder, exec::formatLocation(entry.getLoc())),
       appliesKernel ? getDescriptor(builder, entry.getBody())
                     : getAddress(builder, entry.getBody())});
  LLVM::ReturnOp::create(
      builder,
      runtime.call(builder,
                   appliesKernel ? "subfloorRtApply" : "subfloorRtInvoke",
                   builder.getI32Type(), arguments));
  entry.erase();
}

void subfloor::lowerEntriesAndKernels(ModuleOp module,
                                      RuntimeSymbols &runtime) {
  uint64_t imageHash = 0;
  for (auto binary : llvm::make_early_inc_range(module.getOps<gpu::BinaryOp>()))
    imageHash = lowerBinary(binary);
  DenseSet<StringRef> kernels;
  for (auto kernel : llvm::to_vector(module.getOps<exec::KernelOp>())) {
    kernels.insert(kernel.getSymName());
    lowerKernel(kernel, imageHash, runtime);
    kernel.erase();
  }
  for (auto entry : llvm::to_vector(module.getOps<exec::EntryOp>()))
    lowerEntry(entry, kernels.contains(entry.getBody()), runtime);
}
