//===- FloatFormats.h - The formats of float dtypes -------------*- C++ -*-===//

#ifndef SUBFLOOR_SUPPORT_FLOATFORMATS_H
#define SUBFLOOR_SUPPORT_FLOATFORMATS_H

#include "subfloor-c/Runtime.h"
#include "llvm/ADT/APFloat.h"

namespace subfloor {

/// The format of a float dtype, or of each part of a complex one.
inline const llvm::fltSemantics &getFloatSemantics(SubfloorDType dtype) {
  static constexpr const llvm::fltSemantics &(*kFormats[])() = {
#define SUBFLOOR_DTYPE(ID, NAME, KIND, BYTES, SPELLING, NPY, DLPACK, CLASS,    \
                       FORMAT, ...)                                            \
  llvm::APFloat::FORMAT,
#include "subfloor-c/DTypes.def"
  };
  return kFormats[dtype]();
}

} // namespace subfloor

#endif // SUBFLOOR_SUPPORT_FLOATFORMATS_H
