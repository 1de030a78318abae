//===- RuntimeLaunchTest.cpp - Tiling and overlap, under a plain kernel ---===//
//
// A kernel that is written here holds the runtime to its side of the contract
// in ABI.h. Random views of one block of memory are then its operands, and the
// outcome is compared with that of a simple loop.
//
//===----------------------------------------------------------------------===//

#include "GuardedMemory.h"
#include "subfloor/Runtime/ABI.h"

#include "gtest/gtest.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

using namespace subfloor;
using namespace subfloor::runtime;
using Shape = std::vector<int64_t>;

constexpr int64_t kLanes = 16;
enum Variant { General, Uniform, Columnwise };
static std::atomic<bool> sawBadCall, sawVariant[3];
static std::atomic<uint32_t> sawBypassMask;
static std::atomic<int64_t> numCalls;

/// Neither result gives the operands back, so a step that runs twice in place
/// is noticed.
template <typename T>
static std::array<T, 2> compute(T a, T b) {
  return {static_cast<T>(3 * a + b), static_cast<T>(a - 5 * b)};
}

/// An element of a matrix, as generated code finds it.
template <typename T>
static T &at(const HostOperand &matrix, int64_t row, int64_t column) {
  int64_t lane = column % kLanes;
  return reinterpret_cast<T *>(matrix.data + row * matrix.rowStride +
                               (column - lane) * matrix.columnStride)[lane];
}

template <typename T, int NumOutputs, Variant V>
static int32_t runKernel(const HostOperand *operands, int64_t columns,
                         int64_t rows, uint32_t bypassMask) {
  ++numCalls;
  sawVariant[V] = true;
  sawBypassMask |= bypassMask;
  if (rows <= 0 || columns <= 0 || columns % kLanes != 0)
    sawBadCall = true;
  bool fails = false;
  for (int64_t row = 0; row < rows; ++row) {
    for (int k = 2; k < 2 + NumOutputs; ++k) {
      auto start = reinterpret_cast<uintptr_t>(&at<T>(operands[k], row, 0));
      if ((bypassMask >> k & 1) &&
          start % getBypassAlignment(kLanes * sizeof(T)) != 0)
        sawBadCall = true;
    }
    for (int64_t column = 0; column < columns; ++column) {
      T b = at<T>(operands[1], V == Columnwise ? 0 : row,
                  V == Uniform ? 0 : column);
      std::array results = compute(at<T>(operands[0], row, column), b);
      fails |= b == 0;
      for (int k = 0; k < NumOutputs; ++k)
        at<T>(operands[2 + k], row, column) = results[k];
    }
  }
  return fails;
}

template <typename T>
static int32_t runChecker(const HostOperand *operands, int64_t columns,
                          int64_t rows, uint32_t) {
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t column = 0; column < columns; ++column)
      if (at<T>(operands[0], row, column) == 0)
        return 1;
  return 0;
}

template <typename T>
constexpr SubfloorDType kDType = sizeof(T) == 1   ? SUBFLOOR_UINT8
                                 : sizeof(T) == 4 ? SUBFLOOR_UINT32
                                                  : SUBFLOOR_UINT64;

