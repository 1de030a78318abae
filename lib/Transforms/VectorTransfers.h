//===- VectorTransfers.h - Transfers of one row -----------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_TRANSFORMS_VECTORTRANSFERS_H
#define SUBFLOOR_LIB_TRANSFORMS_VECTORTRANSFERS_H

#include "mlir/IR/PatternMatch.h"

namespace subfloor {

/// Lowers transfers between buffers and vectors of rank 0 or 1 to loads and
/// stores, for any strides.
void populateRowTransferPatterns(mlir::RewritePatternSet &patterns,
                                 mlir::PatternBenefit benefit);

} // namespace subfloor

#endif // SUBFLOOR_LIB_TRANSFORMS_VECTORTRANSFERS_H
