//===- Frame.h - The state of one call --------------------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_FRAME_H
#define SUBFLOOR_LIB_RUNTIME_FRAME_H

#include "Buffers.h"
#include "Failure.h"
#include "StackGuard.h"

#include <csetjmp>
#include <forward_list>
#include <functional>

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

  /// `result` is the index of the result that the memory becomes, or negative.
  void *allocate(int64_t bytes, SubfloorPlace place, int64_t result = -1,
                 bool isZeroed = false);
  void release(void *data);

  /// Whether the caller has a buffer for the first result, and it is not
  /// `data`.
  bool hasOtherBuffer(const void *data) const {
    return results[0].data && results[0].data != data;
  }
  /// Makes that buffer the output of a final launch, if this gives the same
  /// outcome as a copy. A buffer that must stay untouched by a failure (R4) is
  /// taken only after `rehearse` has run the checks.
  void redirectToResult(const KernelLayout &layout, LoopNest &nest,
                        bool isOnDevice, const std::function<void()> &rehearse);

  /// A descriptor of result `index` with its dtype, place and rank.
  SubfloorTensor describeResult(int64_t index);
  /// Takes `value` over as a result, or a copy if others may refer to it (R1).
  void setResult(int64_t index, SubfloorTensor &value);

  SubfloorPlace getPlace(const void *data) const;
  bool overlapsArgument(Span span) const;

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
  bool overlapsArgument(const SubfloorTensor &tensor) const {
    return overlapsArgument(getSpan(tensor));
  }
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
  bool isRedirected = false;

  StackGuard stack;
  uint64_t numFunctionCalls = 0;
  bool hasRunKernel = false;

  SubfloorStatus status = SUBFLOOR_OK;
  std::jmp_buf landing;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_FRAME_H
