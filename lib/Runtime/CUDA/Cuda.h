//===- Cuda.h - Work on one device and stream -------------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_CUDA_CUDA_H
#define SUBFLOOR_LIB_RUNTIME_CUDA_CUDA_H

#include "subfloor-c/Runtime.h"

#include <map>

namespace subfloor::runtime {

struct CudaDevice;

/// Work on the device and stream of a context. While an instance lives, the
/// device's primary context is current on this thread.
class Cuda {
public:
  /// Fails if there is no usable driver or device.
  explicit Cuda(const SubfloorContext &context);
  Cuda(const Cuda &) = delete;
  Cuda &operator=(const Cuda &) = delete;
  ~Cuda();

  bool isCapturing();
  /// Fails if the stream is being captured, and leaves the capture intact.
  /// `reason` continues "a CUDA graph cannot record a call that".
  void refuseCapture(const char *reason);

  /// `place` is the GPU or pinned memory. Returns null if there is no room.
  void *allocate(size_t bytes, SubfloorPlace place);
  void release(void *data, SubfloorPlace place);

  SubfloorPlace getPlace(const void *data);

  /// Copies between any places. Host memory is free for use on return.
  void copy(void *target, const void *source, size_t bytes);
  /// Writes a few bytes of the host's in whole 32-bit words. Unlike a copy, the
  /// commands hold the bytes themselves, so a graph can record them.
  void store(char *target, const char *source, size_t bytes);
  void fill(void *data, uint8_t value, size_t bytes);

  /// Queues a kernel of a module, which is loaded if it is new to the device.
  void launch(const char *image, uint64_t imageHash, const char *name,
              unsigned numBlocks, void **parameters);

  void synchronize();

private:
  friend class Flags;

  /// By default, a capture on any thread is ruined by driver calls that it
  /// cannot record, such as making a pool. Ours are not meant to be replayed.
  struct RelaxedCapture {
    RelaxedCapture();
    ~RelaxedCapture();
    int mode;
  };

  void releaseNow(void *data, SubfloorPlace place);

  RelaxedCapture relaxed;
  CudaDevice &device;
  void *stream;
};

/// Zeroed bytes that kernels can set and the host can read without a copy. They
/// are kept for the next user, as locking pages takes long.
class Flags {
public:
  Flags(Cuda &cuda, size_t count);
  Flags(const Flags &) = delete;
  Flags &operator=(const Flags &) = delete;
  ~Flags();

  char *getData() const { return block.mapped(); }

private:
  CudaDevice &device;
  void *stream;
  /// By size.
  std::multimap<size_t, char *>::node_type block;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CUDA_CUDA_H
