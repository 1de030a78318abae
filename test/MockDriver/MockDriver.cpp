//===- MockDriver.cpp - A libcuda.so.1 with no GPU behind it --------------===//
//
// Runs kernels over their whole grid on the CPU. Device memory is unreadable
// outside the driver and ends at a guard page, so a host access or an overrun
// is a crash. Work is done at once, so the order of streams is not tested.
//
// MOCK_CUDA=trace prints each copy, launch and wait, and the blocks left at
// exit. MOCK_CUDA=no-device and MOCK_CUDA=old-driver play those faults.
//
//===----------------------------------------------------------------------===//

#include "HostModule.h"

#include <cstdio>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

enum Result : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NoDevice = 100,
  InvalidImage = 200,
  InvalidContext = 201,
};

constexpr size_t kDeviceBytes = size_t{8} << 30;

static bool isMode(llvm::StringRef mode) {
  const char *value = std::getenv("MOCK_CUDA");
  return value && mode == value;
}

static void trace(const llvm::Twine &event) {
  if (isMode("trace"))
    std::fprintf(stderr, "cuda: %s\n", event.str().c_str());
}

namespace {

struct Block {
  char *pages;
  /// Without the guard page.
  size_t mappedBytes;
  size_t bytes;
  bool isPinned;
};

struct State {
  std::recursive_mutex mutex;
  std::map<const char *, Block> blocks;
  std::vector<std::vector<char>> mappedMemory;
  std::vector<std::unique_ptr<llvm::orc::LLJIT>> modules;
  std::string lastError = "mock failure";
};

} // namespace

static State &getState() {
  static State &state = *new State;
  return state;
}

__attribute__((destructor)) static void reportLeaks() {
  trace(llvm::Twine(getState().blocks.size()) + " blocks left");
}

static thread_local int contextDepth = 0;

static const Block *findBlock(const void *address) {
  auto &blocks = getState().blocks;
  auto after = blocks.upper_bound(static_cast<const char *>(address));
  if (after == blocks.begin())
    return nullptr;
  auto &[start, block] = *std::prev(after);
  return address < start + block.bytes ? &block : nullptr;
}

static const char *getSide(const void *address) {
  const Block *block = findBlock(address);
  return !block ? "host" : block->isPinned ? "pinned" : "device";
}

template <typename Work>
static Result inContext(Work work) {
  std::lock_guard lock(getState().mutex);
  return contextDepth ? work() : InvalidContext;
}

template <typename Work>
static Result onDevice(Work work) {
  auto protect = [](int access) {
    for (auto &[start, block] : getState().blocks)
      if (!block.isPinned)
        mprotect(block.pages, block.mappedBytes, access);
  };
  return inContext([&] {
    protect(PROT_READ | PROT_WRITE);
    work();
    protect(PROT_NONE);
    return Success;
  });
}

