//===- DeviceLaunch.cpp - Running a kernel on the GPU ---------------------===//
//
// A kernel's parameters are: a byte for each check to set if it fails; the
// operands; the number of steps; a bit for each input that is marked; the
// number of loops inside the outermost; and a table of those loops. So one
// kernel serves every rank. A marked input is constant along a row for the wide
// kernel, gathered for the gathering one, and transposed for the transposing.
//
// A `Value` is its value. A `Scalar` has an address, and then a value that
// counts if the address is null. An array has an address, and its stride in
// bytes along the outermost loop.
//
// The table has a `Divider` for each of `kMaxInnerLoops` loops, from the
// innermost, and then for each such loop the strides of the arrays.
//
//===----------------------------------------------------------------------===//

#include "../Buffers.h"
#include "../Launch.h"
#include "Cuda.h"

#include <algorithm>
#include <cstring>
#include <optional>

using namespace subfloor::runtime;

/// Kernels count their steps in 32 bits, and keep one bit spare.
constexpr int64_t kMaxSteps = INT32_MAX;

namespace {

/// Lets a kernel divide n by `size`: (n + (n * multiplier >> 32)) >> shift.
struct Divider {
  Divider() = default;
  explicit Divider(uint32_t size)
      : size(size), shift(size > 1 ? 32 - __builtin_clz(size - 1) : 0),
        multiplier((((uint64_t{1} << shift) - size) << 32) / size + 1) {}

  uint32_t size, shift, multiplier;
};

struct Variant {
  const void *name;
  unsigned stepsPerThread;
};

/// Room for one element of any dtype.
struct alignas(kWideAlignment) Element {
  char bytes[16];
};

/// Each method uses up the nest that it is given.
struct Launch {
  /// Chooses the kernels that suit the layout.
  void run(LoopNest &nest);
  void runInHalves(LoopNest &nest);
  void runWide(LoopNest &nest);
  void runGathering(LoopNest &nest, uint32_t gathered);
  void runTransposing(LoopNest &nest, unsigned across);
  void runNarrow(LoopNest &nest);
  /// Runs the narrow kernel on the last `count` elements, but not all of them.
  void runLast(LoopNest nest, int64_t count);
  /// Runs the narrow kernel on what is past the whole tiles of loop `dim`, and
  /// takes that off the nest.
  void runEdge(LoopNest &nest, unsigned dim);
  void enqueue(Variant variant, LoopNest &nest, int64_t count, uint32_t marks);

  Cuda &cuda;
  const KernelLayout &layout;
  const Kernel &kernel;
  char *failures;
  const Element *values;
};

} // namespace

void Launch::enqueue(Variant variant, LoopNest &nest, int64_t count,
                     uint32_t marks) {
  auto numSteps = static_cast<uint32_t>(count);
  uint32_t numInnerLoops = nest.rank - 1;
  struct {
    Divider dividers[kMaxInnerLoops];
    int64_t strides[kMaxInnerLoops * kMaxOperands];
  } table;
  int64_t *nextStride = table.strides;
  for (unsigned loop = 0; loop < numInnerLoops; ++loop) {
    table.dividers[loop] = Divider(nest.sizes[loop]);
    for (unsigned i = 0; i < layout.numOperands; ++i)
      if (!layout.isSingleElement(i))
        *nextStride++ = nest.operands[i].strides[loop];
  }

  void *parameters[2 * kMaxOperands + 5];
  void **next = parameters;
  *next++ = static_cast<void *>(&failures);
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    LoopNest::Operand &operand = nest.operands[i];
    if (layout.kinds[i] != OperandKind::Value)
      *next++ = static_cast<void *>(&operand.data);
    if (layout.isSingleElement(i))
      *next++ = const_cast<Element *>(&values[i]);
    else
      *next++ = &operand.strides[numInnerLoops];
  }
  for (void *parameter :
       {static_cast<void *>(&numSteps), static_cast<void *>(&marks),
        static_cast<void *>(&numInnerLoops), static_cast<void *>(&table)})
    *next++ = parameter;

  cuda.launch(kernel.image, kernel.imageHash,
              static_cast<const char *>(variant.name),
              (numSteps - 1) / (variant.stepsPerThread * kThreadsPerBlock) + 1,
              parameters);
}

