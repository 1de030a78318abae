//===- MockDriver.cpp - A libcuda.so.1 with no GPU behind it --------------===//
//
// Runs kernels over their whole grid on the CPU. Device memory is unreadable
// outside the driver and ends at a guard page, so a host access or an overrun
// is a crash. Work is done at once, so the order of streams is not tested.
// Under capture it is recorded instead, with the driver's rules on what may be
// done meanwhile, and `cuGraphLaunch` replays the graph itself.
//
// MOCK_CUDA=trace prints each load, copy, launch and wait, and the blocks left
// at exit. MOCK_CUDA=no-device and MOCK_CUDA=old-driver play those faults.
// MOCK_CUDA=sectors prints how well the accesses of each launch coalesce.
//
//===----------------------------------------------------------------------===//

#include "Block.h"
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
  NoBinaryForGPU = 209,
  InvalidHandle = 400,
  NotSupported = 801,
  CaptureUnsupported = 900,
  CaptureInvalidated = 901,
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

struct Device {
  int architecture;
  bool hasPools;
};

constexpr Device kDevices[] = {{90, true}, {75, true}, {86, false}};

struct Module;

struct Kernel {
  std::string name;
  ThreadFn function;
  bool hasBarriers;
  const std::vector<size_t> *parameterBytes;
  std::weak_ptr<Module> module;
};

struct Module {
  HostModule code;
  const Device *device;
  std::map<std::string, Kernel> kernels;
};

struct Graph {
  std::vector<std::function<Result()>> commands;
  /// Allocated under capture. It lasts as long as the graph.
  std::vector<void *> memory;
  bool isInvalidated = false;
};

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
  std::map<Module *, std::shared_ptr<Module>> modules;
  /// By the stream that is being captured.
  std::map<void *, std::unique_ptr<Graph>> captures;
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

/// A device stands for its primary context.
constexpr int kMaxContexts = 16;
static thread_local const Device *contexts[kMaxContexts];
static thread_local int contextDepth = 0;
static thread_local int captureMode = 0;

static const Device *getCurrentDevice() { return contexts[contextDepth - 1]; }

static Graph *findCapture(void *stream) {
  auto found = getState().captures.find(stream);
  return found == getState().captures.end() ? nullptr : found->second.get();
}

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

/// For calls that no graph can record. They ruin every capture that is under
/// way, unless this thread has relaxed that rule.
template <typename Work>
static Result outsideCapture(Work work) {
  constexpr int kRelaxed = 2;
  return inContext([&] {
    if (captureMode == kRelaxed || getState().captures.empty())
      return work();
    for (auto &[stream, graph] : getState().captures)
      graph->isInvalidated = true;
    return CaptureUnsupported;
  });
}

static Result onDevice(const std::function<Result()> &command) {
  auto protect = [](int access) {
    for (auto &[start, block] : getState().blocks)
      if (!block.isPinned)
        mprotect(block.pages, block.mappedBytes, access);
  };
  protect(PROT_READ | PROT_WRITE);
  Result result = command();
  protect(PROT_NONE);
  return result;
}

/// Runs `command` now, or records it if the stream is being captured.
static Result enqueue(void *stream, const std::function<Result()> &command) {
  return inContext([&] {
    Graph *graph = findCapture(stream);
    if (!graph)
      return onDevice(command);
    graph->commands.push_back(command);
    return Success;
  });
}

static Result allocate(void **data, size_t bytes, bool isPinned) {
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
}

static Result release(void *data) {
  auto node = getState().blocks.extract(static_cast<char *>(data));
  if (!node)
    llvm::report_fatal_error("freed memory that the driver did not allocate");
  munmap(node.mapped().pages,
         node.mapped().mappedBytes + sysconf(_SC_PAGESIZE));
  return Success;
}

/// The chip that PTX names, or 0 for any other image.
static int getTargetArchitecture(const char *image) {
  int architecture = 0;
  llvm::StringRef(image)
      .split(".target sm_")
      .second.consumeInteger(10, architecture);
  return architecture;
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

Result cuDeviceGetCount(int *count) {
  *count = std::size(kDevices);
  return Success;
}

Result cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return static_cast<size_t>(ordinal) < std::size(kDevices) ? Success
                                                            : InvalidValue;
}

