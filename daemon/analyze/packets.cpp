#include "analyze/packets.hpp"

#include <pcap/dlt.h>

#include <algorithm>

#include "address/ip.hpp"
#include "base/hash.hpp"

namespace snaprelay::analyze {
namespace {

constexpr uint8_t kUdpProtocol = 17;
constexpr uint8_t kHopByHopHeader = 0;
constexpr uint8_t kRoutingHeader = 43;
constexpr uint8_t kFragmentHeader = 44;
constexpr uint8_t kDestinationHeader = 60;
constexpr uint16_t kIpv4EtherType = 0x0800;
constexpr uint16_t kIpv6EtherType = 0x86dd;
/// 802.1Q, 802.1ad and the latter's forerunner.
constexpr std::array<uint16_t, 3> kVlanEtherTypes = {0x8100, 0x88a8, 0x9100};
/// What each link header holds beside its protocol.
constexpr size_t kEthernetAddressBytes = 12;
constexpr size_t kSllAddressBytes = 14;
constexpr size_t kSll2AddressBytes = 18;
constexpr size_t kIpv4HeaderBytes = 20;
constexpr size_t kUdpHeaderBytes = 8;
constexpr size_t kMaxIpBytes = 65535;
/// As in Linux. Later, an id belongs to another datagram.
constexpr Duration kReassemblyTime = std::chrono::seconds(30);
/// A packet crosses a bridge or a veth pair well within this.
constexpr Duration kForwardingTime = std::chrono::milliseconds(5);

uint16_t network_u16(Reader& in) { return __builtin_bswap16(in.u16()); }

/// Skips VLAN tags. False unless IP follows.
bool reaches_ip(uint16_t ether_type, Reader& in) {
  while (std::ranges::count(kVlanEtherTypes, ether_type) != 0) {
    in.raw(2);
    ether_type = network_u16(in);
  }
  return ether_type == kIpv4EtherType || ether_type == kIpv6EtherType;
}

Peer read_peer(Reader& in, bool ipv6) {
  Peer peer{.ipv6 = ipv6};
  const Bytes address = in.raw(ipv6 ? 16 : 4);
  std::copy(address.begin(), address.end(), peer.address.begin());
  return peer;
}

}  // namespace

std::string Peer::text() const {
  return Address{Ip::of_bytes(Bytes(address).first(ipv6 ? 16 : 4)), port}.text();
}

std::optional<Datagram> PacketParser::parse(Bytes packet, Origin origin, Instant time) {
  const int link_type = origin.link_type;
  interface_ = origin.interface;
  Reader in(packet);
  bool is_ip = true;
  if (link_type == DLT_EN10MB) {
    in.raw(kEthernetAddressBytes);
    is_ip = reaches_ip(network_u16(in), in);
  } else if (link_type == DLT_LINUX_SLL) {
    interface_ = hash_bytes(in.raw(kSllAddressBytes), interface_);
    is_ip = reaches_ip(network_u16(in), in);
  } else if (link_type == DLT_LINUX_SLL2) {
    const uint16_t ether_type = network_u16(in);
    interface_ = hash_bytes(in.raw(kSll2AddressBytes), interface_);
    is_ip = reaches_ip(ether_type, in);
  } else if (link_type == DLT_NULL || link_type == DLT_LOOP) {
    in.raw(4);  // The address family, which each system numbers in its own way.
  } else if (link_type != DLT_RAW && link_type != DLT_IPV4 && link_type != DLT_IPV6) {
    ++skipped_.foreign;
    skipped_.foreign_link_type = link_type;
    is_ip = false;
  }
  const Bytes ip = in.rest();
  if (!is_ip || ip.empty()) return std::nullopt;
  if (ip[0] >> 4 == 4) return parse_ipv4(ip, time);
  if (ip[0] >> 4 == 6) return parse_ipv6(ip, time);
  return std::nullopt;
}

std::optional<Datagram> PacketParser::parse_ipv4(Bytes packet, Instant time) {
  Reader in(packet);
  const size_t header_bytes = size_t{4} * (in.u16() & 0x0f);
  const size_t total_bytes = network_u16(in);
  const uint16_t id = network_u16(in);
  const uint16_t place = network_u16(in);
  in.u8();
  const bool is_udp = in.u8() == kUdpProtocol;
  in.u16();
  Datagram datagram{read_peer(in, false), read_peer(in, false), time};
  if (!is_udp || header_bytes < kIpv4HeaderBytes || total_bytes < header_bytes) return std::nullopt;
  in.raw(header_bytes - kIpv4HeaderBytes);
  datagram.payload = in.raw(total_bytes - header_bytes);
  return parse_udp(datagram, {id, size_t{8} * (place & 0x1fff), (place & 0x2000) != 0}, !in.ok());
}

std::optional<Datagram> PacketParser::parse_ipv6(Bytes packet, Instant time) {
  Reader in(packet);
  in.raw(4);
  const size_t body_bytes = network_u16(in);
  uint8_t next = in.u8();
  in.u8();
  Datagram datagram{read_peer(in, true), read_peer(in, true), time};
  const bool clipped = !in.ok() || in.remaining() < body_bytes;
  Reader body(in.raw(std::min(body_bytes, in.remaining())));
  Fragment fragment;
  while (next != kUdpProtocol) {
    const uint8_t header = next;
    next = body.u8();
    const size_t length = body.u8();
    if (header == kFragmentHeader) {
      const uint16_t place = network_u16(body);
      fragment = {body.u32(), place & 0xfff8U, (place & 1) != 0};
      if (next != kUdpProtocol) return std::nullopt;
    } else if (header == kHopByHopHeader || header == kRoutingHeader ||
               header == kDestinationHeader) {
      body.raw(8 * length + 6);
    } else {
      return std::nullopt;
    }
    if (!body.ok()) return std::nullopt;
  }
  datagram.payload = body.rest();
  return parse_udp(datagram, fragment, clipped);
}

std::optional<Datagram> PacketParser::parse_udp(Datagram datagram, Fragment fragment,
                                                bool clipped) {
  if (clipped) {
    ++skipped_.clipped;
    return std::nullopt;
  }
  if (seen_elsewhere(datagram, fragment)) {
    ++skipped_.repeated;
    return std::nullopt;
  }
  if ((fragment.more || fragment.offset_bytes > 0) && !reassemble(datagram, fragment)) {
    return std::nullopt;
  }
  Reader in(datagram.payload);
  datagram.from.port = network_u16(in);
  datagram.to.port = network_u16(in);
  const size_t size_bytes = network_u16(in);
  in.u16();  // With offloading, the checksums of a sender's own packets are wrong.
  if (size_bytes < kUdpHeaderBytes || size_bytes - kUdpHeaderBytes > kMaxFrameBytes)
    return std::nullopt;
  datagram.payload = in.raw(size_bytes - kUdpHeaderBytes);
  if (!in.ok()) return std::nullopt;
  return datagram;
}

bool PacketParser::reassemble(Datagram& datagram, Fragment fragment) {
  const size_t end = fragment.offset_bytes + datagram.payload.size();
  if (end > kMaxIpBytes || (fragment.more && end % 8 != 0)) return false;
  while (!unfinished_.empty() &&
         (unfinished_.size() > kMaxUnfinished ||
          datagram.time - unfinished_.front().datagram.time > kReassemblyTime)) {
    unfinished_.pop_front();
    ++skipped_.incomplete;
  }
  auto whole = std::find_if(unfinished_.begin(), unfinished_.end(), [&](const Unfinished& other) {
    return other.id == fragment.id && other.datagram.from == datagram.from &&
           other.datagram.to == datagram.to;
  });
  if (whole == unfinished_.end()) whole = unfinished_.insert(whole, {datagram, fragment.id});

  whole->bytes.resize(std::max(whole->bytes.size(), end));
  std::copy(datagram.payload.begin(), datagram.payload.end(),
            whole->bytes.begin() + fragment.offset_bytes);
  for (size_t unit = fragment.offset_bytes / 8; unit * 8 < end; ++unit) whole->present.set(unit);
  if (!fragment.more) whole->size_bytes = end;
  if (whole->size_bytes != whole->bytes.size() ||
      whole->present.count() * 8 < whole->bytes.size()) {
    return false;
  }
  joined_ = std::move(whole->bytes);
  unfinished_.erase(whole);
  datagram.payload = joined_;
  return true;
}

/// Left in, a copy of the frame before would flatter every codec.
bool PacketParser::seen_elsewhere(const Datagram& datagram, Fragment fragment) {
  const uint64_t route = hash_bytes(datagram.from.address, hash_bytes(datagram.to.address));
  const uint64_t content =
      hash_bytes(datagram.payload, route + (uint64_t{fragment.id} << 16) + fragment.offset_bytes);
  for (const Sighting& sighting : sightings_) {
    if (sighting.content == content && sighting.interface != interface_ &&
        datagram.time - sighting.time < kForwardingTime) {
      return true;
    }
  }
  sightings_[next_sighting_++ % sightings_.size()] = {content, interface_, datagram.time};
  return false;
}

Skipped PacketParser::skipped() const {
  Skipped skipped = skipped_;
  skipped.incomplete += unfinished_.size();
  return skipped;
}

}  // namespace snaprelay::analyze
