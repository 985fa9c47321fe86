#pragma once

#include <array>
#include <bitset>
#include <compare>
#include <list>
#include <optional>
#include <string>

#include "base/bytes.hpp"
#include "base/time.hpp"

namespace snaprelay::analyze {

struct Peer {
  /// An IPv4 address has the first four bytes.
  std::array<uint8_t, 16> address{};
  bool ipv6 = false;
  uint16_t port = 0;

  auto operator<=>(const Peer&) const = default;
  bool is_multicast() const { return ipv6 ? address[0] == 0xff : address[0] >= 224; }
  std::string text() const;
};

struct Datagram {
  Peer from;
  Peer to;
  Instant time;
  Bytes payload;
};

/// What a capture holds besides whole UDP datagrams.
struct Skipped {
  /// Cut off by the capture's snapshot length.
  uint64_t clipped = 0;
  /// Datagrams that lack an IP fragment.
  uint64_t incomplete = 0;
  /// Seen again on another interface.
  uint64_t repeated = 0;
  /// Packets of a link type that we do not read, and the last such type.
  uint64_t foreign = 0;
  int foreign_link_type = 0;
};

/// Finds the UDP datagrams in captured packets, and joins IP fragments.
class PacketParser {
 public:
  static constexpr size_t kMaxUnfinished = 256;

  struct Origin {
    /// One of libpcap's DLT_ values.
    int link_type = 0;
    uint32_t interface = 0;
  };

  /// The payload is valid until the next call, while `packet` is.
  std::optional<Datagram> parse(Bytes packet, Origin origin, Instant time);
  Skipped skipped() const;

 private:
  struct Fragment {
    uint32_t id = 0;
    size_t offset_bytes = 0;
    bool more = false;
  };
  struct Unfinished {
    Datagram datagram;
    uint32_t id = 0;
    Buffer bytes;
    /// In IP's units of 8 bytes.
    std::bitset<8192> present;
    std::optional<size_t> size_bytes;
  };
  struct Sighting {
    uint64_t content = 0;
    uint64_t interface = 0;
    Instant time;
  };

  std::optional<Datagram> parse_ipv4(Bytes packet, Instant time);
  std::optional<Datagram> parse_ipv6(Bytes packet, Instant time);
  std::optional<Datagram> parse_udp(Datagram datagram, Fragment fragment, bool clipped);
  bool reassemble(Datagram& datagram, Fragment fragment);
  bool seen_elsewhere(const Datagram& datagram, Fragment fragment);

  /// Tells apart the interfaces that packets were seen on.
  uint64_t interface_ = 0;
  std::array<Sighting, 16> sightings_{};
  size_t next_sighting_ = 0;
  std::list<Unfinished> unfinished_;
  Buffer joined_;
  Skipped skipped_;
};

}  // namespace snaprelay::analyze