Result cuDeviceGetAttribute(int *value, int attribute, int ordinal) {
  constexpr int kMajor = 75, kMinor = 76, kMemoryPools = 115;
  const Device &device = kDevices[ordinal];
  *value = attribute == kMajor   ? device.architecture / 10
           : attribute == kMinor ? device.architecture % 10
                                 : attribute == kMemoryPools && device.hasPools;
  return Success;
}

Result cuDevicePrimaryCtxRetain(const Device **context, int ordinal) {
  *context = &kDevices[ordinal];
  return Success;
}

Result cuCtxPushCurrent_v2(const Device *context) {
  if (contextDepth == kMaxContexts)
    return InvalidValue;
  contexts[contextDepth++] = context;
  return Success;
}

Result cuCtxPopCurrent_v2(const Device **context) {
  *context = contexts[--contextDepth];
  return Success;
}

Result cuMemPoolCreate(const Device **pool, const int *properties) {
  constexpr int kOrdinalField = 3;
  *pool = &kDevices[properties[kOrdinalField]];
  return (*pool)->hasPools ? Success : NotSupported;
}

Result cuMemPoolSetAttribute(void *, int, const void *) { return Success; }

Result cuMemAllocFromPoolAsync(void **data, size_t bytes, const Device *pool,
                               void *stream) {
  return inContext([&] {
    if (pool != getCurrentDevice())
      return InvalidValue;
    Result result = allocate(data, bytes, /*isPinned=*/false);
    if (Graph *graph = findCapture(stream); graph && result == Success)
      graph->memory.push_back(*data);
    return result;
  });
}

Result cuMemAlloc_v2(void **data, size_t bytes) {
  return outsideCapture(
      [&] { return allocate(data, bytes, /*isPinned=*/false); });
}

Result cuMemAllocHost_v2(void **data, size_t bytes) {
  return outsideCapture(
      [&] { return allocate(data, bytes, /*isPinned=*/true); });
}

/// The runtime keeps these for good, so they are not counted as blocks.
Result cuMemHostAlloc(void **data, size_t bytes, unsigned) {
  return outsideCapture([&] {
    *data = getState().mappedMemory.emplace_back(bytes, '\xA5').data();
    return Success;
  });
}

Result cuMemFreeAsync(void *data, void *stream) {
  return inContext([&] {
    if (!getCurrentDevice()->hasPools)
      return NotSupported;
    Graph *graph = findCapture(stream);
    if (!graph)
      return release(data);
    graph->isInvalidated |= !llvm::is_contained(graph->memory, data);
    return graph->isInvalidated ? InvalidValue : Success;
  });
}

Result cuMemFree_v2(void *data) {
  return outsideCapture([&] { return release(data); });
}

Result cuMemFreeHost(void *data) { return cuMemFree_v2(data); }

Result cuPointerGetAttributes(unsigned, const int *, void **answers,
                              const void *address) {
  return inContext([&] {
    const Block *block = findBlock(address);
    // A graph's memory is not mapped before the graph runs.
    for (auto &[stream, graph] : getState().captures)
      for (void *data : graph->memory)
        if (findBlock(data) == block)
          block = nullptr;
    *static_cast<unsigned *>(*answers) = !block ? 0 : block->isPinned ? 1 : 2;
    return Success;
  });
}

/// A graph keeps the addresses, and reads whatever is there when it is
/// replayed.
Result cuMemcpyAsync(void *target, const void *source, size_t bytes,
                     void *stream) {
  return enqueue(stream, [=] {
    trace("copy " + llvm::Twine(bytes) + " bytes from " + getSide(source) +
          " to " + getSide(target));
    std::memcpy(target, source, bytes);
    return Success;
  });
}

Result cuMemsetD8Async(void *data, unsigned char value, size_t bytes,
                       void *stream) {
  return enqueue(stream, [=] {
    std::memset(data, value, bytes);
    return Success;
  });
}

Result cuMemsetD32Async(void *data, unsigned value, size_t count,
                        void *stream) {
  return enqueue(stream, [=] {
    std::fill_n(static_cast<unsigned *>(data), count, value);
    return Success;
  });
}