/// A bit for each array among the first `count` operands that passes `test`.
template <typename Test>
static uint32_t markArrays(const KernelLayout &layout, unsigned count,
                           Test test) {
  uint32_t marks = 0;
  for (unsigned i = 0; i < count; ++i)
    if (!layout.isSingleElement(i) && test(i))
      marks |= 1U << i;
  return marks;
}

//===----------------------------------------------------------------------===//
// Single elements
//===----------------------------------------------------------------------===//

void Launch::runNarrow(LoopNest &nest) {
  enqueue({kernel.narrow, kNarrowSteps}, nest, nest.getNumElements(),
          /*marks=*/0);
}

void Launch::runLast(LoopNest nest, int64_t count) {
  // They are some whole iterations of the outermost loop, and the last elements
  // of the iteration before those.
  for (; count > 0; --nest.rank) {
    unsigned dim = nest.rank - 1;
    int64_t size = nest.sizes[dim], inner = nest.getNumElements() / size;
    int64_t whole = count / inner;
    if (whole > 0) {
      LoopNest part = nest;
      part.dropFront(dim, size - whole);
      runNarrow(part);
    }
    nest.dropFront(dim, size - whole - 1);
    count %= inner;
  }
}

//===----------------------------------------------------------------------===//
// Wide steps within rows
//===----------------------------------------------------------------------===//

/// Whether each thread can take `lanes` elements with aligned, wide accesses.
static bool canGoWide(const KernelLayout &layout, const LoopNest &nest) {
  if (nest.sizes[0] < layout.lanes ||
      (nest.rank > 1 && nest.sizes[0] % layout.lanes != 0))
    return false;
  return !markArrays(layout, layout.numOperands, [&](unsigned i) {
    const LoopNest::Operand &operand = nest.operands[i];
    if (layout.kinds[i] >= OperandKind::Broadcast && operand.strides[0] == 0)
      return false;
    auto addressBits = reinterpret_cast<uintptr_t>(operand.data);
    for (unsigned dim = 1; dim < nest.rank; ++dim)
      addressBits |= operand.strides[dim];
    return operand.strides[0] != layout.elementBytes[i] ||
           addressBits % kWideAlignment != 0;
  });
}

void Launch::runWide(LoopNest &nest) {
  runLast(nest, nest.sizes[0] % layout.lanes);
  nest.sizes[0] /= layout.lanes;
  for (unsigned i = 0; i < layout.numOperands; ++i)
    nest.operands[i].strides[0] *= layout.lanes;
  uint32_t repeated = markArrays(layout, layout.numInputs, [&](unsigned i) {
    return nest.operands[i].strides[0] == 0;
  });
  uint32_t divisors = markArrays(layout, layout.numInputs, [&](unsigned i) {
    return layout.kinds[i] == OperandKind::Divisor;
  });
  bool isUniform = kernel.uniform && (divisors & ~repeated) == 0;
  enqueue({isUniform ? kernel.uniform : kernel.general, kWideSteps}, nest,
          nest.getNumElements(), repeated);
}

//===----------------------------------------------------------------------===//
// Wide steps across the ends of rows
//===----------------------------------------------------------------------===//

/// Whether an operand is aligned, and contiguous as a whole.
static bool isFlat(const LoopNest &nest, unsigned operand,
                   int64_t elementBytes) {
  int64_t stride = elementBytes;
  for (unsigned dim = 0; dim < nest.rank; stride *= nest.sizes[dim++])
    if (nest.operands[operand].strides[dim] != stride)
      return false;
  return reinterpret_cast<uintptr_t>(nest.operands[operand].data) %
             kWideAlignment ==
         0;
}

