#pragma once

#include <cstddef>

// An MTU here is the largest UDP payload that the link sends.
namespace snaprelay::link {

inline constexpr size_t kMinMtu = 256;
/// What nearly every path carries. A link starts with it.
inline constexpr size_t kBaseMtu = 1200;
/// What Ethernet's 1,500 bytes leave after the UDP and IP headers.
inline constexpr size_t kEthernetMtuIpv4 = 1472;
inline constexpr size_t kEthernetMtuIpv6 = 1452;
/// As a setting: up to Ethernet's size, and up to kBaseMtu with a peer of version 1.
inline constexpr size_t kAutoMtu = 0;

}  // namespace snaprelay::link