/// Applies the kernel, which fails if its second operand has a zero.
template <typename T, int NumOutputs>
static SubfloorStatus apply(SubfloorContext &context,
                            const SubfloorTensor *arguments,
                            SubfloorTensor *results) {
  auto getLayout = [](uint8_t numInputs, uint8_t numOperands) {
    KernelLayout layout{};
    layout.numInputs = numInputs;
    layout.numOperands = numOperands;
    layout.lanes = kLanes;
    std::fill_n(layout.elementBytes, numOperands, sizeof(T));
    std::fill_n(layout.kinds, numOperands, OperandKind::Array);
    std::fill_n(layout.kinds, numInputs, OperandKind::Broadcast);
    return layout;
  };
  KernelLayout layout = getLayout(2, 2 + NumOutputs);
  layout.kinds[1] = OperandKind::Divisor;
  KernelLayout checkerLayout = getLayout(1, 1);

  static constexpr char kChecks[] = {SUBFLOOR_DIVISION_BY_ZERO, '\0'};
  static constexpr int32_t kCheckedInput = 1;
  Kernel kernel{};
  kernel.checks = kChecks;
  kernel.numChecks = 1;
  Kernel checker = kernel;
  checker.layout = &checkerLayout;
  checker.general = reinterpret_cast<void *>(runChecker<T>);
  kernel.layout = &layout;
  kernel.general = reinterpret_cast<void *>(runKernel<T, NumOutputs, General>);
  kernel.uniform = reinterpret_cast<void *>(runKernel<T, NumOutputs, Uniform>);
  kernel.columnwise =
      reinterpret_cast<void *>(runKernel<T, NumOutputs, Columnwise>);
  kernel.checker = &checker;
  kernel.checkedInputs = &kCheckedInput;

  TensorSignature tensor{kDType<T>, /*isSignless=*/false, SUBFLOOR_CPU, {}};
  FunctionSignature function;
  function.arguments.assign(2, tensor);
  function.results.assign(NumOutputs, tensor);
  std::vector<int64_t> signature =
      encodeSignature(function, /*usesDevice=*/false, /*takesAnyShape=*/true);
  return subfloorRtApply(&context, arguments, results,
                         reinterpret_cast<EncodedSignature *>(signature.data()),
                         "", &kernel);
}

static int64_t countElements(const Shape &shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies<>());
}

/// Element `index` of `view`, in row-major order.
template <typename T>
static T *locate(const SubfloorTensor &view, int64_t index) {
  T *element = static_cast<T *>(view.data);
  for (int dim = view.rank - 1; dim >= 0; index /= view.shape[dim--])
    element += index % view.shape[dim] * view.strides[dim];
  return element;
}

namespace {

/// Where an output lies: alone, on an input's very elements, or across them.
enum class Overlap { None, Same, Partial };

template <typename T, int NumOutputs>
class Trial {
public:
  Trial(std::mt19937_64 &random, const Shape &shape)
      : random(random), shape(shape), count(countElements(shape)),
        regionSize(3 * count + 64), memory(4 * regionSize) {
    uint64_t value = random();
    for (T &element : memory)
      element =
          static_cast<T>((value = value * 6364136223846793005 + 1) >> 32) | 1;
  }

  void run(Overlap overlap, bool shouldFail) {
    std::array arguments = {makeView(0), makeView(1)};
    // An input may repeat its elements, unless it is an output too.
    for (int i = overlap == Overlap::Same ? NumOutputs : 0; i < 2; ++i)
      for (int dim = 0; dim < arguments[i].rank; ++dim)
        if (random() % (i == 0 ? 8 : 2) == 0)
          arguments[i].strides[dim] = 0;
    std::array<SubfloorTensor, NumOutputs> results;
    for (int k = 0; k < NumOutputs; ++k)
      results[k] = overlap == Overlap::Same
                       ? arguments[k]
                       : makeView(overlap == Overlap::None ? 2 + k : k);
    std::shuffle(results.begin(), results.end(), random);
    if (shouldFail)
      *locate<T>(arguments[1], random() % 2 ? count - 1 : random() % count) = 0;

    std::vector<T> expected = memory;
    for (int64_t i = 0; i < count && !shouldFail; ++i) {
      std::array values =
          compute(*locate<T>(arguments[0], i), *locate<T>(arguments[1], i));
      for (int k = 0; k < NumOutputs; ++k)
        expected[locate<T>(results[k], i) - memory.data()] = values[k];
    }

    SubfloorContext context = {};
    context.numThreads = static_cast<int32_t>(1 + random() % 3);
    // Without a partial overlap there is no need for a second array.
    if (overlap != Overlap::Partial)
      context.memoryLimit = 1;
    ASSERT_EQ((apply<T, NumOutputs>(context, arguments.data(), results.data())),
              shouldFail ? SUBFLOOR_DIVISION_BY_ZERO : SUBFLOOR_OK)
        << context.error;
    ASSERT_FALSE(sawBadCall);
    // R4: after a failure, the buffers that overlap no argument hold anything.
    for (int64_t i = 0; i < count && shouldFail; ++i)
      for (const SubfloorTensor &result : results)
        if (!overlapsAny(result, arguments))
          *locate<T>(result, i) =
              expected[locate<T>(result, i) - memory.data()];
    ASSERT_TRUE(memory == expected);
  }

private:
  /// A view within a region of the memory: transposed, reversed or with gaps.
  SubfloorTensor makeView(int region) {
    T *data = &memory[region * regionSize + random() % 64];
    SubfloorTensor view = subfloorTensor(
        data, kDType<T>, static_cast<int32_t>(shape.size()), shape.data());
    if (shape.empty() || random() % 3 == 0)
      return view;
    std::vector<int> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (random() % 2)
      std::shuffle(order.begin(), order.end(), random);
    int64_t stride = 1;
    size_t gapped = random() % (2 * shape.size());
    for (int dim : order) {
      stride *= static_cast<size_t>(dim) == gapped ? 2 + random() % 2 : 1;
      bool isReversed = random() % 6 == 0;
      view.strides[dim] = isReversed ? -stride : stride;
      data += isReversed ? stride * (shape[dim] - 1) : 0;
      stride *= shape[dim];
    }
    view.data = data;
    return view;
  }

