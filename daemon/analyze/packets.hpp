#pragma once

#include <array>
#include <bitset>
#include <compare>
#include <list>
#include <map>
#include <optional>
#include <string>

#include "analyze/copies.hpp"
#include "analyze/protocols.hpp"
#include "base/bytes.hpp"
#include "base/time.hpp"

namespace snaprelay::analyze {

struct Peer {
  /// An IPv4 address has the first four bytes.
  std::array<uint8_t, 16> address{};
  bool ipv6 = false;
  uint16_t port = 0;

  auto operator<=>(const Peer&) const = default;
  bool is_multicast() const { return ipv6 ? address[0] == 0xff : address[0] >> 4 == 14; }
  /// Behind a NAT, or on one LAN or machine.
  bool is_private() const;
  std::string text() const;
};

struct Datagram {
  Peer from;
  Peer to;
  Instant time;
  Bytes payload;
  /// Its link header says that it went to the whole LAN.
  bool broadcast = false;
};

struct CapturedPacket {
  Bytes bytes;
  Instant time;
  /// One of libpcap's DLT_ values.
  int link_type = 0;
  uint32_t interface = 0;
};

/// What a capture holds besides whole UDP datagrams.
struct Skipped {
  /// Cut off by the capture's snapshot length.
  uint64_t clipped = 0;
  /// Datagrams that lack an IP fragment.
  uint64_t incomplete = 0;
  /// Logged more than once.
  uint64_t repeated = 0;
  uint64_t malformed = 0;
  /// Packets that are not UDP, by what they are.
  std::map<Protocol, uint64_t> other;
  /// Packets of a link type that we do not read, and the last such type.
  uint64_t foreign = 0;
  int foreign_link_type = 0;
};

/// Finds the UDP datagrams in captured packets, and joins IP fragments.
class PacketParser {
 public:
  static constexpr size_t kMaxUnfinished = 256;

  explicit PacketParser(bool all_repeats = false) : copies_(all_repeats) {}

  /// The payload is valid until the next call, while the packet's bytes are.
  std::optional<Datagram> parse(const CapturedPacket& packet);
  const CopyFilter& copies() const { return copies_; }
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

  /// Each of these two steps over headers, and is false unless IP follows.
  bool skip_link_header(const CapturedPacket& packet, Reader& in, bool& broadcast);
  bool reaches_ip(uint16_t ether_type, Reader& in);
  std::nullopt_t skip(Protocol protocol);
  std::nullopt_t skip_malformed();
  std::optional<Datagram> parse_ipv4(Bytes packet, Instant time);
  std::optional<Datagram> parse_ipv6(Bytes packet, Instant time);
  std::optional<Datagram> parse_udp(Datagram datagram, Fragment fragment, bool clipped);
  bool reassemble(Datagram& datagram, Fragment fragment);
  bool is_copy(const Datagram& datagram, Fragment fragment);

  /// Tells apart the interfaces that packets were seen on.
  uint64_t interface_ = 0;
  CopyFilter copies_;
  std::list<Unfinished> unfinished_;
  Buffer joined_;
  Skipped skipped_;
};

}  // namespace snaprelay::analyze
