//===- Cuda.cpp - Work on one device and stream ---------------------------===//

#include "Cuda.h"

#include "../Failure.h"
#include "Modules.h"
#include "subfloor/Runtime/ABI.h"

#include <cstring>
#include <exception>

using namespace subfloor::runtime;

constexpr int kPointerMemoryType = 2, kMemoryTypeHost = 1;
constexpr int kPoolReleaseThreshold = 4;
constexpr int kCaptureModeRelaxed = 2;
constexpr unsigned kMapOnDevice = 2;

/// How much freed memory the pool keeps from the process's other libraries.
constexpr uint64_t kPoolReserveBytes = uint64_t{2} << 30;

/// What stays with a device for the life of the process.
struct subfloor::runtime::CudaDevice {
  explicit CudaDevice(int ordinal);

  const Driver &driver = Driver::get();
  /// A device may have no pool.
  Handle context = nullptr, pool = nullptr;
  Modules modules;

  /// Guards what follows.
  std::mutex mutex;
  std::multimap<size_t, char *> idleFlags;
  /// The sizes of the live allocations that belong to a graph under capture.
  std::map<const void *, size_t> graphMemory;
  /// What was released while its stream was being captured, by that stream.
  std::multimap<Handle, std::pair<void *, SubfloorPlace>> postponed;
};

CudaDevice::CudaDevice(int ordinal) {
  PoolProperties properties;
  properties.device = driver.getDevice(ordinal);
  if (driver.getArchitecture(properties.device) < kOldestArchitecture)
    fail(SUBFLOOR_DEVICE_ERROR, "the GPU is older than sm_75");
  driver.check(driver.cuDevicePrimaryCtxRetain(&context, properties.device),
               "opening the GPU");
  if (!driver.hasMemoryPools(properties.device))
    return;
  driver.check(driver.cuMemPoolCreate(&pool, &properties), "making a pool");
  driver.check(driver.cuMemPoolSetAttribute(pool, kPoolReleaseThreshold,
                                            &kPoolReserveBytes),
               "making a pool");
}

static CudaDevice &getDevice(int ordinal) {
  // Never destroyed: results may be released while the process exits.
  static auto &devices = *new std::map<int, CudaDevice>;
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  return devices.try_emplace(ordinal, ordinal).first->second;
}

Cuda::RelaxedCapture::RelaxedCapture() : mode(kCaptureModeRelaxed) {
  Driver::get().cuThreadExchangeStreamCaptureMode(&mode);
}

Cuda::RelaxedCapture::~RelaxedCapture() {
  Driver::get().cuThreadExchangeStreamCaptureMode(&mode);
}

Cuda::Cuda(const SubfloorContext &context)
    : device(getDevice(context.device)), stream(context.stream) {
  device.driver.check(device.driver.cuCtxPushCurrent(device.context),
                      "using the GPU");
}

Cuda::~Cuda() {
  Handle context;
  device.driver.cuCtxPopCurrent(&context);
}

bool Cuda::isCapturing() {
  int status = 0;
  device.driver.check(device.driver.cuStreamIsCapturing(stream, &status),
                      "using the stream");
  return status != 0;
}

void Cuda::refuseCapture(const char *reason) {
  if (isCapturing())
    fail(SUBFLOOR_DEVICE_ERROR,
         std::string("a CUDA graph cannot record a call that ") + reason);
}

void *Cuda::allocate(size_t bytes, SubfloorPlace place) {
  const Driver &driver = device.driver;
  void *data = nullptr;
  int result = 0;
  if (place == SUBFLOOR_PINNED) {
    result = driver.cuMemAllocHost(&data, bytes);
  } else if (!device.pool) {
    refuseCapture("allocates on a GPU without memory pools");
    result = driver.cuMemAlloc(&data, bytes);
  } else {
    bool isForGraph = isCapturing();
    result = driver.cuMemAllocFromPoolAsync(&data, bytes, device.pool, stream);
    if (isForGraph && result == 0) {
      std::lock_guard lock(device.mutex);
      device.graphMemory.emplace(data, bytes);
    }
  }
  if (result == Driver::kErrorOutOfMemory)
    return nullptr;
  driver.check(result, "allocating");
  return data;
}

void Cuda::releaseNow(void *data, SubfloorPlace place) {
  const Driver &driver = device.driver;
  if (place == SUBFLOOR_PINNED)
    return driver.check(driver.cuMemFreeHost(data), "freeing");
  if (device.pool)
    return driver.check(driver.cuMemFreeAsync(data, stream), "freeing");
  synchronize();
  driver.check(driver.cuMemFree(data), "freeing");
}

