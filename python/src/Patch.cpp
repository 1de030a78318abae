//===- Patch.cpp - Our kernels inside NumPy's own ufuncs (Y4) -------------===//
//
// NumPy makes its warnings from the floating-point flags that a loop leaves.
// Our kernels raise none. They fail instead wherever NumPy might raise a flag
// that is not up yet, and NumPy's own loop then takes those elements.
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "InnerLoop.h"
#include "subfloor/Support/FloatEnvironment.h"

#include <cfenv>
#include <unistd.h>

using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;

/// The elements that a kernel tries at a time where some may fail.
static constexpr npy_intp kBlockSize = 1024;
/// Failed tries cost a short row a good part of NumPy's time. After one on
/// which they did not pay, the next few do not try.
static constexpr npy_intp kShortSize = 64 * kBlockSize;
static constexpr int kRowsSkippedAfterLoss = 16;
/// The elements that NumPy divides between looks for a kernel being compiled.
static constexpr npy_intp kWaitingSize = 1 << 18;
/// A loop earns a compilation once it has been given so many elements.
static constexpr int64_t kSizeWorthCompiling = 1 << 20;

/// For tests: every row goes to a kernel, and waits for its compilation.
static std::atomic<bool> isForced;
/// The elements that kernels have divided. Nothing else shows a test that any
/// did.
static std::atomic<int64_t> sizeInKernels;

namespace {
/// One loop of one of NumPy's ufuncs.
struct Patch {
  /// Returns null while the kernel is being compiled, or is not worth that.
  SubfloorEntry findEntry(const DivisionForm &form, npy_intp size);
  /// Returns how many elements failures have left to NumPy.
  npy_intp divideByKernels(Row &row, void *state);
  void divide(Row &row, void *state);
  void setInstalled(bool isWanted, PyUFuncGenericFunction ours);

  DivisionForm form;
  PyUFuncObject *ufunc = nullptr;
  int index = 0;
  PyUFuncGenericFunction original = nullptr;
  bool isInstalled = false;

  /// Shorter rows keep NumPy's loop. All do while the patch is undone.
  std::atomic<npy_intp> leastSize;
  std::atomic<int64_t> sizeSoFar;
  std::atomic<int> shortRowsToSkip;
  /// For each variant of `form`, the process that has begun to compile it. The
  /// thread that does so is missing in a forked child.
  std::atomic<pid_t> compilingIn[2][2][2];
};
} // namespace

//===----------------------------------------------------------------------===//
// Dividing
//===----------------------------------------------------------------------===//

/// The shortest row on which a kernel beats NumPy's loop by a safe margin.
static npy_intp getLeastSize(const DivisionForm &form) {
  return getInfo(form.result).isInteger() ? 512 : 256;
}

/// Whether NumPy's loop is as quick as ours. It has vector code for the
/// quotients of contiguous integers by one divisor. Except on int64, we beat
/// that only with threads.
static bool isQuickInNumPy(const DivisionForm &form, const Row &row) {
  const DTypeInfo &info = getInfo(form.result);
  if (form.division->hasRemainder || !info.isInteger() ||
      !row.hasOneDivisor() || !row.isContiguous())
    return false;
  npy_intp bytes = row.getSize() * info.bytes;
  return form.result == SUBFLOOR_INT64
             ? bytes < (64 << 10)
             : bytes < (8 << 20) || getNumThreads() == 1;
}

static bool suitsKernel(const DivisionForm &form, const Row &row) {
  if (!row.isParallel())
    return false;
  // Our kernels ignore the rounding mode and flush-to-zero, but NumPy does not.
  if (!getInfo(form.result).isInteger())
    return DefaultFloatEnvironment().wasDefault();
  // One look at a single divisor spares the kernel a check for overflow.
  return !row.hasOneDivisor() || !row.hasRiskyDivisor();
}

/// Drops the checks for the flags that are already up.
static DivisionForm chooseVariant(DivisionForm form, const Row &row) {
  form.isScalarDivisor = row.hasOneDivisor();
  DTypeKind kind = getInfo(form.result).kind;
  if (kind == DTypeKind::Float) {
    form.isWatched = true;
    return form;
  }
  int raised = std::fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
  form.isZeroAllowed = !form.isScalarDivisor && (raised & FE_DIVBYZERO);
  if (kind == DTypeKind::Unsigned || !form.division->hasQuotient)
    return form;
  if (form.times == Times::Both)
    form.isWatched = !(raised & FE_INVALID);
  else if (form.times == Times::None)
    form.isWatched = !form.isScalarDivisor && !(raised & FE_OVERFLOW);
  return form;
}

SubfloorEntry Patch::findEntry(const DivisionForm &variant, npy_intp size) {
  Kernel &kernel = variant.getKernel();
  if (SubfloorEntry entry = kernel.getEntry())
    return entry;
  if (isForced) {
    kernel.compileAside(variant.getSource(), /*waits=*/true);
  } else if ((sizeSoFar += size) >= kSizeWorthCompiling &&
             compilingIn[variant.isScalarDivisor][variant.isZeroAllowed]
                        [variant.isWatched]
                            .exchange(getpid()) != getpid()) {
    kernel.compileAside(variant.getSource(), /*waits=*/false);
  }
  return kernel.getEntry();
}

