//===- Transposition.h - Inputs that lie the other way ----------*- C++ -*-===//
//
// Along a row of such an input, each element is on a cache line of its own. So
// a tile of many rows is turned around at once, whole lines at a time.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_RUNTIME_CPU_TRANSPOSITION_H
#define SUBFLOOR_LIB_RUNTIME_CPU_TRANSPOSITION_H

#include "Mover.h"

namespace subfloor::runtime {

/// Copies a matrix from contiguous columns to contiguous rows.
void transpose(Strided toRows, Strided fromColumns, int64_t elementBytes,
               int64_t columns, int64_t rows);

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_TRANSPOSITION_H
