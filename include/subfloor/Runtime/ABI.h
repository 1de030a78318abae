//===- ABI.h - What generated code asks of the runtime ----------*- C++ -*-===//
//
// Generated code owns nothing and has no error paths: a `Frame` holds all that
// a call allocates, and a function here that fails jumps back to
// `subfloorRtInvoke`, which frees the frame and returns the status.
//
// Variable arguments are all 64 bits wide. A "view" among them is a pointer
// followed by one stride for each dimension, in elements.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_RUNTIME_ABI_H
#define SUBFLOOR_RUNTIME_ABI_H

#include "subfloor/Support/Signature.h"

#include <atomic>
#include <memory>

namespace subfloor::runtime {

class Frame;

/// Bounded by the 4 KiB that a CUDA kernel's parameters may take.
inline constexpr unsigned kMaxOperands = 14;
/// The most bytes of one operand that a CPU kernel handles in one step.
inline constexpr unsigned kMaxStepBytes = 512;
inline constexpr unsigned kCacheLine = 64;
/// The alignment that wide GPU accesses need.
inline constexpr unsigned kWideAlignment = 16;
inline constexpr unsigned kThreadsPerBlock = 256;
/// The steps of one GPU thread, a block apart. Their loads are under way at
/// once, which keeps the memory busy while other threads compute.
inline constexpr unsigned kWideSteps = 2, kNarrowSteps = 4;
/// The side of the square of elements that a block of threads transposes.
inline constexpr unsigned kTileSide = 32;
static_assert(kTileSide * kTileSide == kNarrowSteps * kThreadsPerBlock);
/// The loops inside the outermost that a GPU kernel has parameters for. A
/// launch has under 2^31 steps, and each loop but the innermost at least
/// doubles them.
inline constexpr unsigned kMaxInnerLoops = 30;
/// The least compute capability that kernels are compiled for or run on.
inline constexpr int kOldestArchitecture = 75;

enum class OperandKind : uint8_t {
  /// One element, passed to the launch as two words.
  Value,
  /// One element in memory. A GPU kernel also takes it by value.
  Scalar,
  /// An element for each point of the loops.
  Array,
  /// An array that may turn out to be constant along the inner loop.
  Broadcast,
  /// A divisor that may repeat, which pays for kernels of its own.
  Divisor,
};

/// The operands of a kernel. Its inputs come before its outputs.
struct KernelLayout {
  uint8_t numInputs, numOperands;
  /// The elements in one step of a CPU kernel, or one thread of a wide GPU one.
  uint8_t lanes;
  uint8_t elementBytes[kMaxOperands];
  OperandKind kinds[kMaxOperands];

  bool isSingleElement(unsigned operand) const {
    return kinds[operand] <= OperandKind::Scalar;
  }
};

/// A matrix that a CPU kernel reads or writes. Strides are in bytes.
struct HostOperand {
  char *data;
  /// The size of an element, as rows are contiguous. An input may have 0
  /// instead, and then each step of a row reads the same vector.
  int64_t columnStride;
  int64_t rowStride;
};

/// Computes a matrix, whose `columns` are a positive multiple of the lanes.
/// Operand `i` is stored past the cache if `bypassMask` has bit `i`, and then
/// its rows must have the `getBypassAlignment` of a step. Returns 0, or one
/// more than the index of the first check that failed.
using HostKernel = int32_t (*)(const HostOperand *operands, int64_t columns,
                               int64_t rows, uint32_t bypassMask);

inline unsigned getBypassAlignment(unsigned stepBytes) {
  return stepBytes < kCacheLine ? stepBytes : kCacheLine;
}

/// A `subfloor_exec.kernel`, as constant data of the program.
struct Kernel {
  const KernelLayout *layout;
  /// For each check, a byte with its status and then its message as a C string.
  const char *checks;
  /// On the CPU these are `HostKernel`s, and on the GPU names within `image`.
  /// `uniform`, if there is one, reads one element of each `Divisor` for a row.
  /// `narrow` exists only on the GPU, and takes one element in each step.
  const void *general, *uniform, *narrow;
  /// More GPU kernels, or null. See `#subfloor_exec.code`.
  const void *gathering, *transposing;
  /// Null, or a `HostKernel` that reads just the first row of each `Divisor`,
  /// and ignores `bypassMask`.
  const void *columnwise;
  /// Null, or a kernel that only makes the checks, on the inputs listed.
  const Kernel *checker;
  const int32_t *checkedInputs;
  /// The module with the GPU's code, or null.
  const char *image;
  uint64_t imageHash, numChecks;
};

/// A signature is a table of words: this header, then for each argument and
/// result an `EncodedTensor` followed by its extents.
struct EncodedSignature {
  /// An entry that applies a kernel takes tensors of any shape.
  int64_t usesDevice, takesAnyShape, numArguments, numResults;
};

struct EncodedTensor {
  int64_t dtype, isSignless, place, rank;

