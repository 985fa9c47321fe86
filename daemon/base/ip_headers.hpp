#pragma once

#include <cstddef>

namespace snaprelay {

/// The IP and UDP headers in front of a datagram.
constexpr size_t udp_header_bytes(bool ipv6) { return ipv6 ? 48 : 28; }

/// All the headers of a datagram, on a path whose MTU of 1,500 makes IP cut up large ones.
constexpr size_t header_bytes(size_t payload_bytes, bool ipv6) {
  constexpr size_t kMtu = 1500;
  constexpr size_t kUdpBytes = 8;
  if (payload_bytes + udp_header_bytes(ipv6) <= kMtu) return udp_header_bytes(ipv6);
  // A fragment holds a multiple of 8 bytes, and on IPv6 has a fragment header too.
  const size_t fragment_header_bytes = ipv6 ? 48 : 20;
  const size_t fragment_bytes = (kMtu - fragment_header_bytes) / 8 * 8;
  const size_t fragments = (payload_bytes + kUdpBytes + fragment_bytes - 1) / fragment_bytes;
  return kUdpBytes + fragments * fragment_header_bytes;
}

}  // namespace snaprelay
