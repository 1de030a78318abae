//===- RuntimeTest.cpp - Memory and threads, under a compiled program -----===//

#include "subfloor-c/Runtime.h"

#include "gtest/gtest.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <pthread.h>
#include <thread>
#include <ucontext.h>
#include <vector>

/// Compiled from Inputs/program.mlir.
extern "C" SubfloorStatus
subfloor_main(SubfloorContext *, const SubfloorTensor *, SubfloorTensor *);
extern "C" SubfloorStatus
subfloor_recurse(SubfloorContext *, const SubfloorTensor *, SubfloorTensor *);

using Vector = std::vector<int32_t>;

/// Enough elements for several threads to share.
constexpr int64_t kLarge = 1 << 20;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
/// A sanitizer sees the first leak, and makes each failing call very slow.
constexpr int kRounds = 1000;
#else
constexpr int kRounds = 200'000;
#endif

static SubfloorTensor describe(const Vector &vector) {
  int64_t length = vector.size();
  return subfloorTensor(vector.data(), SUBFLOOR_INT32, 1, &length);
}

/// Divides -99s by `b`, which holds 7s, twice; checks and frees the results.
static SubfloorStatus call(SubfloorContext &context, int64_t length,
                           const Vector &b, int64_t numZeros = 4) {
  Vector a(length, -99);
  SubfloorTensor arguments[] = {
      describe(a), describe(b),
      subfloorTensor(&numZeros, SUBFLOOR_INT64, 0, nullptr)};
  SubfloorTensor results[2] = {};
  SubfloorStatus status = subfloor_main(&context, arguments, results);
  if (status != SUBFLOOR_OK) {
    EXPECT_FALSE(results[0].data || results[1].data);
    return status;
  }
  const auto *quotients = static_cast<const int32_t *>(results[0].data);
  EXPECT_EQ(std::count(quotients, quotients + length, -3), length);
  const auto *zeros = static_cast<const int32_t *>(results[1].data);
  EXPECT_EQ(std::count(zeros, zeros + numZeros, 0), numZeros);
  for (SubfloorTensor &result : results)
    subfloorRelease(&context, &result);
  return status;
}

namespace {

/// Hands out dirty memory, and no more than `budget` blocks.
struct CountingAllocator : SubfloorAllocator {
  explicit CountingAllocator(int budget) : budget(budget) {
    state = this;
    allocate = [](void *state, size_t bytes, SubfloorPlace) -> void * {
      auto &self = *static_cast<CountingAllocator *>(state);
      if (self.budget-- <= 0)
        return nullptr;
      ++self.live;
      return std::memset(std::malloc(bytes), 0xA5, bytes);
    };
    release = [](void *state, void *data, SubfloorPlace) {
      --static_cast<CountingAllocator *>(state)->live;
      std::free(data);
    };
  }

  int budget, live = 0;
};

} // namespace

TEST(Runtime, AMillionCallsLeakNothing) {
  SubfloorContext context = {};
  auto callEachWay = [&] {
    ASSERT_EQ(call(context, 3, {7, 7, 7}), SUBFLOOR_OK);
    ASSERT_EQ(call(context, 3, {7}), SUBFLOOR_OK);
    ASSERT_EQ(call(context, 3, {7, 0, 7}), SUBFLOOR_DIVISION_BY_ZERO);
    ASSERT_EQ(call(context, 3, {7, 7}), SUBFLOOR_SHAPE_MISMATCH);
    ASSERT_EQ(call(context, 3, {7}, -1), SUBFLOOR_BAD_EXTENT);
  };
  size_t before = mallinfo2().uordblks;
  for (int i = 0; i < kRounds && !HasFailure(); ++i)
    callEachWay();
  // The smallest leak would come to megabytes; malloc's own caches do not.
  EXPECT_LT(mallinfo2().uordblks, before + (64 << 10));
}

TEST(Runtime, AnyAllocationMayFail) {
  SubfloorStatus status = SUBFLOOR_OUT_OF_MEMORY;
  int budget = 0;
  for (; status == SUBFLOOR_OUT_OF_MEMORY && budget < 100; ++budget) {
    CountingAllocator allocator(budget);
    SubfloorContext context = {};
    context.allocator = &allocator;
    status = call(context, 100, {7});
    EXPECT_EQ(allocator.live, 0);
  }
  EXPECT_EQ(status, SUBFLOOR_OK);
  EXPECT_GT(budget, 2);
}

