#pragma once

#include "net/address.hpp"

// Version 2 of the PROXY protocol, by which a proxy tells the next hop who the client is.
namespace snaprelay::net {

inline constexpr std::array<uint8_t, 12> kProxySignature = {0x0d, 0x0a, 0x0d, 0x0a, 0x00, 0x0d,
                                                            0x0a, 0x51, 0x55, 0x49, 0x54, 0x0a};
/// The signature, version and command, family and transport, and the length of the rest.
inline constexpr size_t kProxyFixedBytes = 16;

/// Who a client is, and where it thinks it is sending.
struct Origin {
  Address source;
  Address destination;

  bool operator==(const Origin&) const = default;
};

struct ProxyHeader {
  /// Nothing if the proxy speaks for itself, as in a health check.
  std::optional<Origin> origin;
  Bytes payload;
};

bool has_proxy_signature(Bytes datagram);
/// Nothing unless the datagram starts with a sound header. Extensions are skipped.
std::optional<ProxyHeader> read_proxy_header(Bytes datagram);
void write_proxy_header(const Origin& origin, Buffer& out);

}  // namespace snaprelay::net