/// One block shows whether failures are common, and if it passes the kernel
/// tries all the rest. After a failure it goes block by block. NumPy's share
/// doubles with each failure in a row, which bounds the work that is wasted.
npy_intp Patch::divideByKernels(Row &row, void *state) {
  SubfloorContext context = makeContext(/*queue=*/nullptr);
  DivisionForm variant = chooseVariant(form, row);
  npy_intp step = kBlockSize, share = kBlockSize, numFailed = 0;
  bool hasFailed = false;
  while (row.getSize()) {
    SubfloorEntry entry = findEntry(variant, row.getSize());
    npy_intp count = row.getSize() < 2 * step ? row.getSize() : step;
    if (!entry) {
      count = std::min(kWaitingSize, row.getSize());
      row.run(original, state, count);
    } else if (row.run(entry, context, count) == SUBFLOOR_OK) {
      sizeInKernels += count;
      share = kBlockSize;
      step = hasFailed ? kBlockSize : row.getSize();
    } else if (std::exchange(step, kBlockSize) > kBlockSize) {
      hasFailed = true;
      continue;
    } else {
      count = std::min(std::exchange(share, 2 * share), row.getSize());
      row.run(original, state, count);
      numFailed += count;
      DivisionForm before = std::exchange(variant, chooseVariant(form, row));
      hasFailed = &variant.getKernel() == &before.getKernel();
    }
    row.dropFront(count);
  }
  return numFailed;
}

void Patch::divide(Row &row, void *state) {
  npy_intp size = row.getSize();
  bool isShort = size < kShortSize;
  bool isSkipped = isShort && shortRowsToSkip > 0;
  if (isSkipped)
    --shortRowsToSkip;
  bool isSlower = isSkipped || isQuickInNumPy(form, row);
  if ((isSlower && !isForced) || !suitsKernel(form, row))
    return row.run(original, state, size);
  if (divideByKernels(row, state) > size - size / 4 && isShort)
    shortRowsToSkip = kRowsSkippedAfterLoss;
}

//===----------------------------------------------------------------------===//
// Installing
//===----------------------------------------------------------------------===//

/// NumPy 2 has 56 loops that we have a kernel for.
static Patch patches[64];

/// A loop that replaces another gets the other's state, so each patch needs a
/// function of its own.
template <size_t Index>
static void enter(char **data, const npy_intp *sizes, const npy_intp *steps,
                  void *state) {
  Patch &patch = patches[Index];
  if (*sizes < patch.leastSize.load(std::memory_order_relaxed))
    return patch.original(data, sizes, steps, state);
  Row row(patch.form, data, *sizes, steps);
  patch.divide(row, state);
}

template <size_t... Indices>
static constexpr auto listEntries(std::index_sequence<Indices...>) {
  return std::array{enter<Indices>...};
}

void Patch::setInstalled(bool isWanted, PyUFuncGenericFunction ours) {
  leastSize = !isWanted ? NPY_MAX_INTP : isForced ? 1 : getLeastSize(form);
  // A loop that somebody has put over ours stays, and may still call ours.
  if (isWanted == isInstalled || (!isWanted && ufunc->functions[index] != ours))
    return;
  if (isWanted)
    original = ufunc->functions[index];
  llvm::SmallVector<int, 4> types(getLoopTypes(*ufunc, index));
  if (PyUFunc_ReplaceLoopBySignature(ufunc, isWanted ? ours : original,
                                     types.data(), nullptr) < 0)
    nb::raise("NumPy refused a loop for %s", ufunc->name);
  isInstalled = isWanted;
}

/// Fills `patches`, and returns how many there are.
static size_t findPatches() {
  size_t count = 0;
  for (const Division &division : kDivisions) {
    PyUFuncObject *ufunc = findNumPyUFunc(division);
    for (int i = 0; ufunc && i < ufunc->ntypes; ++i) {
      auto form = findForm(division, getLoopTypes(*ufunc, i));
      if (!form || count == std::size(patches))
        continue;
      Patch &patch = patches[count++];
      patch.form = *form;
      patch.ufunc = ufunc;
      patch.index = i;
    }
  }
  return count;
}

static void setPatched(bool isPatched, bool isForcedNow) {
  static constexpr auto kEntries =
      listEntries(std::make_index_sequence<std::size(patches)>());
  static size_t count = 0;
  count = count ? count : findPatches();
  isForced = isForcedNow;
  for (size_t i = 0; i < count; ++i)
    patches[i].setInstalled(isPatched, kEntries[i]);
}

void python::bindPatch(nb::module_ &module) {
  module.def("set_patched", setPatched, "patched"_a, "forced"_a = false);
  module.def("count_patched_elements", [] { return sizeInKernels.load(); });
}
