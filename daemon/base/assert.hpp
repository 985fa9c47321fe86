#pragma once

namespace snaprelay {

/// Prints the condition and its place, and aborts.
[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

}  // namespace snaprelay

/// Guards one of our own invariants, in every build. Never use it on input from a network or a
/// file.
#define SNAPRELAY_ASSERT(condition)   \
  ((condition) ? static_cast<void>(0) \
               : ::snaprelay::assertion_failed(#condition, __FILE__, __LINE__))
