//===- Graph.cpp - What both of Paddle's formats are read into ------------===//

#include "Graph.h"

#include "subfloor/Dialect/Paddle/PaddleDialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace subfloor;

paddle::VariableId paddle::Graph::addVariable(Variable variable) {
  variables.push_back(std::move(variable));
  return variables.size() - 1;
}

Type paddle::getTensorType(ArrayRef<int64_t> dims, Type elementType) {
  SmallVector<int64_t> shape(dims);
  for (int64_t &extent : shape)
    if (extent < 0)
      extent = ShapedType::kDynamic;
  return RankedTensorType::get(shape, elementType);
}

Type paddle::getOpaqueType(MLIRContext *context, const Twine &name) {
  // MLIR prints the name as it is, so it must not hold any syntax.
  std::string text = name.str();
  for (char &c : text)
    if (!llvm::isAlnum(c))
      c = '_';
  if (text.empty() || !llvm::isAlpha(text.front()))
    text.insert(0, "type");
  return OpaqueType::get(
      StringAttr::get(context, PaddleDialect::getDialectNamespace()), text);
}
