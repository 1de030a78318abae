//===- Run.cpp - Calls a compiled function on .npy files ------------------===//

#include "subfloor/Tools/Run.h"

#include "subfloor/Tools/Npy.h"
#include "subfloor/Tools/OutputFiles.h"
#include "subfloor/Tools/TensorText.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>

using namespace llvm;
using namespace subfloor;

/// Inputs up to this size may be shapes, which the host reads (P3).
static constexpr int64_t kMaxElementsKeptOnHost = 64;

static bool accepts(const TensorSignature &argument,
                    const SubfloorTensor &tensor) {
  bool dtypeMatches =
      argument.dtype == tensor.dtype ||
      (argument.isSignless &&
       getInfo(argument.dtype).matchesSignless(getInfo(tensor.dtype)));
  return dtypeMatches && llvm::equal(argument.shape, getShape(tensor),
                                     [](int64_t expected, int64_t actual) {
                                       return expected == kDynamicExtent ||
                                              expected == actual;
                                     });
}

static Expected<NpyArray> readArgument(const FunctionSignature &function,
                                       size_t index, StringRef path) {
  auto file = MemoryBuffer::getFileOrSTDIN(path, /*IsText=*/false,
                                           /*RequiresNullTerminator=*/false);
  if (!file)
    return errorCodeToError(file.getError());
  Expected<NpyArray> array = readNpy(std::move(*file));
  const TensorSignature &argument = function.arguments[index];
  if (array && !accepts(argument, array->tensor))
    return createStringError(
        formatv("holds {0}, but argument {1} of @{2} expects {3}",
                formatType(array->tensor.dtype, getShape(array->tensor)), index,
                function.name, formatType(argument.dtype, argument.shape)));
  return array;
}

static Error checkFileCounts(const FunctionSignature &function,
                             const RunOptions &options) {
  if (options.inputs.size() != function.arguments.size())
    return createStringError(formatv(
        "@{0} takes {1} argument(s), but got {2} --input file(s)",
        function.name, function.arguments.size(), options.inputs.size()));
  if (options.outputs.size() > function.results.size())
    return createStringError(formatv(
        "@{0} has {1} result(s), but got {2} --output file(s)", function.name,
        function.results.size(), options.outputs.size()));
  return Error::success();
}

namespace {
/// The arguments and results of a call, and the memory behind them.
class Call {
public:
  Call(const Executable::Function &function, const RunOptions &options)
      : function(function), options(options),
        results(function.signature.results.size()) {
    context.numThreads = options.numThreads;
  }
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;
  ~Call() {
    for (SubfloorTensor &tensor : concat<SubfloorTensor>(results, copies))
      if (tensor.data)
        subfloorRelease(&context, &tensor);
  }

  Error readArguments() {
    for (auto [index, path] : enumerate(options.inputs)) {
      Expected<NpyArray> array = readArgument(function.signature, index, path);
      if (!array)
        return createFileError(path, array.takeError());
      arguments.push_back(array->tensor);
      files.push_back(std::move(array->storage));
    }
    if (options.target == Target::CUDA)
      for (SubfloorTensor &argument : arguments)
        if (getNumElements(argument) > kMaxElementsKeptOnHost)
          if (Error error = replaceByCopy(argument, SUBFLOOR_GPU))
            return error;
    return Error::success();
  }

  /// The first call allocates the results, and later ones write into them.
  Error invoke() {
    if (Error error =
            check(function.entry(&context, arguments.data(), results.data())))
      return error;
    return synchronize();
  }

  Error reportMedianTime() {
    using Clock = std::chrono::steady_clock;
    std::vector<std::chrono::duration<double, std::milli>> times;
    for (unsigned i = 0; i < options.repeat; ++i) {
      Clock::time_point start = Clock::now();
      if (Error error = invoke())
        return error;
      times.emplace_back(Clock::now() - start);
    }
    llvm::sort(times);
    auto median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
    errs() << formatv("median of {0} runs: {1:f6} ms\n", times.size(),
                      median.count());
    return Error::success();
  }

  Error writeResults() {
    OutputFiles outputs;
    for (size_t index = 0; index < results.size(); ++index) {
      SubfloorTensor result = results[index];
      if (result.place == SUBFLOOR_GPU)
        if (Error error = replaceByCopy(result, SUBFLOOR_CPU))
          return error;
      if (index >= options.outputs.size())
        printTensor(result, outs());
      else if (Error error =
                   outputs.add(options.outputs[index],
                               [&](raw_ostream &os) { writeNpy(result, os); }))
        return error;
    }
    return outputs.commit();
  }

private:
  Error check(SubfloorStatus status) const {
    return status == SUBFLOOR_OK ? Error::success()
                                 : createStringError(Twine(context.error));
  }

  Error synchronize() {
    return options.target == Target::CUDA ? check(subfloorSynchronize(&context))
                                          : Error::success();
  }

  Error replaceByCopy(SubfloorTensor &tensor, SubfloorPlace place) {
    SubfloorTensor copy = tensor;
    copy.place = place;
    if (Error error = check(subfloorAllocate(&context, &copy)))
      return error;
    copies.push_back(copy);
    if (Error error = check(subfloorCopy(&context, &tensor, &copy)))
      return error;
    tensor = copy;
    return synchronize();
  }

  const Executable::Function &function;
  const RunOptions &options;
  SubfloorContext context = {};
  std::vector<std::unique_ptr<MemoryBuffer>> files;
  std::vector<SubfloorTensor> arguments, results, copies;
};
} // namespace

Error subfloor::runOnFiles(const Executable::Function &function,
                           const RunOptions &options) {
  if (Error error = checkFileCounts(function.signature, options))
    return error;
  Call call(function, options);
  if (Error error = call.readArguments())
    return error;
  if (Error error = call.invoke())
    return error;
  if (options.repeat != 0)
    if (Error error = call.reportMedianTime())
      return error;
  return call.writeResults();
}
