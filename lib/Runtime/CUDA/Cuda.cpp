//===- Cuda.cpp - The CUDA driver, loaded on first use --------------------===//
//
// The few parts of the driver API that we use are declared here, so that
// building needs no CUDA Toolkit.
//
//===----------------------------------------------------------------------===//

#include "Cuda.h"

#include "../Failure.h"
#include "subfloor/Runtime/ABI.h"

#include <cstring>
#include <dlfcn.h>
#include <exception>
#include <mutex>

using namespace subfloor::runtime;

namespace {

using Handle = void *;

constexpr int kErrorOutOfMemory = 2, kErrorNoDevice = 100,
              kErrorNoBinaryForGPU = 209, kErrorUnsupportedPTXVersion = 222;
constexpr int kAttributeMajor = 75, kAttributeMinor = 76;
constexpr int kPointerMemoryType = 2, kMemoryTypeHost = 1;
constexpr int kPoolReleaseThreshold = 4;
constexpr unsigned kMapOnDevice = 2;
/// Stream-ordered allocation came with CUDA 11.2.
constexpr int kOldestDriver = 11020;

/// How much freed memory the pool keeps from the process's other libraries.
constexpr uint64_t kPoolReserveBytes = uint64_t{2} << 30;

/// `CUmemPoolProps`, for memory on one device.
struct PoolProperties {
  int allocationType = 1, handleTypes = 0, locationType = 1, device = 0;
  void *reserved[9] = {};
};

// X(name, suffix of the symbol, parameters)
#define SUBFLOOR_DRIVER_FUNCTIONS(X)                                           \
  X(cuCtxPopCurrent, "_v2", Handle *)                                          \
  X(cuCtxPushCurrent, "_v2", Handle)                                           \
  X(cuDeviceGet, "", int *, int)                                               \
  X(cuDeviceGetAttribute, "", int *, int, int)                                 \
  X(cuDevicePrimaryCtxRetain, "", Handle *, int)                               \
  X(cuDriverGetVersion, "", int *)                                             \
  X(cuGetErrorString, "", int, const char **)                                  \
  X(cuInit, "", unsigned)                                                      \
  X(cuLaunchKernel, "", Handle, unsigned, unsigned, unsigned, unsigned,        \
    unsigned, unsigned, unsigned, Handle, void **, void **)                    \
  X(cuMemAllocFromPoolAsync, "", void **, size_t, Handle, Handle)              \
  X(cuMemAllocHost, "_v2", void **, size_t)                                    \
  X(cuMemFreeAsync, "", void *, Handle)                                        \
  X(cuMemFreeHost, "", void *)                                                 \
  X(cuMemHostAlloc, "", void **, size_t, unsigned)                             \
  X(cuMemPoolCreate, "", Handle *, const PoolProperties *)                     \
  X(cuMemPoolSetAttribute, "", Handle, int, const void *)                      \
  X(cuMemcpyAsync, "", void *, const void *, size_t, Handle)                   \
  X(cuMemsetD8Async, "", void *, unsigned char, size_t, Handle)                \
  X(cuModuleGetFunction, "", Handle *, Handle, const char *)                   \
  X(cuModuleLoadData, "", Handle *, const void *)                              \
  X(cuPointerGetAttributes, "", unsigned, const int *, void **, const void *)  \
  X(cuStreamSynchronize, "", Handle)

struct Driver {
#define SUBFLOOR_DECLARE(NAME, SUFFIX, ...) int (*NAME)(__VA_ARGS__);
  SUBFLOOR_DRIVER_FUNCTIONS(SUBFLOOR_DECLARE)
#undef SUBFLOOR_DECLARE

  Driver();
  void check(int result, const char *action) const;
  int getArchitecture(int device) const;
};

} // namespace

[[noreturn]] static void failAsTooOld() {
  fail(SUBFLOOR_DEVICE_ERROR,
       "the NVIDIA driver is too old for this program; update it");
}

Driver::Driver() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    fail(SUBFLOOR_DEVICE_ERROR,
         "no GPU: the NVIDIA driver (libcuda.so.1) is not installed");
