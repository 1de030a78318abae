//===- CHeader.h - The C header of a compiled program -----------*- C++ -*-===//

#ifndef SUBFLOOR_TOOLS_CHEADER_H
#define SUBFLOOR_TOOLS_CHEADER_H

#include "subfloor/Support/Signature.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"

namespace subfloor {

/// Declares the runtime and `functions`, for C99 and C++. The header needs no
/// other file of ours, and any number of them can be included together.
void writeCHeader(llvm::ArrayRef<FunctionSignature> functions,
                  llvm::raw_ostream &os);

} // namespace subfloor

#endif // SUBFLOOR_TOOLS_CHEADER_H