TEST(Runtime, AnAllocationPastTheCapIsAnError) {
  SubfloorContext context = {};
  context.memoryLimit = 1 << 20;
  EXPECT_EQ(call(context, 3, {7}, 1 << 17), SUBFLOOR_OK);
  EXPECT_EQ(call(context, 3, {7}, 1 << 18), SUBFLOOR_OUT_OF_MEMORY);
  EXPECT_NE(std::strstr(context.error, "program.mlir:15:12: out of memory"),
            nullptr)
      << context.error;
  context.memoryLimit = 0;
  EXPECT_EQ(call(context, 3, {7}, int64_t{1} << 45), SUBFLOOR_OUT_OF_MEMORY);
}

TEST(Runtime, AnInterruptLeaksNothing) {
  static int pollsLeft;
  subfloorSetInterruptCheck(
      [](const SubfloorContext *) -> int { return pollsLeft-- == 0; });
  SubfloorStatus status = SUBFLOOR_INTERRUPTED;
  int polls = 0;
  for (; status == SUBFLOOR_INTERRUPTED && polls < 100; ++polls) {
    CountingAllocator allocator(100);
    SubfloorContext context = {};
    context.allocator = &allocator;
    pollsLeft = polls;
    status = call(context, 100, {7});
    EXPECT_EQ(allocator.live, 0);
  }
  subfloorSetInterruptCheck(nullptr);
  EXPECT_EQ(status, SUBFLOOR_OK);
  EXPECT_GT(polls, 1);
}

static void *recurseWithoutEnd(void *) {
  CountingAllocator allocator(INT32_MAX);
  SubfloorContext context = {};
  context.allocator = &allocator;
  Vector ones(100, 1);
  int64_t depth = INT64_MAX;
  SubfloorTensor arguments[] = {
      describe(ones), describe(ones),
      subfloorTensor(&depth, SUBFLOOR_INT64, 0, nullptr)};
  SubfloorTensor result = {};
  EXPECT_EQ(subfloor_recurse(&context, arguments, &result),
            SUBFLOOR_RECURSION_TOO_DEEP);
  EXPECT_EQ(allocator.live, 0);
  return nullptr;
}

TEST(Runtime, DeepRecursionIsAnErrorOnAnyStack) {
  recurseWithoutEnd(nullptr);
  for (size_t kibibytes : {128, 160, 1024}) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    ASSERT_EQ(pthread_attr_setstacksize(&attributes, kibibytes << 10), 0);
    pthread_t thread;
    ASSERT_EQ(pthread_create(&thread, &attributes, recurseWithoutEnd, nullptr),
              0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
  }
}

// A sanitizer must be told of each switch of stacks.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST(Runtime, DeepRecursionIsAnErrorOnAFiber) {
  std::vector<char> stack(128 << 10);
  ucontext_t caller, fiber;
  ASSERT_EQ(getcontext(&fiber), 0);
  fiber.uc_stack = {stack.data(), 0, stack.size()};
  fiber.uc_link = &caller;
  makecontext(&fiber, [] { recurseWithoutEnd(nullptr); }, 0);
  ASSERT_EQ(swapcontext(&caller, &fiber), 0);
}
#endif

static void callOnAllThreads() {
  SubfloorContext context = {};
  Vector b(kLarge, 7);
  EXPECT_EQ(call(context, kLarge, b), SUBFLOOR_OK);
  b.back() = 0;
  EXPECT_EQ(call(context, kLarge, b), SUBFLOOR_DIVISION_BY_ZERO);
}

TEST(Runtime, CallsMayOverlap) {
  std::vector<std::thread> callers(4);
  for (std::thread &caller : callers)
    caller = std::thread(callOnAllThreads);
  for (std::thread &caller : callers)
    caller.join();
}

TEST(Runtime, ThreadsSurviveFork) {
  callOnAllThreads();
  EXPECT_EXIT(
      {
        callOnAllThreads();
        std::_Exit(HasFailure());
      },
      testing::ExitedWithCode(0), "");
  callOnAllThreads();
}
