//===- Frame.h - The state of one call --------------------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_FRAME_H
#define SUBFLOOR_LIB_RUNTIME_FRAME_H

#include "Buffers.h"
#include "Failure.h"
#include "StackGuard.h"

#include <csetjmp>
#include <forward_list>
#include <functional>
#include <optional>

namespace subfloor::runtime {

/// Owns all that a call allocates, until `commit` hands the results over.
class Frame {
public:
  Frame(SubfloorContext &context, const EncodedSignature &signature,
        const SubfloorTensor *arguments, SubfloorTensor *results)
      : context(context), signature(signature), arguments(arguments),
        results(results) {}

  /// Runs `body`, or as much of it as comes before a failed `attempt`.
  SubfloorStatus run(const char *location, void (*body)(Frame *));

  /// Broadcasts the arguments, and applies `kernel` to them.
  SubfloorStatus apply(const char *location, const Kernel &kernel);

  /// Does `work` for generated code, and does not return to it on failure.
  template <typename Work>
  void attempt(const char *location, Work work) {
    status = capture(context, location, work);
    if (status != SUBFLOOR_OK)
      _longjmp(landing, 1);
  }

  /// Fails if the interrupt check says so.
  void poll() const;
  /// Polls, except before the first kernel, which is all that a short call has.
  void beginKernel() {
    if (std::exchange(hasRunKernel, true))
      poll();
  }
  /// Fails if the stack is nearly used up, and polls now and then.
  void beginFunction();

  const SubfloorContext &getContext() const { return context; }
  const SubfloorTensor &getArgument(int64_t index);
  /// As in "[2, 3], [4]".
  std::string describeArgumentShapes() const;

  void *allocate(int64_t bytes, SubfloorPlace place, bool isZeroed = false);
  /// Memory that will become result `index`. It may be the caller's buffer.
  void *allocateForResult(int64_t index, int64_t bytes, SubfloorPlace place,
                          bool isZeroed);
  void release(void *data);

  /// Runs `kernel` on the operands in `nest`, which it may reorder. A failed
  /// check is returned, since throwing takes as long as dividing 10,000 numbers
  /// and `patch_numpy` fails checks as a matter of course.
  [[nodiscard]] std::optional<Failure>
  launch(const Kernel &kernel, LoopNest &nest, const char *checkLocations);
  /// The same with only the inputs in `nest`. Output `i` becomes the result
  /// `indices[i]`, and nothing else may remain for the call to do.
  [[nodiscard]] std::optional<Failure>
  launchIntoResults(const Kernel &kernel, LoopNest &nest,
                    const char *checkLocations, const int32_t *indices);

  /// A descriptor of result `index` with its dtype, place and rank.
  SubfloorTensor describeResult(int64_t index);
  /// Takes `value` over as a result, or a copy if others may refer to it (R1).
  void setResult(int64_t index, SubfloorTensor &value);

  SubfloorPlace getPlace(const void *data) const;

  std::vector<Mirror> hostMappings;

private:
  struct Block {
    Allocation memory;
    bool isResult = false;
  };
  struct PendingResult {
    int64_t index;
    SubfloorTensor value;
  };

  void checkSignature();
  void checkTensor(const char *role, int64_t index,
                   const SubfloorTensor &actual,
                   const EncodedTensor &expected) const;
  bool overlapsArgument(Span span) const;
  bool overlapsArgument(const SubfloorTensor &tensor) const {
    return overlapsArgument(getSpan(tensor));
  }
  std::optional<Failure> runChecks(const Kernel &kernel, const LoopNest &nest,
                                   const char *checkLocations);
  Block *findBlock(const void *data);
  /// Points `tensor` at a row-major copy of itself in `place`.
  void replaceWithCopy(SubfloorTensor &tensor, SubfloorPlace place);
  void commit();

  SubfloorContext &context;
  const EncodedSignature &signature;
  const SubfloorTensor *arguments;
  SubfloorTensor *results;
  /// The signature of result `nextResult`. Results are set in order.
  const EncodedTensor *resultSignature = nullptr;
  int64_t nextResult = 0;

  std::vector<Block> blocks;
  int64_t hostBytes = 0;
  std::forward_list<SubfloorTensor> alignedArguments;
  std::vector<PendingResult> pendingResults;

  StackGuard stack;
  uint64_t numFunctionCalls = 0;
  bool hasRunKernel = false;

  SubfloorStatus status = SUBFLOOR_OK;
  std::jmp_buf landing;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_FRAME_H
