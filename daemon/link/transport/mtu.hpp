#pragma once

#include <cstddef>

// An MTU here is the largest UDP payload that the link sends.
namespace snaprelay::link {

inline constexpr size_t kMinMtu = 256;
/// What nearly every path carries.
inline constexpr size_t kBaseMtu = 1200;

}  // namespace snaprelay::link
