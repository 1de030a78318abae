//===- Transposition.h - Tiles of transposed inputs -------------*- C++ -*-===//
//
// Along a row, each element of a transposed input is on a different cache line.
// So a tile of many rows is transposed at once, which uses every line in full.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_RUNTIME_CPU_TRANSPOSITION_H
#define SUBFLOOR_LIB_RUNTIME_CPU_TRANSPOSITION_H

#include "Mover.h"

namespace subfloor::runtime {

/// Copies a matrix from contiguous columns to contiguous rows.
void transpose(Strided toRows, Strided fromColumns, int64_t elementBytes,
               int64_t columns, int64_t rows, bool prefetches);

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_TRANSPOSITION_H