void Cuda::release(void *data, SubfloorPlace place) {
  bool isInGraph = isCapturing();
  std::unique_lock lock(device.mutex);
  // A graph may free only what it has allocated.
  if (!device.graphMemory.erase(data) && isInGraph) {
    device.postponed.emplace(stream, std::pair(data, place));
    return;
  }
  std::vector<std::pair<void *, SubfloorPlace>> due;
  while (!isInGraph && device.postponed.count(stream))
    due.push_back(device.postponed.extract(stream).mapped());
  lock.unlock();
  releaseNow(data, place);
  for (auto [earlier, earlierPlace] : due)
    releaseNow(earlier, earlierPlace);
}

SubfloorPlace Cuda::getPlace(const void *data) {
  {
    // A graph's memory is mapped when the graph runs, so the driver may not
    // know it yet.
    std::lock_guard lock(device.mutex);
    for (auto [start, bytes] : device.graphMemory)
      if (data >= start && data < static_cast<const char *>(start) + bytes)
        return SUBFLOOR_GPU;
  }
  // Unlike its singular twin, this call accepts memory that it does not know.
  unsigned type = 0;
  void *answer = &type;
  device.driver.check(device.driver.cuPointerGetAttributes(
                          1, &kPointerMemoryType, &answer, data),
                      "asking where memory is");
  if (type == 0)
    return SUBFLOOR_CPU;
  return type == kMemoryTypeHost ? SUBFLOOR_PINNED : SUBFLOOR_GPU;
}

void Cuda::copy(void *target, const void *source, size_t bytes) {
  if (bytes == 0)
    return;
  SubfloorPlace from = getPlace(source), to = getPlace(target);
  if (from != SUBFLOOR_GPU || to != SUBFLOOR_GPU)
    refuseCapture("copies an array between the host and the GPU");
  device.driver.check(
      device.driver.cuMemcpyAsync(target, source, bytes, stream), "copying");
  // The driver has taken its own copy of a source that is not pinned.
  if (to != SUBFLOOR_GPU || from == SUBFLOOR_PINNED)
    synchronize();
}

void Cuda::store(char *target, const char *source, size_t bytes) {
  for (size_t offset = 0; offset < bytes; offset += sizeof(uint32_t)) {
    uint32_t word = 0;
    std::memcpy(&word, source + offset, std::min(sizeof(word), bytes - offset));
    device.driver.check(
        device.driver.cuMemsetD32Async(target + offset, word, 1, stream),
        "filling");
  }
}

void Cuda::fill(void *data, uint8_t value, size_t bytes) {
  if (bytes)
    device.driver.check(
        device.driver.cuMemsetD8Async(data, value, bytes, stream), "filling");
}

void Cuda::launch(const char *image, uint64_t imageHash, const char *name,
                  unsigned numBlocks, void **parameters) {
  const Driver &driver = device.driver;
  Modules::Kernel kernel =
      device.modules.getKernel(image, imageHash, name, isCapturing());
  driver.check(driver.cuLaunchKernel(kernel.function, numBlocks, 1, 1,
                                     kThreadsPerBlock, 1, 1, 0, stream,
                                     parameters, nullptr),
               "launching a kernel");
}

void Cuda::synchronize() {
  refuseCapture("waits for the GPU");
  device.driver.check(device.driver.cuStreamSynchronize(stream),
                      "waiting for the GPU");
}

Flags::Flags(Cuda &cuda, size_t count)
    : device(cuda.device), stream(cuda.stream) {
  constexpr size_t kPageBytes = 4096;
  std::lock_guard lock(device.mutex);
  auto idle = device.idleFlags.lower_bound(count);
  if (idle == device.idleFlags.end()) {
    size_t bytes = (count / kPageBytes + 1) * kPageBytes;
    void *data = nullptr;
    device.driver.check(
        device.driver.cuMemHostAlloc(&data, bytes, kMapOnDevice), "allocating");
    idle = device.idleFlags.emplace(bytes, static_cast<char *>(data));
  }
  block = device.idleFlags.extract(idle);
  std::memset(getData(), 0, count);
}

Flags::~Flags() {
  // After a failed launch, an earlier kernel may still be running.
  if (std::uncaught_exceptions())
    device.driver.cuStreamSynchronize(stream);
  std::lock_guard lock(device.mutex);
  device.idleFlags.insert(std::move(block));
}
