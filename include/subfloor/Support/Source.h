//===- Source.h - Text as editors save it -----------------------*- C++ -*-===//

#ifndef SUBFLOOR_SUPPORT_SOURCE_H
#define SUBFLOOR_SUPPORT_SOURCE_H

#include "llvm/ADT/StringRef.h"

namespace subfloor {

/// MLIR's lexer refuses the mark that some editors put before UTF-8 text.
inline llvm::StringRef dropByteOrderMark(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

} // namespace subfloor

#endif // SUBFLOOR_SUPPORT_SOURCE_H
