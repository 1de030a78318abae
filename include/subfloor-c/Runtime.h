/*===- Runtime.h - How compiled Subfloor programs are called ------*- C -*-===*\
|*                                                                            *|
|* The one calling convention (R1 to R5), for the CPU and CUDA, just in time  *|
|* and ahead of time. Nothing here depends on LLVM.                           *|
|*                                                                            *|
\*===----------------------------------------------------------------------===*/

#ifndef SUBFLOOR_C_RUNTIME_H
#define SUBFLOOR_C_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#define SUBFLOOR_RUNTIME_API __attribute__((visibility("default")))
#define SUBFLOOR_MAX_RANK 32
#define SUBFLOOR_MAX_ERROR_LENGTH 512

#ifdef __cplusplus
extern "C" {
#endif

typedef enum SubfloorStatus {
  SUBFLOOR_OK,
  SUBFLOOR_DIVISION_BY_ZERO,
  SUBFLOOR_SHAPE_MISMATCH,
  SUBFLOOR_BAD_EXTENT,
  SUBFLOOR_VALUE_DOES_NOT_FIT,
  SUBFLOOR_OUT_OF_MEMORY,
  SUBFLOOR_DTYPE_MISMATCH,
  /** A `cf.assert` of the program's own. */
  SUBFLOOR_ASSERTION_FAILED,
  /** No GPU, too old a driver, a failed driver call, or a call that a CUDA
   *  graph cannot record. */
  SUBFLOOR_DEVICE_ERROR,
  /** The program's calls would overflow the stack of this thread. */
  SUBFLOOR_RECURSION_TOO_DEEP,
  /** The check given to `subfloorSetInterruptCheck` ended the call. */
  SUBFLOOR_INTERRUPTED,
  /** The program was compiled for a CPU with instructions that this one lacks.
   */
  SUBFLOOR_UNSUPPORTED_CPU
} SubfloorStatus;

typedef enum SubfloorDType {
#define SUBFLOOR_DTYPE(ID, ...) SUBFLOOR_##ID,
#include "subfloor-c/DTypes.def"
} SubfloorDType;

typedef enum SubfloorPlace {
  SUBFLOOR_CPU,
  SUBFLOOR_GPU,
  /** Page-locked host memory. */
  SUBFLOOR_PINNED
} SubfloorPlace;

/** A strided array. A scalar is a tensor of rank 0. */
typedef struct SubfloorTensor {
  /** The element whose indices are all zero. */
  void *data;
  SubfloorDType dtype;
  SubfloorPlace place;
  int32_t rank;
  int64_t shape[SUBFLOOR_MAX_RANK];
  /** In elements; zero and negative strides are allowed. */
  int64_t strides[SUBFLOOR_MAX_RANK];
} SubfloorTensor;

/** Replaces the runtime's own allocator, for results and temporaries. */
typedef struct SubfloorAllocator {
  /** Returns memory aligned to 16 bytes or more, or null. */
  void *(*allocate)(void *state, size_t bytes, SubfloorPlace place);
  void (*release)(void *state, void *data, SubfloorPlace place);
  void *state;
} SubfloorAllocator;

/** What a call runs with. All zeros means the defaults. A context serves one
 *  call at a time and needs no clean-up. */
typedef struct SubfloorContext {
  const SubfloorAllocator *allocator;
  /** The most host memory that one call may hold, in bytes. 0: the machine's
   *  memory, or the limit of the process's control group if that is less. */
  uint64_t memoryLimit;
  /** 0: one for each CPU that the process may use, within its CPU quota. */
  int32_t numThreads;
  /** The ordinal of the CUDA device. */
  int32_t device;
  /** The `CUstream` on which device work is queued. Null: the default one. */
  void *stream;
  /** After a failure, "location: message". */
  char error[SUBFLOOR_MAX_ERROR_LENGTH];
} SubfloorContext;

/** A compiled function. It never writes to `arguments`.
 *
 *  A result whose `data` is null is allocated and described by the call, and
 *  the caller frees it with `subfloorRelease`. Any other result is a buffer of
 *  the caller's, which must have the result's dtype and shape.
 *
 *  On failure nothing stays allocated, and the caller's buffers hold
 *  unspecified values, except that one which overlaps an argument is left
 *  untouched. Results on the device are ready in the order of the stream. */
typedef SubfloorStatus (*SubfloorEntry)(SubfloorContext *context,
                                        const SubfloorTensor *arguments,
                                        SubfloorTensor *results);

/** Describes row-major host memory. `rank` is at most SUBFLOOR_MAX_RANK. */
SUBFLOOR_RUNTIME_API SubfloorTensor subfloorTensor(const void *data,
                                                   SubfloorDType dtype,
                                                   int32_t rank,
                                                   const int64_t *shape);

/** Sets `data` and `strides` to new row-major memory for the tensor's dtype,
 *  place and shape. */
SUBFLOOR_RUNTIME_API SubfloorStatus subfloorAllocate(SubfloorContext *context,
                                                     SubfloorTensor *tensor);

/** Frees a result, or what `subfloorAllocate` gave, and sets `data` to null.
 *  The context must have the allocator and device that the memory came from. */
SUBFLOOR_RUNTIME_API void subfloorRelease(SubfloorContext *context,
                                          SubfloorTensor *tensor);

/** Copies between tensors of one dtype and shape that do not overlap, in any
 *  places and layouts. */
SUBFLOOR_RUNTIME_API SubfloorStatus subfloorCopy(SubfloorContext *context,
                                                 const SubfloorTensor *source,
                                                 SubfloorTensor *target);

/** Waits for the device work queued on the context's stream. */
SUBFLOOR_RUNTIME_API SubfloorStatus
subfloorSynchronize(SubfloorContext *context);

/** Returns nonzero to end the call that runs with `context`. */
typedef int (*SubfloorInterruptCheck)(const SubfloorContext *context);

/** Sets the check for all calls from now on, or removes it if null. A call runs
 *  it on its own thread, between kernels and now and then in loops, so it
 *  should return quickly. */
SUBFLOOR_RUNTIME_API void
subfloorSetInterruptCheck(SubfloorInterruptCheck check);

#ifdef __cplusplus
}
#endif

#endif /* SUBFLOOR_C_RUNTIME_H */