Result cuModuleLoadData(Module **module, const char *image) {
  return outsideCapture([&] {
    trace("load");
    if (getTargetArchitecture(image) > getCurrentDevice()->architecture)
      return NoBinaryForGPU;
    auto code = compileForHost(image, isMode("sectors"));
    if (!code)
      return fail(code.takeError());
    auto loaded = std::make_shared<Module>(
        Module{std::move(*code), getCurrentDevice(), {}});
    *module = loaded.get();
    getState().modules[*module] = loaded;
    return Success;
  });
}

Result cuModuleUnload(Module *module) {
  return outsideCapture([&] {
    return getState().modules.erase(module) ? Success : InvalidHandle;
  });
}

Result cuModuleGetFunction(Kernel **kernel, Module *module, const char *name) {
  return inContext([&] {
    trace(llvm::Twine("launch ") + name);
    auto loaded = getState().modules.find(module);
    if (loaded == getState().modules.end() ||
        module->device != getCurrentDevice())
      return InvalidHandle;
    auto address = module->code.jit->lookup(name);
    if (!address)
      return fail(address.takeError());
    Kernel found{name, address->toPtr<ThreadFn>(),
                 module->code.haveBarriers.contains(name),
                 &module->code.parameterBytes[name], loaded->second};
    *kernel = &module->kernels.try_emplace(name, found).first->second;
    return Success;
  });
}

Result cuLaunchKernel(const Kernel *kernel, unsigned numBlocks, unsigned,
                      unsigned, unsigned numThreads, unsigned, unsigned,
                      unsigned, void *stream, void **parameters, void **) {
  if (numBlocks == 0)
    return InvalidValue;
  // The driver copies the parameters, but not what they point to.
  std::vector<std::string> values;
  for (size_t bytes : *kernel->parameterBytes)
    values.emplace_back(static_cast<char *>(*parameters++), bytes);
  return enqueue(stream, [=, kernel = *kernel]() mutable {
    if (kernel.module.expired())
      return InvalidHandle;
    std::vector<void *> pointers;
    pointers.reserve(values.size());
    for (std::string &value : values)
      pointers.push_back(value.data());
    Traffic traffic;
    for (unsigned block = 0; block < numBlocks; ++block)
      runBlock({kernel.function, pointers.data(), block, numThreads,
                kernel.hasBarriers},
               traffic);
    if (isMode("sectors"))
      std::fprintf(stderr, "cuda: %s %s\n", kernel.name.c_str(),
                   traffic.describe().c_str());
    return Success;
  });
}

Result cuStreamSynchronize(void *stream) {
  trace("wait");
  return inContext([&] {
    Graph *graph = findCapture(stream);
    if (graph)
      graph->isInvalidated = true;
    return graph ? CaptureUnsupported : Success;
  });
}

Result cuStreamIsCapturing(void *stream, int *status) {
  return inContext([&] {
    *status = findCapture(stream) != nullptr;
    return Success;
  });
}

Result cuThreadExchangeStreamCaptureMode(int *mode) {
  std::swap(*mode, captureMode);
  return Success;
}

// Only the tests call the rest.

Result cuStreamBeginCapture_v2(void *stream, int) {
  std::lock_guard lock(getState().mutex);
  getState().captures[stream] = std::make_unique<Graph>();
  return Success;
}

Result cuStreamEndCapture(void *stream, Graph **graph) {
  std::lock_guard lock(getState().mutex);
  *graph = getState().captures.extract(stream).mapped().release();
  return (*graph)->isInvalidated ? CaptureInvalidated : Success;
}

Result cuGraphLaunch(const Graph *graph, void *) {
  std::lock_guard lock(getState().mutex);
  for (const auto &command : graph->commands)
    if (Result result = onDevice(command))
      return result;
  return Success;
}

Result cuGraphDestroy(Graph *graph) {
  std::lock_guard lock(getState().mutex);
  llvm::for_each(graph->memory, release);
  delete graph;
  return Success;
}

int mockCountBlocks() {
  std::lock_guard lock(getState().mutex);
  return static_cast<int>(getState().blocks.size());
}

int mockCountModules() {
  std::lock_guard lock(getState().mutex);
  return static_cast<int>(getState().modules.size());
}
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
