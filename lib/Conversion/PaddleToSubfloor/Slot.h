//===- Slot.h - Where an op has an operand or a result ----------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SLOT_H
#define SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SLOT_H

#include "llvm/ADT/StringRef.h"

namespace subfloor::paddle {

inline constexpr unsigned kNoPosition = -1;

/// The name of an operand or result in a ProgramDesc, and its position in PIR.
struct Slot {
  llvm::StringRef name;
  unsigned position = kNoPosition;
};

} // namespace subfloor::paddle

#endif // SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SLOT_H
