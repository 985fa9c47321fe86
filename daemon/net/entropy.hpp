#pragma once

#include <sys/random.h>

#include <cerrno>
#include <system_error>

namespace snaprelay::net {

/// An integer or a small array from the system's random source.
template <typename Value>
Value entropy() {
  static_assert(sizeof(Value) <= 256, "a larger read may be cut short");
  Value value{};
  while (getrandom(&value, sizeof value, 0) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "getrandom");
  }
  return value;
}

}  // namespace snaprelay::net
