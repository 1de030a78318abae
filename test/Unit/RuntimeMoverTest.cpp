//===- RuntimeMoverTest.cpp - Gathering, scattering and transposing -------===//
//
// Each mover is held to a plain loop, on memory that ends at an unmapped page.
// A launch takes only the widest shuffle of the CPU, so all are tried here.
//
//===----------------------------------------------------------------------===//

#include "../../lib/Runtime/CPU/Shuffle.h"
#include "../../lib/Runtime/CPU/Transposition.h"
#include "GuardedMemory.h"

#include "gtest/gtest.h"

#include <algorithm>
#include <cstring>
#include <string>

using namespace subfloor::runtime;

namespace {

/// A random line, and a run of its cells that often touches an end.
struct Sample {
  explicit Sample(std::mt19937_64 &random) {
    auto draw = [&](std::initializer_list<int64_t> choices) {
      return choices.begin()[random() % choices.size()];
    };
    line = {draw({1, 2, 4, 8, 16}), static_cast<unsigned>(random() % 3), sizes,
            strides};
    int64_t span = line.elementBytes;
    for (unsigned dim = 0; dim <= line.cellRank; ++dim) {
      sizes[dim] = dim < line.cellRank ? draw({2, 3, 5, 16, 33})
                                       : draw({1, 7, 40, 129, 300});
      strides[dim] = span * draw({0, 0, 1, 1, -1, 2, -2, 3, 4});
      span += std::abs(strides[dim]) * (sizes[dim] - 1);
      origin -= std::min<int64_t>(strides[dim], 0) * (sizes[dim] - 1);
    }
    memory.emplace(span, /*endsAtGuard=*/random() % 2, random);
    int64_t cells = line.getNumCells();
    first = random() % 2 ? 0 : static_cast<int64_t>(random() % cells);
    count = random() % 2 ? cells - first
                         : 1 + static_cast<int64_t>(random() % (cells - first));
  }

  char *getData() const { return memory->getData() + origin; }
  char *getFirstCell() const {
    return getData() + first * line.getCellStride();
  }

  std::string gatherPlainly() const {
    std::string bytes;
    for (int64_t i = 0; i < count * line.getCellBytes() / line.elementBytes;
         ++i) {
      const char *element = getFirstCell();
      int64_t rest = i;
      for (unsigned dim = 0; dim <= line.cellRank; rest /= sizes[dim++])
        element += rest % sizes[dim] * strides[dim];
      bytes.append(element, line.elementBytes);
    }
    return bytes;
  }

  int64_t sizes[3], strides[3], origin = 0, first, count;
  Line line;
  std::optional<GuardedMemory> memory;
};

} // namespace

TEST(Mover, ShufflesOfEachWidthGather) {
  ASSERT_GE(Shuffle::getWidestVector(), 16);
  for (int64_t width = 16; width <= Shuffle::getWidestVector(); width *= 4) {
    std::mt19937_64 random(0);
    int numPlanned = 0;
    for (int round = 0; round < 4000; ++round) {
      Sample sample(random);
      std::optional<Shuffle> shuffle = Shuffle::plan(sample.line, width);
      if (!shuffle)
        continue;
      ++numPlanned;
      std::string expected = sample.gatherPlainly();
      auto bytes = static_cast<int64_t>(expected.size());
      GuardedMemory buffer((bytes + width - 1) / width * width,
                           /*endsAtGuard=*/true, random);
      shuffle->gather(buffer.getData(), sample.getData(), sample.first,
                      sample.count, /*prefetchesNext=*/round % 2);
      ASSERT_TRUE(std::string(buffer.getData(), bytes) == expected)
          << "width " << width << ", round " << round;
    }
    EXPECT_GT(numPlanned, 500);
  }
}

TEST(Mover, AnyLineGathersAndScatters) {
  std::mt19937_64 random(0);
  for (int round = 0; round < 500; ++round) {
    Sample sample(random);
    std::string expected = sample.gatherPlainly();
    auto bytes = static_cast<int64_t>(expected.size());
    GuardedMemory buffer(bytes, /*endsAtGuard=*/true, random);
    char *dense = buffer.getData();
    gatherCells(sample.line, dense, sample.getFirstCell(), sample.count);
    ASSERT_TRUE(std::string(dense, bytes) == expected) << "round " << round;

    // An element that repeats gets the same new value each time.
    std::transform(dense, dense + bytes, dense, [](char x) { return ~x; });
    scatterCells(sample.line, dense, sample.getFirstCell(), sample.count);
    ASSERT_TRUE(std::string(dense, bytes) == sample.gatherPlainly())
        << "round " << round;
  }
}

TEST(Mover, Transposes) {
  std::mt19937_64 random(0);
  for (int64_t size : {1, 2, 4, 8, 16}) {
    for (int64_t columns : {1, 3, 16, 17, 64, 70}) {
      for (int64_t rows : {1, 3, 16, 17, 64, 70}) {
        GuardedMemory from(columns * rows * size, /*endsAtGuard=*/true, random),
            to(columns * rows * size, /*endsAtGuard=*/true, random);
        transpose({to.getData(), columns * size}, {from.getData(), rows * size},
                  size, columns, rows, /*prefetches=*/true);
        for (int64_t i = 0; i < columns * rows; ++i)
          ASSERT_EQ(std::memcmp(to.getData() + i * size,
                                from.getData() +
                                    (i % columns * rows + i / columns) * size,
                                size),
                    0)
              << rows << "x" << columns << " of " << size << " bytes";
      }
    }
  }
}