static Result allocate(void **data, size_t bytes, bool isPinned) {
  return inContext([&] {
    if (bytes == 0 || bytes > kDeviceBytes)
      return bytes ? OutOfMemory : InvalidValue;
    size_t page = sysconf(_SC_PAGESIZE), mapped = llvm::alignTo(bytes, page);
    auto *pages = static_cast<char *>(mmap(nullptr, mapped + page, PROT_NONE,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (pages == MAP_FAILED)
      return OutOfMemory;
    // A pool hands out used memory.
    mprotect(pages, mapped, PROT_READ | PROT_WRITE);
    std::memset(pages, 0xA5, mapped);
    if (!isPinned)
      mprotect(pages, mapped, PROT_NONE);
    char *start = pages + mapped - llvm::alignTo(bytes, 16);
    getState().blocks[start] = {pages, mapped, bytes, isPinned};
    *data = start;
    return Success;
  });
}

static Result release(void *data) {
  return inContext([&] {
    auto node = getState().blocks.extract(static_cast<char *>(data));
    if (!node)
      llvm::report_fatal_error("freed memory that the driver did not allocate");
    munmap(node.mapped().pages,
           node.mapped().mappedBytes + sysconf(_SC_PAGESIZE));
    return Success;
  });
}

static Result fail(llvm::Error error) {
  getState().lastError = llvm::toString(std::move(error));
  return InvalidImage;
}

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
extern "C" {

Result cuInit(unsigned) { return isMode("no-device") ? NoDevice : Success; }

Result cuDriverGetVersion(int *version) {
  *version = isMode("old-driver") ? 10020 : 13000;
  return Success;
}

Result cuGetErrorString(Result, const char **text) {
  *text = getState().lastError.c_str();
  return Success;
}

Result cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return ordinal == 0 ? Success : InvalidValue;
}

Result cuDeviceGetAttribute(int *value, int attribute, int) {
  constexpr int kMajor = 75;
  *value = attribute == kMajor ? 9 : 0;
  return Success;
}

Result cuDevicePrimaryCtxRetain(void **context, int) {
  *context = &getState();
  return Success;
}

Result cuCtxPushCurrent_v2(void *) {
  ++contextDepth;
  return Success;
}

Result cuCtxPopCurrent_v2(void **) {
  --contextDepth;
  return Success;
}

Result cuMemPoolCreate(void **, const void *) { return Success; }

Result cuMemPoolSetAttribute(void *, int, const void *) { return Success; }

Result cuMemAllocFromPoolAsync(void **data, size_t bytes, void *, void *) {
  return allocate(data, bytes, /*isPinned=*/false);
}

Result cuMemAllocHost_v2(void **data, size_t bytes) {
  return allocate(data, bytes, /*isPinned=*/true);
}

/// The runtime keeps these for good, so they are not counted as blocks.
Result cuMemHostAlloc(void **data, size_t bytes, unsigned) {
  return inContext([&] {
    *data = getState().mappedMemory.emplace_back(bytes, '\xA5').data();
    return Success;
  });
}

Result cuMemFreeAsync(void *data, void *) { return release(data); }

Result cuMemFreeHost(void *data) { return release(data); }

Result cuPointerGetAttributes(unsigned, const int *, void **answers,
                              const void *address) {
  return inContext([&] {
    const Block *block = findBlock(address);
    *static_cast<unsigned *>(*answers) = !block ? 0 : block->isPinned ? 1 : 2;
    return Success;
  });
}

Result cuMemcpyAsync(void *target, const void *source, size_t bytes, void *) {
  return onDevice([&] {
    trace("copy " + llvm::Twine(bytes) + " bytes from " + getSide(source) +
          " to " + getSide(target));
    std::memcpy(target, source, bytes);
  });
}

Result cuMemsetD8Async(void *data, unsigned char value, size_t bytes, void *) {
  return onDevice([&] { std::memset(data, value, bytes); });
}

Result cuModuleLoadData(void **module, const char *image) {
  return inContext([&] {
    trace("load");
    auto jit = compileForHost(image);
    if (!jit)
      return fail(jit.takeError());
    *module = getState().modules.emplace_back(std::move(*jit)).get();
    return Success;
  });
}

Result cuModuleGetFunction(ThreadFn *function, llvm::orc::LLJIT *module,
                           const char *name) {
  return inContext([&] {
    trace(llvm::Twine("launch ") + name);
    auto address = module->lookup(name);
    if (!address)
      return fail(address.takeError());
    *function = address->toPtr<ThreadFn>();
    return Success;
  });
}

Result cuLaunchKernel(ThreadFn function, unsigned numBlocks, unsigned, unsigned,
                      unsigned numThreads, unsigned, unsigned, unsigned, void *,
                      void **parameters, void **) {
  if (numBlocks == 0)
    return InvalidValue;
  return onDevice([&] {
    for (unsigned block = 0; block < numBlocks; ++block)
      for (unsigned thread = 0; thread < numThreads; ++thread)
        function(parameters, block, thread);
  });
}

Result cuStreamSynchronize(void *) {
  trace("wait");
  return inContext([] { return Success; });
}
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