#define SUBFLOOR_LOAD(NAME, SUFFIX, ...)                                       \
  (NAME) = reinterpret_cast<decltype(NAME)>(dlsym(library, #NAME SUFFIX));     \
  if (!(NAME))                                                                 \
    failAsTooOld();
  SUBFLOOR_DRIVER_FUNCTIONS(SUBFLOOR_LOAD)
#undef SUBFLOOR_LOAD
  check(cuInit(0), "starting the driver");
  int version = 0;
  check(cuDriverGetVersion(&version), "starting the driver");
  if (version < kOldestDriver)
    failAsTooOld();
}

void Driver::check(int result, const char *action) const {
  if (result == 0)
    return;
  if (result == kErrorNoDevice)
    fail(SUBFLOOR_DEVICE_ERROR, "no GPU: the NVIDIA driver finds no device");
  if (result == kErrorUnsupportedPTXVersion)
    failAsTooOld();
  if (result == kErrorNoBinaryForGPU)
    fail(SUBFLOOR_DEVICE_ERROR,
         "the program was compiled for another GPU; choose this one's chip");
  const char *reason = nullptr;
  cuGetErrorString(result, &reason);
  fail(result == kErrorOutOfMemory ? SUBFLOOR_OUT_OF_MEMORY
                                   : SUBFLOOR_DEVICE_ERROR,
       std::string(action) + ": " + (reason ? reason : "unknown error"));
}

int Driver::getArchitecture(int device) const {
  int major = 0, minor = 0;
  check(cuDeviceGetAttribute(&major, kAttributeMajor, device),
        "asking the GPU");
  check(cuDeviceGetAttribute(&minor, kAttributeMinor, device),
        "asking the GPU");
  return 10 * major + minor;
}

static const Driver &getDriver() {
  static const Driver driver;
  return driver;
}

int subfloor::runtime::getDeviceArchitecture() {
  try {
    int device = 0;
    getDriver().check(getDriver().cuDeviceGet(&device, 0), "opening the GPU");
    return getDriver().getArchitecture(device);
  } catch (const Failure &) {
    return 0;
  }
}

/// What stays with a device for the life of the process.
struct subfloor::runtime::CudaDevice {
  explicit CudaDevice(int ordinal);

  const Driver &driver = getDriver();
  Handle context = nullptr, pool = nullptr;
  std::mutex mutex;
  /// By the hash of the image.
  std::map<uint64_t, Handle> modules;
  std::multimap<size_t, char *> idleFlags;
};

CudaDevice::CudaDevice(int ordinal) {
  PoolProperties properties;
  driver.check(driver.cuDeviceGet(&properties.device, ordinal),
               "opening the GPU");
  if (driver.getArchitecture(properties.device) < kOldestArchitecture)
    fail(SUBFLOOR_DEVICE_ERROR, "the GPU is older than sm_75");
  driver.check(driver.cuDevicePrimaryCtxRetain(&context, properties.device),
               "opening the GPU");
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

Cuda::Cuda(const SubfloorContext &context)
    : device(getDevice(context.device)), stream(context.stream) {
  device.driver.check(device.driver.cuCtxPushCurrent(device.context),
                      "using the GPU");
}

Cuda::~Cuda() {
  Handle context;
  device.driver.cuCtxPopCurrent(&context);
}

void *Cuda::allocate(size_t bytes, SubfloorPlace place) {
  void *data = nullptr;
  int result = place == SUBFLOOR_PINNED
                   ? device.driver.cuMemAllocHost(&data, bytes)
                   : device.driver.cuMemAllocFromPoolAsync(&data, bytes,
                                                           device.pool, stream);
  if (result == kErrorOutOfMemory)
    return nullptr;
  device.driver.check(result, "allocating");
  return data;
}

void Cuda::release(void *data, SubfloorPlace place) {
  device.driver.check(place == SUBFLOOR_PINNED
                          ? device.driver.cuMemFreeHost(data)
                          : device.driver.cuMemFreeAsync(data, stream),
                      "freeing");
}

SubfloorPlace Cuda::getPlace(const void *data) {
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
  device.driver.check(
      device.driver.cuMemcpyAsync(target, source, bytes, stream), "copying");
  // The driver has taken its own copy of a source that is not pinned.
  if (getPlace(target) != SUBFLOOR_GPU || getPlace(source) == SUBFLOOR_PINNED)
    synchronize();
}

void Cuda::fill(void *data, uint8_t value, size_t bytes) {
  if (bytes)
    device.driver.check(
        device.driver.cuMemsetD8Async(data, value, bytes, stream), "filling");
}

void Cuda::launch(const char *image, uint64_t imageHash, const char *name,
                  unsigned numBlocks, void **parameters) {
  const Driver &driver = device.driver;
  Handle function = nullptr;
  {
    std::lock_guard lock(device.mutex);
    Handle &module = device.modules[imageHash];
    if (!module) {
      Handle loaded = nullptr;
      driver.check(driver.cuModuleLoadData(&loaded, image), "loading kernels");
      module = loaded;
    }
    driver.check(driver.cuModuleGetFunction(&function, module, name),
                 "finding a kernel");
  }
  driver.check(driver.cuLaunchKernel(function, numBlocks, 1, 1,
                                     kThreadsPerBlock, 1, 1, 0, stream,
                                     parameters, nullptr),
               "launching a kernel");
}

void Cuda::synchronize() {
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