  const int64_t *getShape() const { return &rank + 1; }
  const EncodedTensor *getNext() const {
    return reinterpret_cast<const EncodedTensor *>(getShape() + rank);
  }
};

std::vector<int64_t> encodeSignature(const FunctionSignature &signature,
                                     bool usesDevice, bool takesAnyShape);

/// The compute capability, such as 90, of each CUDA device that is new enough.
std::vector<int> getDeviceArchitectures();

/// A program with GPU kernels has the hash of their image under this symbol.
inline constexpr char kImageHashSymbol[] = "__subfloor_image_hash";

/// Once the last hold on an image is gone, its modules may be unloaded. Those
/// of an image that was never held stay loaded.
std::shared_ptr<void> holdImage(uint64_t imageHash);

extern "C" {

/// Starts each entry. `cpus` is a run of C strings that ends with an empty one:
/// for each CPU that the program has code for, its name and then its features.
/// A negative `choice` becomes the index of the last one whose code runs here.
/// Fails if that of the first does not.
SubfloorStatus subfloorRtChooseCPU(SubfloorContext *context,
                                   const char *location, const char *cpus,
                                   std::atomic<int32_t> *choice);

/// Checks the arguments against the signature, and runs `body` in a new frame.
SubfloorStatus subfloorRtInvoke(SubfloorContext *context,
                                const SubfloorTensor *arguments,
                                SubfloorTensor *results,
                                const EncodedSignature *signature,
                                const char *location, void (*body)(Frame *));

/// The same for an entry that broadcasts its arguments and applies `kernel`.
SubfloorStatus subfloorRtApply(SubfloorContext *context,
                               const SubfloorTensor *arguments,
                               SubfloorTensor *results,
                               const EncodedSignature *signature,
                               const char *location, const Kernel *kernel);

/// Fails with `status` and `message` unless `condition` is set.
void subfloorRtCheck(Frame *frame, const char *location, int64_t condition,
                     int64_t status, const char *message);

/// Starts each function that the program calls. Fails if the stack is nearly
/// used up.
void subfloorRtEnter(Frame *frame, const char *location);

/// Fails if the call has been interrupted.
void subfloorRtPoll(Frame *frame, const char *location);

/// Argument `index`, with its data aligned.
const SubfloorTensor *subfloorRtGetArgument(Frame *frame, const char *location,
                                            int64_t index);

/// Takes the extents. Unless `result` is negative the memory will become that
/// result, so the caller's buffer may be handed out.
void *subfloorRtAllocate(Frame *frame, const char *location, int64_t place,
                         int64_t result, int64_t isZeroed, int64_t elementBytes,
                         int64_t rank, ...);

void subfloorRtRelease(Frame *frame, const char *location, void *data);

/// Takes the extents and a view.
void subfloorRtSetResult(Frame *frame, const char *location, int64_t index,
                         ...);

/// Takes the extents of the loops, then the operands: two words for a value, a
/// pointer for a scalar, else a view. `checkLocations` is a run of C strings.
/// With `results`, which has an index for each output, only inputs are passed.
void subfloorRtLaunch(Frame *frame, const char *location, const Kernel *kernel,
                      const char *checkLocations, const int32_t *results,
                      int64_t rank, ...);

/// Takes extents and a view, and returns where the host can access the view.
void *subfloorRtMapToHost(Frame *frame, const char *location,
                          int64_t elementBytes, int64_t rank, ...);

/// Ends the latest mapping.
void subfloorRtUnmap(Frame *frame, const char *location, int64_t wasWritten);

/// LLVM's back ends call this to move a bfloat16, and libgcc 12 lacks it.
/// The bits are the low half of the result: a float is returned in the same
/// register as a bfloat16, and not every compiler has a 16-bit float type.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
float __truncsfbf2(float value);
}

} // namespace subfloor::runtime

#endif // SUBFLOOR_RUNTIME_ABI_H
