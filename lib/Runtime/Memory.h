//===- Memory.h - Allocating in each place ----------------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_MEMORY_H
#define SUBFLOOR_LIB_RUNTIME_MEMORY_H

#include "subfloor-c/Runtime.h"

#include <utility>

namespace subfloor::runtime {

/// The bytes of a row-major array. Fails on a bad extent (S3).
int64_t getByteCount(int64_t elementBytes, int64_t rank, const int64_t *shape);

/// The most host memory that a call may hold.
uint64_t getMemoryLimit(const SubfloorContext &context);

void releaseMemory(const SubfloorContext &context, void *data,
                   SubfloorPlace place) noexcept;

/// Fails if new memory in `place` cannot be handed over to the caller.
void checkMayOutliveCall(const SubfloorContext &context, SubfloorPlace place);

/// Owns memory from a context's allocator.
class Allocation {
public:
  Allocation() = default;
  /// `alreadyHeld` bytes of host memory count towards the limit.
  Allocation(const SubfloorContext &context, int64_t bytes, SubfloorPlace place,
             bool isZeroed = false, int64_t alreadyHeld = 0);
  Allocation(Allocation &&other) noexcept { *this = std::move(other); }
  Allocation &operator=(Allocation &&other) noexcept;
  ~Allocation();

  char *getData() const { return data; }
  int64_t getBytes() const { return bytes; }
  SubfloorPlace getPlace() const { return place; }

  /// Gives up ownership.
  char *take() { return std::exchange(data, nullptr); }

private:
  const SubfloorContext *context = nullptr;
  char *data = nullptr;
  int64_t bytes = 0;
  SubfloorPlace place = SUBFLOOR_CPU;
};

/// Zeroes memory in any place.
void fillWithZeros(const SubfloorContext &context, void *data, int64_t bytes,
                   SubfloorPlace place);

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_MEMORY_H
