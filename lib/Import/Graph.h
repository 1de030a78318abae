//===- Graph.h - What both of Paddle's formats are read into ----*- C++ -*-===//

#ifndef SUBFLOOR_LIB_IMPORT_GRAPH_H
#define SUBFLOOR_LIB_IMPORT_GRAPH_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "subfloor/Import/Paddle.h"

#include <stdexcept>

namespace subfloor::paddle {

/// How deeply blocks may nest. MLIR itself walks regions by recursion.
inline constexpr unsigned kMaxBlockDepth = 64;

/// A position in `Graph::variables`.
using VariableId = unsigned;
inline constexpr VariableId kAbsent = -1;

struct Variable {
  std::string name;
  mlir::Type type;
  /// Whether its first value may come from outside, as a weight's does.
  bool isExternal = false;
  /// Whether it can change other than by a write in the block that defines it.
  bool isMutable = false;
  /// Whether its shape can change other than by a write to it.
  bool isResizedInPlace = false;
  unsigned numWrites = 0;
  /// What it is known to hold at any time, if it is mutable.
  mlir::Type mutableType = {};
  /// Its type as an argument, if the user has fixed its shape.
  mlir::Type fixedType = {};
};

struct GraphBlock;

struct GraphOp {
  /// Without the `paddle.` prefix.
  std::string name;
  std::vector<VariableId> inputs, outputs;
  std::vector<mlir::NamedAttribute> attrs;
  std::vector<GraphBlock> blocks;
};

struct GraphBlock {
  std::vector<VariableId> arguments;
  std::vector<GraphOp> ops;
};

/// Ops over variables, which may be written any number of times.
struct Graph {
  VariableId addVariable(Variable variable);

  std::vector<Variable> variables;
  GraphBlock body;
};

/// Thrown and caught within a reader, beside the exceptions of its library.
struct FormatError : std::runtime_error {
  explicit FormatError(const llvm::Twine &cause) : runtime_error(cause.str()) {}
};

/// Paddle marks a dynamic dimension by a negative number.
mlir::Type getTensorType(llvm::ArrayRef<int64_t> dims, mlir::Type elementType);

/// `!paddle.<name>`, for what MLIR has no type for.
mlir::Type getOpaqueType(mlir::MLIRContext *context, const llvm::Twine &name);

llvm::Expected<Graph> readPir(llvm::StringRef json, mlir::MLIRContext *context);
llvm::Expected<Graph> readProgramDesc(llvm::StringRef bytes,
                                      mlir::MLIRContext *context);

/// Finds the mutable variables, counts writes, and appends to the body's
/// arguments the external variables whose first value is needed.
void analyzeVariables(Graph &graph);

/// Builds a module with one function of generic `paddle.*` ops.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
buildFunction(Graph graph, llvm::StringRef fileName,
              const PaddleImportOptions &options, mlir::MLIRContext *context);

} // namespace subfloor::paddle

#endif // SUBFLOOR_LIB_IMPORT_GRAPH_H