  /// Whether the ranges of addresses meet.
  static bool overlapsAny(const SubfloorTensor &view,
                          const std::array<SubfloorTensor, 2> &others) {
    auto getEnd = [](const SubfloorTensor &tensor, int64_t sign) {
      T *end = static_cast<T *>(tensor.data);
      for (int dim = 0; dim < tensor.rank; ++dim)
        if (sign * tensor.strides[dim] > 0)
          end += tensor.strides[dim] * (tensor.shape[dim] - 1);
      return end;
    };
    return std::any_of(others.begin(), others.end(), [&](const auto &other) {
      return getEnd(view, -1) <= getEnd(other, 1) &&
             getEnd(other, -1) <= getEnd(view, 1);
    });
  }

  std::mt19937_64 &random;
  Shape shape;
  int64_t count, regionSize;
  std::vector<T> memory;
};

} // namespace

/// Extents lie around the lanes, and the sizes of rows, tiles and buffers.
static Shape drawShape(std::mt19937_64 &random) {
  constexpr std::array kExtents = {1,  1,  2,  3,  5,  15,  16,  17,
                                   31, 33, 47, 48, 64, 100, 513, 1030};
  while (true) {
    Shape shape(random() % 5);
    for (int64_t &extent : shape)
      extent = kExtents[random() % kExtents.size()];
    if (countElements(shape) < 20'000)
      return shape;
  }
}

static void runTrials(Overlap overlap, bool shouldFail) {
  std::mt19937_64 random(0);
  for (int round = 0; round < 100; ++round) {
    Shape shape = drawShape(random);
    SCOPED_TRACE(testing::Message() << "round " << round << ", shape "
                                    << testing::PrintToString(shape));
    Trial<uint8_t, 2>(random, shape).run(overlap, shouldFail);
    Trial<uint32_t, 1>(random, shape).run(overlap, shouldFail);
    Trial<uint64_t, 2>(random, shape).run(overlap, shouldFail);
    if (testing::Test::HasFailure())
      return;
  }
}

TEST(Launch, WritesEachElementAndNoOther) {
  runTrials(Overlap::None, /*shouldFail=*/false);
  EXPECT_TRUE(sawVariant[Uniform] && sawVariant[Columnwise]);
}

TEST(Launch, WritesInPlaceWithoutAllocating) {
  runTrials(Overlap::Same, /*shouldFail=*/false);
}

TEST(Launch, ReadsAllBeforeItOverwrites) {
  runTrials(Overlap::Partial, /*shouldFail=*/false);
}

TEST(Launch, FailureLeavesTheArguments) {
  for (Overlap overlap : {Overlap::None, Overlap::Same, Overlap::Partial})
    runTrials(overlap, /*shouldFail=*/true);
}

TEST(Launch, ThreadsShareTheWork) {
  std::mt19937_64 random(0);
  for (const Shape &shape : {Shape{100'003}, {317, 331}, {11'001, 3, 3}})
    for (Overlap overlap : {Overlap::None, Overlap::Same, Overlap::Partial})
      for (bool shouldFail : {false, true})
        Trial<uint64_t, 2>(random, shape).run(overlap, shouldFail);
}

namespace {

/// A dense matrix that has an unmapped page at one end.
template <typename T>
struct Matrix {
  Matrix(int64_t rows, int64_t columns, bool endsAtGuard,
         std::mt19937_64 &random)
      : memory(rows * columns * sizeof(T), endsAtGuard, random),
        view(subfloorTensor(memory.getData(), kDType<T>, 2,
                            Shape{rows, columns}.data())) {}

  /// The element for a point of a matrix that this one is broadcast to.
  T operator()(int64_t row, int64_t column) const {
    return static_cast<T *>(
        view.data)[(view.shape[0] > 1) * row * view.shape[1] +
                   (view.shape[1] > 1) * column];
  }

  GuardedMemory memory;
  SubfloorTensor view;
};

} // namespace

/// Applies the kernel to matrices of the shapes `a` and `b`, into two results.
template <typename T>
static void broadcast(const Shape &a, const Shape &b, bool endsAtGuard) {
  SCOPED_TRACE(testing::PrintToString(a) + " by " + testing::PrintToString(b));
  std::mt19937_64 random(0);
  int64_t rows = std::max(a[0], b[0]), columns = std::max(a[1], b[1]);
  Matrix<T> lhs(a[0], a[1], endsAtGuard, random),
      rhs(b[0], b[1], endsAtGuard, random),
      first(rows, columns, endsAtGuard, random),
      second(rows, columns, endsAtGuard, random);
  SubfloorTensor arguments[] = {lhs.view, rhs.view},
                 results[] = {first.view, second.view};
  SubfloorContext context = {};
  ASSERT_EQ((apply<T, 2>(context, arguments, results)), SUBFLOOR_OK);
  ASSERT_FALSE(sawBadCall);
  int64_t numWrong = 0;
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t column = 0; column < columns; ++column)
      numWrong += std::array{first(row, column), second(row, column)} !=
                  compute(lhs(row, column), rhs(row, column));
  ASSERT_EQ(numWrong, 0);
}

TEST(Launch, BroadcastsStayWithinTheirOperandsAndTakeFewCalls) {
  for (int64_t columns : {2, 3, 5, 16, 17, 33, 64, 100, 255, 257}) {
    int64_t rows = 30'000 / columns;
    std::vector<Shape> shapes = {
        {rows, columns}, {1, columns}, {rows, 1}, {1, 1}};
    for (const Shape &a : shapes) {
      for (const Shape &b : shapes) {
        numCalls = 0;
        broadcast<uint8_t>(a, b, /*endsAtGuard=*/true);
        EXPECT_LE(numCalls, 16) << columns << " columns";
        broadcast<uint32_t>(a, b, /*endsAtGuard=*/false);
      }
    }
  }
}

/// More than the cache holds, into pages that are in use and not aligned.
TEST(Launch, LargeResultsBypassTheCache) {
  for (int64_t columns : {5, 1001}) {
    int64_t rows = (1'500'000 / columns) | 1;
    for (const Shape &b : {Shape{rows, columns}, {1, columns}, {rows, 1}}) {
      sawBypassMask = 0;
      broadcast<uint64_t>({rows, columns}, b, /*endsAtGuard=*/true);
      EXPECT_EQ(sawBypassMask, 0b1100U);
    }
  }
}
