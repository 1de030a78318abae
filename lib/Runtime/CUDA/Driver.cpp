//===- Driver.cpp - The CUDA driver, loaded on first use ------------------===//

#include "Driver.h"

#include "../Failure.h"
#include "subfloor/Runtime/ABI.h"

#include <dlfcn.h>

using namespace subfloor::runtime;

constexpr int kErrorNoDevice = 100, kErrorNoBinaryForGPU = 209,
              kErrorUnsupportedPTXVersion = 222;
constexpr int kAttributeMajor = 75, kAttributeMinor = 76,
              kAttributeMemoryPools = 115;
/// Stream-ordered allocation came with CUDA 11.2.
constexpr int kOldestDriver = 11020;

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

const Driver &Driver::get() {
  static const Driver driver;
  return driver;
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

int Driver::getDevice(int ordinal) const {
  int device = 0;
  check(cuDeviceGet(&device, ordinal), "opening the GPU");
  return device;
}

int Driver::getAttribute(int device, int attribute) const {
  int value = 0;
  check(cuDeviceGetAttribute(&value, attribute, device), "asking the GPU");
  return value;
}

int Driver::getArchitecture(int device) const {
  return 10 * getAttribute(device, kAttributeMajor) +
         getAttribute(device, kAttributeMinor);
}

bool Driver::hasMemoryPools(int device) const {
  return getAttribute(device, kAttributeMemoryPools);
}

std::vector<int> subfloor::runtime::getDeviceArchitectures() {
  try {
    const Driver &driver = Driver::get();
    int count = 0;
    driver.check(driver.cuDeviceGetCount(&count), "counting the GPUs");
    std::vector<int> architectures;
    for (int ordinal = 0; ordinal < count; ++ordinal)
      if (int architecture = driver.getArchitecture(driver.getDevice(ordinal));
          architecture >= kOldestArchitecture)
        architectures.push_back(architecture);
    return architectures;
  } catch (const Failure &) {
    return {};
  }
}
