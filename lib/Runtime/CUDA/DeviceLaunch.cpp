//===- DeviceLaunch.cpp - Running a kernel on the GPU ---------------------===//
//
// A kernel's parameters are: a byte for each check to set if it fails; the
// operands; the number of steps; a bit for each operand that is constant along
// the innermost loop; the number of loops inside the outermost; and a table of
// those loops. So one kernel serves every rank.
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

struct Launch {
  /// Queues a kernel for each step of `nest`.
  void enqueue(Variant variant, LoopNest &nest);
  void enqueueInHalves(Variant variant, LoopNest &nest);

  Cuda &cuda;
  const KernelLayout &layout;
  const Kernel &kernel;
  char *failures;
  const Element *values;
};

} // namespace

void Launch::enqueueInHalves(Variant variant, LoopNest &nest) {
  int64_t *longest = std::max_element(nest.sizes, nest.sizes + nest.rank);
  auto dim = static_cast<unsigned>(longest - nest.sizes);
  LoopNest second = nest;
  *longest /= 2;
  second.dropFront(dim, *longest);
  enqueue(variant, nest);
  enqueue(variant, second);
}

void Launch::enqueue(Variant variant, LoopNest &nest) {
  if (nest.getNumElements() > kMaxSteps)
    return enqueueInHalves(variant, nest);
  auto numSteps = static_cast<uint32_t>(nest.getNumElements());

  // Halving may have left loops of one iteration, for which there is no room.
  unsigned dims[SUBFLOOR_MAX_RANK], numLoops = 0;
  for (unsigned dim = 0; dim < nest.rank; ++dim)
    if (dim == 0 || nest.sizes[dim] > 1)
      dims[numLoops++] = dim;
  uint32_t numInnerLoops = numLoops - 1, repeats = 0;

  struct {
    Divider dividers[kMaxInnerLoops];
    int64_t strides[kMaxInnerLoops * kMaxOperands];
  } table;
  int64_t *nextStride = table.strides;
  for (unsigned loop = 0; loop < numInnerLoops; ++loop) {
    table.dividers[loop] = Divider(nest.sizes[dims[loop]]);
    for (unsigned i = 0; i < layout.numOperands; ++i)
      if (!layout.isSingleElement(i))
        *nextStride++ = nest.operands[i].strides[dims[loop]];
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
      *next++ = &operand.strides[dims[numInnerLoops]];
    repeats |= (operand.strides[0] == 0) << i;
  }
  for (void *parameter :
       {static_cast<void *>(&numSteps), static_cast<void *>(&repeats),
        static_cast<void *>(&numInnerLoops), static_cast<void *>(&table)})
    *next++ = parameter;

  cuda.launch(kernel.image, kernel.imageHash,
              static_cast<const char *>(variant.name),
              (numSteps - 1) / (variant.stepsPerThread * kThreadsPerBlock) + 1,
              parameters);
}

/// Whether each thread can take `lanes` elements with aligned, wide accesses.
static bool canGoWide(const KernelLayout &layout, const LoopNest &nest) {
  if (nest.sizes[0] < layout.lanes ||
      (nest.rank > 1 && nest.sizes[0] % layout.lanes != 0))
    return false;
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    const LoopNest::Operand &operand = nest.operands[i];
    if (layout.isSingleElement(i) ||
        (layout.kinds[i] >= OperandKind::Broadcast && operand.strides[0] == 0))
      continue;
    auto addressBits = reinterpret_cast<uintptr_t>(operand.data);
    for (unsigned dim = 1; dim < nest.rank; ++dim)
      addressBits |= operand.strides[dim];
    if (operand.strides[0] != layout.elementBytes[i] ||
        addressBits % kWideAlignment != 0)
      return false;
  }
  return true;
}

static bool hasUniformDivisors(const KernelLayout &layout,
                               const LoopNest &nest) {
  for (unsigned i = 0; i < layout.numInputs; ++i)
    if (layout.kinds[i] == OperandKind::Divisor && nest.operands[i].strides[0])
      return false;
  return true;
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
  Launch launch{cuda, layout, kernel, failures, values};
  Variant narrow{kernel.narrow, kNarrowSteps};

  if (!canGoWide(layout, nest)) {
    launch.enqueue(narrow, nest);
  } else {
    if (int64_t rest = nest.sizes[0] % layout.lanes) {
      LoopNest tail = nest;
      tail.dropFront(0, nest.sizes[0] - rest);
      launch.enqueue(narrow, tail);
    }
    nest.sizes[0] /= layout.lanes;
    for (unsigned i = 0; i < layout.numOperands; ++i)
      nest.operands[i].strides[0] *= layout.lanes;
    bool isUniform = kernel.uniform && hasUniformDivisors(layout, nest);
    launch.enqueue({isUniform ? kernel.uniform : kernel.general, kWideSteps},
                   nest);
  }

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
