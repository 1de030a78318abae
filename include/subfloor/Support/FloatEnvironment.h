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
  DefaultFloatEnvironment() {
    constexpr uint32_t kFlags = 0x3F, kDefaultModes = 0x1F80;
    if ((saved & ~kFlags) != kDefaultModes)
      write(kDefaultModes);
  }
  ~DefaultFloatEnvironment() {
    if (read() != saved)
      write(saved);
  }

private:
  static uint32_t read() {
    uint32_t state;
    asm volatile("stmxcsr %0" : "=m"(state) : : "memory");
    return state;
  }
  static void write(uint32_t state) {
    asm volatile("ldmxcsr %0" : : "m"(state) : "memory");
  }

  uint32_t saved = read();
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

private:
  uint64_t modes, flags;
#else
  DefaultFloatEnvironment() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
#endif
};

} // namespace subfloor

#endif // SUBFLOOR_SUPPORT_FLOATENVIRONMENT_H
