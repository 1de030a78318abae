//===- RuntimeSymbols.cpp - The runtime's functions -----------------------===//

#include "RuntimeSymbols.h"

using namespace mlir;
using namespace subfloor;

Value RuntimeSymbols::getBytes(ImplicitLocOpBuilder &builder, StringRef bytes) {
  StringAttr value = builder.getStringAttr(bytes + Twine('\0'));
  LLVM::GlobalOp &global = constants[value];
  if (!global) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    global = LLVM::GlobalOp::create(
        top, module.getLoc(),
        LLVM::LLVMArrayType::get(top.getI8Type(), value.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "__subfloor_data" + std::to_string(constants.size()), value,
        /*alignment=*/alignof(int64_t));
  }
  return LLVM::AddressOfOp::create(builder, global);
}

Value RuntimeSymbols::call(ImplicitLocOpBuilder &builder, StringRef name,
                           Type resultType, ValueRange fixed,
                           std::optional<ValueRange> variable) {
  LLVM::LLVMFuncOp &function = functions[name];
  if (!function) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    function = LLVM::LLVMFuncOp::create(
        top, module.getLoc(), name,
        LLVM::LLVMFunctionType::get(
            resultType ? resultType : LLVM::LLVMVoidType::get(top.getContext()),
            llvm::to_vector(fixed.getTypes()), variable.has_value()));
  }
  SmallVector<Value> arguments(fixed);
  llvm::append_range(arguments, variable.value_or(ValueRange()));
  return LLVM::CallOp::create(builder, function, arguments).getResult();
}
