//===- Driver.h - The CUDA driver, loaded on first use ----------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_CUDA_DRIVER_H
#define SUBFLOOR_LIB_RUNTIME_CUDA_DRIVER_H

#include <cstddef>

namespace subfloor::runtime {

using Handle = void *;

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
  X(cuDeviceGetCount, "", int *)                                               \
  X(cuDevicePrimaryCtxRetain, "", Handle *, int)                               \
  X(cuDriverGetVersion, "", int *)                                             \
  X(cuGetErrorString, "", int, const char **)                                  \
  X(cuInit, "", unsigned)                                                      \
  X(cuLaunchKernel, "", Handle, unsigned, unsigned, unsigned, unsigned,        \
    unsigned, unsigned, unsigned, Handle, void **, void **)                    \
  X(cuMemAlloc, "_v2", void **, size_t)                                        \
  X(cuMemAllocFromPoolAsync, "", void **, size_t, Handle, Handle)              \
  X(cuMemAllocHost, "_v2", void **, size_t)                                    \
  X(cuMemFree, "_v2", void *)                                                  \
  X(cuMemFreeAsync, "", void *, Handle)                                        \
  X(cuMemFreeHost, "", void *)                                                 \
  X(cuMemHostAlloc, "", void **, size_t, unsigned)                             \
  X(cuMemPoolCreate, "", Handle *, const PoolProperties *)                     \
  X(cuMemPoolSetAttribute, "", Handle, int, const void *)                      \
  X(cuMemcpyAsync, "", void *, const void *, size_t, Handle)                   \
  X(cuMemsetD32Async, "", void *, unsigned, size_t, Handle)                    \
  X(cuMemsetD8Async, "", void *, unsigned char, size_t, Handle)                \
  X(cuModuleGetFunction, "", Handle *, Handle, const char *)                   \
  X(cuModuleLoadData, "", Handle *, const void *)                              \
  X(cuModuleUnload, "", Handle)                                                \
  X(cuPointerGetAttributes, "", unsigned, const int *, void **, const void *)  \
  X(cuStreamIsCapturing, "", Handle, int *)                                    \
  X(cuStreamSynchronize, "", Handle)                                           \
  X(cuThreadExchangeStreamCaptureMode, "", int *)

/// The parts of the driver API that we use. They are declared here so that
/// building needs no CUDA Toolkit.
struct Driver {
  static constexpr int kErrorOutOfMemory = 2;

  /// Fails if there is no usable driver.
  static const Driver &get();

#define SUBFLOOR_DECLARE(NAME, SUFFIX, ...) int (*NAME)(__VA_ARGS__);
  SUBFLOOR_DRIVER_FUNCTIONS(SUBFLOOR_DECLARE)
#undef SUBFLOOR_DECLARE

  /// Fails unless `result` stands for success.
  void check(int result, const char *action) const;

  int getDevice(int ordinal) const;
  int getArchitecture(int device) const;
  bool hasMemoryPools(int device) const;

private:
  Driver();
  int getAttribute(int device, int attribute) const;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CUDA_DRIVER_H