/// The arrays that are not flat, if they are all broadcast inputs, else none.
/// Gathering pays only for elements that are read many times, from the cache,
/// and the kernel finds them by offsets of 32 bits.
static uint32_t findGathered(const KernelLayout &layout, const LoopNest &nest) {
  uint32_t gathered = markArrays(layout, layout.numOperands, [&](unsigned i) {
    return !isFlat(nest, i, layout.elementBytes[i]);
  });
  uint32_t broadcast = markArrays(layout, layout.numInputs, [&](unsigned i) {
    const int64_t *strides = nest.operands[i].strides;
    return std::count(strides, strides + nest.rank, 0) > 0 &&
           nest.getSpan(i, layout.elementBytes[i]).bytes <= INT32_MAX;
  });
  return nest.getNumElements() < layout.lanes || (gathered & ~broadcast)
             ? 0
             : gathered;
}

void Launch::runGathering(LoopNest &nest, uint32_t gathered) {
  int64_t count = nest.getNumElements();
  runLast(nest, count % layout.lanes);
  enqueue({kernel.gathering, kWideSteps}, nest, count / layout.lanes, gathered);
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

/// The inputs that lie closer together along loop `across` than along the
/// innermost.
static uint32_t findTransposed(const KernelLayout &layout, const LoopNest &nest,
                               unsigned across) {
  return markArrays(layout, layout.numInputs, [&](unsigned i) {
    const int64_t *strides = nest.operands[i].strides;
    return strides[across] != 0 &&
           std::abs(strides[across]) < std::abs(strides[0]);
  });
}

/// The loop that best makes tiles with the innermost, or 0 if none would help.
static unsigned findLoopAcross(const KernelLayout &layout,
                               const LoopNest &nest) {
  unsigned best = 0;
  int64_t shortest = INT64_MAX;
  for (unsigned dim = 1; dim < nest.rank; ++dim) {
    if (std::min(nest.sizes[0], nest.sizes[dim]) < kTileSide)
      continue;
    uint32_t transposed = findTransposed(layout, nest, dim);
    for (unsigned i = 0; i < layout.numInputs; ++i) {
      int64_t stride = std::abs(nest.operands[i].strides[dim]);
      if ((transposed >> i & 1) && stride < shortest) {
        best = dim;
        shortest = stride;
      }
    }
  }
  return best;
}

void Launch::runEdge(LoopNest &nest, unsigned dim) {
  int64_t rest = nest.sizes[dim] % kTileSide;
  if (rest == 0)
    return;
  LoopNest edge = nest;
  nest.sizes[dim] -= rest;
  edge.dropFront(dim, nest.sizes[dim]);
  runNarrow(edge);
}

void Launch::runTransposing(LoopNest &nest, unsigned across) {
  runEdge(nest, 0);
  runEdge(nest, across);

  // Two new loops go within a tile, and the old ones from tile to tile.
  uint32_t transposed = findTransposed(layout, nest, across);
  auto prepend = [&](int64_t *array, int64_t first, int64_t second) {
    std::copy_backward(array, array + nest.rank, array + nest.rank + 2);
    array[0] = first;
    array[1] = second;
  };
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    int64_t *strides = nest.operands[i].strides;
    int64_t x = strides[0], y = strides[across];
    if (transposed >> i & 1)
      std::swap(x, y);
    strides[0] *= kTileSide;
    strides[across] *= kTileSide;
    prepend(strides, x, y);
  }
  nest.sizes[0] /= kTileSide;
  nest.sizes[across] /= kTileSide;
  prepend(nest.sizes, kTileSide, kTileSide);
  nest.rank += 2;
  enqueue({kernel.transposing, kNarrowSteps}, nest, nest.getNumElements(),
          transposed);
}

//===----------------------------------------------------------------------===//
// The launch as a whole
//===----------------------------------------------------------------------===//

