//===- HostModule.cpp - GPU kernels, compiled for this CPU ----------------===//

#include "HostModule.h"

#include "Block.h"
#include "subfloor/Support/BFloat16.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

/// The driver API passes no size. After the magic number, bitcode is a run of
/// blocks that each state their length, and the string table comes last.
static StringRef measure(const char *bitcode) {
  constexpr unsigned kStringTableBlock = 23;
  const char *end = bitcode + 4;
  for (unsigned id = 0; id != kStringTableBlock;) {
    id = (support::endian::read32le(end) >> 2) & 0xFF;
    end += 8 + size_t{4} * support::endian::read32le(end + 4);
  }
  return {bitcode, static_cast<size_t>(end - bitcode)};
}

/// As poor as a GPU's may be: cut to the bits that PTX promises, and without
/// subnormals.
static Value *estimateReciprocal(IRBuilder<> &builder, Value *x) {
  Type *type = x->getType();
  auto flush = [&](Value *value) {
    return builder.CreateSelect(
        builder.createIsFPClass(value, fcSubnormal),
        builder.CreateCopySign(ConstantFP::getZero(type), value), value);
  };
  Value *reciprocal = builder.CreateFDiv(ConstantFP::get(type, 1), flush(x));
  Value *bits = builder.CreateBitCast(
      flush(reciprocal), builder.getIntNTy(type->getScalarSizeInBits()));
  if (type->isDoubleTy())
    bits = builder.CreateAnd(bits, ~uint64_t{0} << 33);
  return builder.CreateBitCast(bits, type);
}

/// Has `noteAccess` called before each load and store of global memory.
static void reportAccesses(Function &function) {
  constexpr unsigned kGlobalAddressSpace = 1;
  IRBuilder<> builder(function.getContext());
  Type *word = builder.getInt64Ty();
  FunctionCallee note = function.getParent()->getOrInsertFunction(
      "noteAccess", builder.getVoidTy(), word, word, word, word);
  uint64_t site = 0;
  for (Instruction &access : instructions(function)) {
    Value *address = getLoadStorePointerOperand(&access);
    if (!address || getLoadStoreAddressSpace(&access) != kGlobalAddressSpace)
      continue;
    builder.SetInsertPoint(&access);
    builder.CreateCall(
        note,
        {builder.getInt64(site++), builder.getInt64(isa<StoreInst>(access)),
         builder.CreatePtrToInt(address, word),
         builder.getInt64(function.getDataLayout().getTypeStoreSize(
             getLoadStoreType(&access)))});
  }
}

/// Replaces `kernel` by a `ThreadFn` of the same name. Returns whether it has a
/// barrier.
static bool wrapKernel(Function &kernel, bool reportsAccesses) {
  IRBuilder<> builder(kernel.getContext());
  Function *wrapper = Function::Create(
      FunctionType::get(
          builder.getVoidTy(),
          {builder.getPtrTy(), builder.getInt32Ty(), builder.getInt32Ty()},
          false),
      Function::ExternalLinkage, "", kernel.getParent());
  wrapper->takeName(&kernel);
  builder.SetInsertPoint(BasicBlock::Create(kernel.getContext(), "", wrapper));
  SmallVector<Value *> arguments;
  for (Argument &parameter : kernel.args()) {
    Value *slot = builder.CreateConstGEP1_32(
        builder.getPtrTy(), wrapper->getArg(0), parameter.getArgNo());
    Value *address = builder.CreateLoad(builder.getPtrTy(), slot);
    arguments.push_back(parameter.hasByValAttr()
                            ? address
                            : builder.CreateAlignedLoad(parameter.getType(),
                                                        address, Align(1)));
  }
  kernel.setCallingConv(CallingConv::C);
  kernel.setAttributes({});
  CallInst *call = builder.CreateCall(&kernel, arguments);
  builder.CreateRetVoid();
  InlineFunctionInfo info;
  InlineFunction(*call, info);
  kernel.eraseFromParent();
  if (reportsAccesses)
    reportAccesses(*wrapper);

  bool hasBarrier = false;
  for (Instruction &instruction :
       make_early_inc_range(instructions(*wrapper))) {
    auto *read = dyn_cast<CallInst>(&instruction);
    StringRef name = read ? read->getCalledOperand()->getName() : "";
    if (name.consume_front("llvm.nvvm.read.ptx.sreg.")) {
      read->replaceAllUsesWith(wrapper->getArg(name == "ctaid.x" ? 1 : 2));
      read->eraseFromParent();
    } else if (name.starts_with("llvm.nvvm.rcp.approx.ftz.")) {
      builder.SetInsertPoint(read);
      read->replaceAllUsesWith(
          estimateReciprocal(builder, read->getOperand(0)));
      read->eraseFromParent();
    } else if (name.starts_with("llvm.nvvm.barrier.cta.sync.aligned.all")) {
      builder.SetInsertPoint(read);
      builder.CreateCall(wrapper->getParent()->getOrInsertFunction(
          "waitAtBarrier", builder.getVoidTy()));
      read->eraseFromParent();
      hasBarrier = true;
    }
  }
  return hasBarrier;
}

/// Code for this CPU may call this, and libgcc 12 lacks it.
static float truncateToBFloat16(float value) {
  return bit_cast<float>(uint32_t{subfloor::roundToBFloat16(value)});
}

Expected<HostModule> compileForHost(const char *bitcode, bool reportsAccesses) {
  if (!StringRef(bitcode).starts_with("BC"))
    return createStringError("the mock driver runs only kernels in bitcode");
  auto context = std::make_unique<LLVMContext>();
  auto module = parseBitcodeFile({measure(bitcode), "kernels"}, *context);
  if (!module)
    return module.takeError();
  HostModule compiled;
  for (Function &function : make_early_inc_range(**module)) {
    if (function.getCallingConv() != CallingConv::PTX_Kernel)
      continue;
    for (Argument &parameter : function.args())
      compiled.parameterBytes[function.getName()].push_back(
          (*module)->getDataLayout().getTypeStoreSize(
              parameter.hasByValAttr() ? parameter.getParamByValType()
                                       : parameter.getType()));
    std::string name = function.getName().str();
    if (wrapKernel(function, reportsAccesses))
      compiled.haveBarriers.insert(name);
  }
  for (Function &function : **module)
    if (function.getName().starts_with("llvm.nvvm.") && !function.use_empty())
      return createStringError("the mock driver cannot run " +
                               function.getName());

  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto jit = orc::LLJITBuilder().create();
  if (!jit)
    return jit.takeError();
  (*module)->setTargetTriple((*jit)->getTargetTriple());
  (*module)->setDataLayout((*jit)->getDataLayout());
  (*jit)->getMainJITDylib().addGenerator(cantFail(
      orc::DynamicLibrarySearchGenerator::Load("libgcc_s.so.1", '\0')));
  auto define = [&](StringRef name, auto *function) {
    cantFail((*jit)->getMainJITDylib().define(
        orc::absoluteSymbols({{(*jit)->mangleAndIntern(name),
                               orc::ExecutorSymbolDef::fromPtr(
                                   function, JITSymbolFlags::Exported)}})));
  };
  define("__truncsfbf2", truncateToBFloat16);
  define("noteAccess", noteAccess);
  define("waitAtBarrier", waitAtBarrier);
  if (Error error =
          (*jit)->addIRModule({std::move(*module), std::move(context)}))
    return error;
  compiled.jit = std::move(*jit);
  return compiled;
}
