//===- Npy.h - NumPy's array file format ------------------------*- C++ -*-===//

#ifndef SUBFLOOR_TOOLS_NPY_H
#define SUBFLOOR_TOOLS_NPY_H

#include "subfloor-c/Runtime.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace subfloor {

/// An aligned, native-endian array and the memory behind it.
struct NpyArray {
  SubfloorTensor tensor;
  std::unique_ptr<llvm::MemoryBuffer> storage;
};

/// Reads versions 1 to 3, in C or Fortran order and either byte order. The
/// 2-byte void type is bfloat16. The data is copied only if it has to change.
llvm::Expected<NpyArray> readNpy(std::unique_ptr<llvm::MemoryBuffer> file);

/// Writes a row-major tensor in host memory.
void writeNpy(const SubfloorTensor &tensor, llvm::raw_ostream &os);

} // namespace subfloor

#endif // SUBFLOOR_TOOLS_NPY_H
