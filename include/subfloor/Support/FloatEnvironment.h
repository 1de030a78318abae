//===- FloatEnvironment.h - Default arithmetic (R5) -------------*- C++ -*-===//

#ifndef SUBFLOOR_SUPPORT_FLOATENVIRONMENT_H
#define SUBFLOOR_SUPPORT_FLOATENVIRONMENT_H

#include <cstdint>

#if !defined(__x86_64__) && !defined(__aarch64__)
#include <cfenv>
#endif

namespace subfloor {

/// While one lives, this thread rounds to nearest, keeps subnormals and has all
/// floating-point traps masked. Afterwards the thread's modes and its exception
/// flags are as they were.
///
/// Writing a control register is slow, so that happens only if it must change.
/// The compiler may move plain arithmetic across the guard: do the work in a
/// call, or on values that are loaded and stored within it.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment(const DefaultFloatEnvironment &) = delete;
  DefaultFloatEnvironment &operator=(const DefaultFloatEnvironment &) = delete;

#if defined(__x86_64__)
  // The x87 unit counts as well as SSE: the C library takes the rounding mode
  // from it, and raises some exceptions there.
  DefaultFloatEnvironment() {
    if ((saved.sse & ~kSSEFlags) != kDefaultSSEModes)
      writeSSE(kDefaultSSEModes);
    // An exception that is pending would trap as the modes are loaded.
    if (saved.x87Modes != kDefaultX87Modes)
      asm volatile("fnclex; fldcw %0" : : "m"(kDefaultX87Modes) : "memory");
  }
  ~DefaultFloatEnvironment() {
    State now = read();
    if (now.sse != saved.sse)
      writeSSE(saved.sse);
    if (now.x87Modes != saved.x87Modes || now.x87Flags != saved.x87Flags)
      writeX87(saved.x87Modes, saved.x87Flags);
  }

  /// Whether the thread had the default modes already.
  bool wasDefault() const {
    return (saved.sse & ~kSSEFlags) == kDefaultSSEModes &&
           saved.x87Modes == kDefaultX87Modes;
  }

private:
  static constexpr uint32_t kSSEFlags = 0x3F, kDefaultSSEModes = 0x1F80;
  static constexpr uint16_t kDefaultX87Modes = 0x37F;

  struct State {
    uint32_t sse;
    uint16_t x87Modes, x87Flags;
  };

  static State read() {
    State state;
    asm volatile("stmxcsr %0; fnstcw %1; fnstsw %2"
                 : "=m"(state.sse), "=m"(state.x87Modes), "=a"(state.x87Flags)
                 :
                 : "memory");
    return state;
  }
  static void writeSSE(uint32_t state) {
    asm volatile("ldmxcsr %0" : : "m"(state) : "memory");
  }
  /// The flags can be written only as part of the unit's whole environment.
  static void writeX87(uint16_t modes, uint16_t flags) {
    uint32_t environment[7];
    asm volatile("fnstenv %0" : "=m"(environment) : : "memory");
    environment[0] = modes;
    environment[1] = flags;
    asm volatile("fldenv %0" : : "m"(environment) : "memory");
  }

  State saved = read();
#elif defined(__aarch64__)
  DefaultFloatEnvironment() {
    asm volatile("mrs %0, fpcr; mrs %1, fpsr"
                 : "=r"(modes), "=r"(flags)
                 :
                 : "memory");
    if (modes)
      asm volatile("msr fpcr, xzr" : : : "memory");
  }
  ~DefaultFloatEnvironment() {
    asm volatile("msr fpsr, %0" : : "r"(flags) : "memory");
    if (modes)
      asm volatile("msr fpcr, %0" : : "r"(modes) : "memory");
  }

  bool wasDefault() const { return modes == 0; }

private:
  uint64_t modes, flags;
#else
  DefaultFloatEnvironment() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }

  /// Standard C++ cannot tell.
  bool wasDefault() const { return false; }

private:
  std::fenv_t saved;
#endif
};

} // namespace subfloor

#endif // SUBFLOOR_SUPPORT_FLOATENVIRONMENT_H
