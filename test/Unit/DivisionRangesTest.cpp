//===- DivisionRangesTest.cpp - The bounds hold, and are tight ------------===//

#include "subfloor/Dialect/DivisionRanges.h"

#include "gtest/gtest.h"

#include <algorithm>
#include <array>
#include <random>
#include <vector>

using namespace subfloor;
using llvm::APInt;
using mlir::ConstantIntRanges;
using Wide = __int128;

constexpr Rounding kRoundings[] = {Rounding::Floor, Rounding::Trunc,
                                   Rounding::Ceil};

/// D7, before wrapping.
static std::array<Wide, 2> divide(Wide a, Wide b, Rounding rounding) {
  if (b == 0)
    return {0, 0};
  Wide quotient = a / b;
  bool isNegative = (a < 0) != (b < 0);
  if (a % b != 0 && rounding == (isNegative ? Rounding::Floor : Rounding::Ceil))
    quotient += isNegative ? -1 : 1;
  return {quotient, a - quotient * b};
}

namespace {

struct Interval {
  Wide min, max;
};

struct Integers {
  unsigned width;
  bool isSigned;

  Wide getMin() const { return isSigned ? -(Wide{1} << (width - 1)) : 0; }
  Wide getMax() const { return getMin() + (Wide{1} << width) - 1; }
  bool holds(Interval x) const {
    return getMin() <= x.min && x.max <= getMax();
  }

  APInt wrap(Wide x) const {
    return APInt(64, static_cast<uint64_t>(x)).trunc(width);
  }
  ConstantIntRanges toRanges(Interval x) const {
    return ConstantIntRanges::range(wrap(x.min), wrap(x.max), isSigned);
  }
  std::array<ConstantIntRanges, 2> infer(Interval a, Interval b,
                                         Rounding rounding) const {
    return inferDivisionRanges(toRanges(a), toRanges(b), isSigned, rounding);
  }
  bool contains(const ConstantIntRanges &range, Wide value) const {
    APInt x = wrap(value);
    return range.umin().ule(x) && x.ule(range.umax()) && range.smin().sle(x) &&
           x.sle(range.smax());
  }
};

} // namespace

/// Any quotient that does not wrap has exact bounds. So has a remainder, if the
/// divisor is known.
static void checkAllPairs(Integers type, Interval a, Interval b,
                          Rounding rounding) {
  std::array ranges = type.infer(a, b, rounding);
  for (unsigned result : {0, 1}) {
    Wide first = divide(a.min, b.min, rounding)[result];
    Interval seen{first, first};
    for (Wide x = a.min; x <= a.max; ++x) {
      for (Wide y = b.min; y <= b.max; ++y) {
        Wide value = divide(x, y, rounding)[result];
        ASSERT_TRUE(type.contains(ranges[result], value));
        seen = {std::min(seen.min, value), std::max(seen.max, value)};
      }
    }
    Integers fitting{type.width, seen.min < 0};
    if ((result == 0 || b.min == b.max) && fitting.holds(seen)) {
      ASSERT_TRUE(ranges[result] == fitting.toRanges(seen));
    }
  }
}

TEST(DivisionRanges, AllIntervalsOfFourBits) {
  for (Integers type : {Integers{4, true}, Integers{4, false}}) {
    std::vector<Interval> intervals;
    for (Wide min = type.getMin(); min <= type.getMax(); ++min)
      for (Wide max = min; max <= type.getMax(); ++max)
        intervals.push_back({min, max});
    for (Rounding rounding : kRoundings)
      for (Interval a : intervals)
        for (Interval b : intervals)
          ASSERT_NO_FATAL_FAILURE(checkAllPairs(type, a, b, rounding))
              << testing::PrintToString(std::array{a.min, a.max, b.min, b.max})
              << " " << stringifyEnum(rounding).str();
  }
}

TEST(DivisionRanges, RandomWideIntervals) {
  std::mt19937_64 random(0);
  for (int round = 0; round < 20'000; ++round) {
    Integers type{8U << random() % 4, random() % 2 == 0};
    // Three values in order, of any size or next to a limit.
    auto draw = [&] {
      std::array<Wide, 3> values;
      Wide anchors[] = {0, 0, type.getMin(), type.getMax()};
      Wide anchor = anchors[random() % 4];
      for (Wide &value : values) {
        Wide size = random() >> (63 - random() % type.width);
        value = std::clamp(anchor + (random() % 2 ? size : -size),
                           type.getMin(), type.getMax());
      }
      std::sort(values.begin(), values.end());
      return values;
    };
    std::array a = draw(), b = draw();
    Rounding rounding = kRoundings[random() % 3];
    std::array ranges = type.infer({a[0], a[2]}, {b[0], b[2]}, rounding);
    for (Wide x : a)
      for (Wide y : b)
        for (unsigned result : {0, 1})
          ASSERT_TRUE(
              type.contains(ranges[result], divide(x, y, rounding)[result]))
              << "round " << round;
  }
}
