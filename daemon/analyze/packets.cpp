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
constexpr uint16_t kPppoeSessionEtherType = 0x8864;
/// Its version, type, code, session and length.
constexpr size_t kPppoeHeaderBytes = 6;
constexpr uint16_t kIpv4InPpp = 0x21;
constexpr uint16_t kIpv6InPpp = 0x57;
/// What a cooked header calls a packet to the whole LAN.
constexpr uint8_t kSllBroadcast = 1;

uint16_t network_u16(Reader& in) { return __builtin_bswap16(in.u16()); }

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

bool Peer::is_private() const {
  static const std::array networks = {Cidr::parse("10.0.0.0/8"),    Cidr::parse("100.64.0.0/10"),
                                      Cidr::parse("127.0.0.0/8"),   Cidr::parse("169.254.0.0/16"),
                                      Cidr::parse("172.16.0.0/12"), Cidr::parse("192.168.0.0/16"),
                                      Cidr::parse("::1"),           Cidr::parse("fc00::/7"),
                                      Cidr::parse("fe80::/10")};
  return contains(networks, Ip::of_bytes(Bytes(address).first(ipv6 ? 16 : 4)));
}

std::nullopt_t PacketParser::skip(Protocol protocol) {
  ++skipped_.other[protocol];
  return std::nullopt;
}

std::nullopt_t PacketParser::skip_malformed() {
  ++skipped_.malformed;
  return std::nullopt;
}

bool PacketParser::reaches_ip(uint16_t ether_type, Reader& in) {
  while (std::ranges::count(kVlanEtherTypes, ether_type) != 0) {
    in.raw(2);
    ether_type = network_u16(in);
  }
  if (ether_type == kIpv4EtherType || ether_type == kIpv6EtherType) return true;
  if (ether_type == kPppoeSessionEtherType) {
    in.raw(kPppoeHeaderBytes);
    // A protocol's number is odd, and PPP may leave out a high byte of 0.
    uint16_t protocol = in.u8();
    if (protocol % 2 == 0) protocol = protocol << 8 | in.u8();
    if (protocol == kIpv4InPpp || protocol == kIpv6InPpp) return true;
  }
  skip(Protocol::in_ethernet(ether_type));
  return false;
}

bool PacketParser::skip_link_header(const CapturedPacket& packet, Reader& in, bool& broadcast) {
  interface_ = packet.interface;
  switch (packet.link_type) {
    case DLT_EN10MB:
      broadcast = Reader(in.raw(kEthernetAddressBytes)).fixed(6) == 0xffffffffffff;
      return reaches_ip(network_u16(in), in);
    case DLT_LINUX_SLL: {
      const Bytes header = in.raw(kSllAddressBytes);
      broadcast = in.ok() && header[1] == kSllBroadcast;
      interface_ = hash_bytes(header, interface_);
      return reaches_ip(network_u16(in), in);
    }
    case DLT_LINUX_SLL2: {
      const uint16_t ether_type = network_u16(in);
      const Bytes header = in.raw(kSll2AddressBytes);
      broadcast = in.ok() && header[8] == kSllBroadcast;
      interface_ = hash_bytes(header, interface_);
      return reaches_ip(ether_type, in);
    }
    case DLT_NULL:
    case DLT_LOOP:
      in.raw(4);  // The address family, which each system numbers in its own way.
      return true;
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6:
      return true;
    default:
      ++skipped_.foreign;
      skipped_.foreign_link_type = packet.link_type;
      return false;
  }
}

std::optional<Datagram> PacketParser::parse(const CapturedPacket& packet) {
  Reader in(packet.bytes);
  bool broadcast = false;
  if (!skip_link_header(packet, in, broadcast)) return std::nullopt;
  const Bytes ip = in.rest();
  const int version = ip.empty() ? 0 : ip[0] >> 4;
  if (version != 4 && version != 6) return skip_malformed();
  std::optional<Datagram> datagram =
      version == 4 ? parse_ipv4(ip, packet.time) : parse_ipv6(ip, packet.time);
  if (datagram) datagram->broadcast = broadcast;
  return datagram;
}

std::optional<Datagram> PacketParser::parse_ipv4(Bytes packet, Instant time) {
  Reader in(packet);
  const size_t header_bytes = size_t{4} * (in.u16() & 0x0f);
  size_t total_bytes = network_u16(in);
  // Windows leaves the length to a network card that does segmentation.
  if (total_bytes == 0) total_bytes = packet.size();
  const uint16_t id = network_u16(in);
  const uint16_t place = network_u16(in);
  in.u8();
  const uint8_t protocol = in.u8();
  in.u16();
  Datagram datagram{read_peer(in, false), read_peer(in, false), time};
  if (protocol != kUdpProtocol) return skip(Protocol::in_ip(protocol));
  if (header_bytes < kIpv4HeaderBytes || total_bytes < header_bytes) return skip_malformed();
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
      if (next != kUdpProtocol) return skip(Protocol::in_ip(next));
    } else if (header == kHopByHopHeader || header == kRoutingHeader ||
               header == kDestinationHeader) {
      body.raw(8 * length + 6);
    } else {
      return skip(Protocol::in_ip(header));
    }
    if (!body.ok()) return skip_malformed();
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
  if (is_copy(datagram, fragment)) {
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
    return skip_malformed();
  datagram.payload = in.raw(size_bytes - kUdpHeaderBytes);
  if (!in.ok()) return skip_malformed();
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

bool PacketParser::is_copy(const Datagram& datagram, Fragment fragment) {
  const uint64_t route = hash_bytes(datagram.from.address, hash_bytes(datagram.to.address));
  const uint64_t content =
      hash_bytes(datagram.payload, route + (uint64_t{fragment.id} << 16) + fragment.offset_bytes);
  return copies_.is_copy({content, interface_, datagram.time, fragment.id != 0});
}

Skipped PacketParser::skipped() const {
  Skipped skipped = skipped_;
  skipped.incomplete += unfinished_.size();
  return skipped;
}

}  // namespace snaprelay::analyze