void Launch::runInHalves(LoopNest &nest) {
  // A round half keeps the alignment, and leaves whole tiles.
  unsigned dim = nest.rank - 1;
  int64_t half = nest.sizes[dim] / 2;
  if (half > kTileSide)
    half -= half % kTileSide;
  LoopNest second = nest;
  nest.sizes[dim] = half;
  second.dropFront(dim, half);
  for (LoopNest *part : {&nest, &second}) {
    part->simplify();
    run(*part);
  }
}

void Launch::run(LoopNest &nest) {
  if (nest.getNumElements() > kMaxSteps)
    return runInHalves(nest);
  if (canGoWide(layout, nest))
    return runWide(nest);
  if (unsigned across = findLoopAcross(layout, nest);
      across && kernel.transposing)
    return runTransposing(nest, across);
  if (uint32_t gathered = findGathered(layout, nest);
      gathered && kernel.gathering)
    return runGathering(nest, gathered);
  runNarrow(nest);
}

/// Every operand must be on the device, or among the `values`. Uses up `nest`.
static int32_t launchAndCheck(const SubfloorContext &context,
                              const Kernel &kernel, LoopNest &nest,
                              const Element *values) {
  const KernelLayout &layout = *kernel.layout;
  Cuda cuda(context);
  std::optional<Flags> flags;
  if (kernel.numChecks) {
    cuda.refuseCapture("can fail on the GPU, as no replay could report that; "
                       "a division cannot fail if a zero divisor gives zero");
    flags.emplace(cuda, kernel.numChecks);
  }
  char *failures = flags ? flags->getData() : nullptr;
  Launch{cuda, layout, kernel, failures, values}.run(nest);
  if (!failures)
    return 0;
  cuda.synchronize();
  auto *first = static_cast<char *>(std::memchr(failures, 1, kernel.numChecks));
  return first ? static_cast<int32_t>(first - failures) + 1 : 0;
}

/// Whether an input on the host goes over within commands, so that a graph
/// which records them keeps its value. Otherwise it is copied, which a graph
/// refuses.
static bool goesByValue(const SubfloorContext &context, Origin origin,
                        int64_t bytes, int64_t elementBytes) {
  // Each word of an array takes a command of its own.
  constexpr int64_t kMostRecordedBytes = 1024;
  // The stream may still be writing pinned memory, so it is read in order.
  if (origin.place == SUBFLOOR_PINNED)
    return false;
  return bytes <= elementBytes ||
         (!origin.isHostArgument && bytes <= kMostRecordedBytes &&
          Cuda(context).isCapturing());
}

int32_t subfloor::runtime::launchOnDevice(const SubfloorContext &context,
                                          const Kernel &kernel, LoopNest nest,
                                          const Origin *origins) {
  const KernelLayout &layout = *kernel.layout;
  Element values[kMaxOperands] = {};
  Allocation stored[kMaxOperands];
  Mirror mirrors[kMaxOperands];
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    if (origins[i].place == SUBFLOOR_GPU)
      continue;
    char *&data = nest.operands[i].data;
    Span span = nest.getSpan(i, layout.elementBytes[i]);
    if (i >= layout.numInputs ||
        !goesByValue(context, origins[i], span.bytes, layout.elementBytes[i])) {
      mirrors[i] = Mirror(context, span, SUBFLOOR_GPU);
      data = mirrors[i].translate(data);
    } else if (layout.isSingleElement(i)) {
      std::memcpy(&values[i], std::exchange(data, nullptr), span.bytes);
    } else {
      stored[i] = Allocation(context, (span.bytes + 3) / 4 * 4, SUBFLOOR_GPU);
      Cuda(context).store(stored[i].getData(), span.begin, span.bytes);
      data = stored[i].getData() + (data - span.begin);
    }
  }
  int32_t failure = launchAndCheck(context, kernel, nest, values);
  for (unsigned i = layout.numInputs; i < layout.numOperands; ++i)
    mirrors[i].writeBack(context);
  return failure;
}
