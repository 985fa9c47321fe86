#include "net/proxy_header.hpp"

#include <algorithm>

namespace snaprelay::net {
namespace {

constexpr uint8_t kProxyLocal = 0x20;
constexpr uint8_t kProxyRelayed = 0x21;
enum ProxyFamily : uint8_t { kProxyUnspecified, kProxyV4, kProxyV6, kProxyUnix };
constexpr uint8_t kProxyDatagram = 2;

uint16_t read_big_endian(Reader& in) { return ntohs(in.u16()); }

Ip read_proxy_ip(Reader& in, size_t size_bytes) { return Ip::of_bytes(in.raw(size_bytes)); }

}  // namespace

bool has_proxy_signature(Bytes datagram) {
  return datagram.size() >= kProxySignature.size() &&
         std::equal(kProxySignature.begin(), kProxySignature.end(), datagram.begin());
}

std::optional<ProxyHeader> read_proxy_header(Bytes datagram) {
  if (!has_proxy_signature(datagram)) return std::nullopt;
  Reader in(datagram.subspan(kProxySignature.size()));
  const uint8_t command = in.u8();
  const uint8_t protocol = in.u8();
  Reader block(in.raw(read_big_endian(in)));
  ProxyHeader header{.payload = in.rest()};
  if (!in.ok()) return std::nullopt;
  if (command == kProxyLocal) return header;

  const int family = protocol >> 4;
  if (command != kProxyRelayed || family > kProxyUnix || (protocol & 0xf) > kProxyDatagram) {
    return std::nullopt;
  }
  if (family != kProxyV4 && family != kProxyV6) return header;

  const size_t ip_bytes = family == kProxyV4 ? sizeof(in_addr) : sizeof(in6_addr);
  Origin& origin = header.origin.emplace();
  origin.source.ip = read_proxy_ip(block, ip_bytes);
  origin.destination.ip = read_proxy_ip(block, ip_bytes);
  origin.source.port = read_big_endian(block);
  origin.destination.port = read_big_endian(block);
  if (!block.ok()) return std::nullopt;
  return header;
}

void write_proxy_header(const Origin& origin, Buffer& out) {
  const bool v4 = origin.source.ip.is_v4() && origin.destination.ip.is_v4();
  const size_t ip_bytes = v4 ? sizeof(in_addr) : sizeof(in6_addr);
  Writer writer(out);
  writer.raw(kProxySignature);
  writer.u8(kProxyRelayed);
  writer.u8((v4 ? kProxyV4 : kProxyV6) << 4 | kProxyDatagram);
  writer.u16(htons(2 * (ip_bytes + sizeof(uint16_t))));
  writer.raw(Bytes(origin.source.ip.bytes).last(ip_bytes));
  writer.raw(Bytes(origin.destination.ip.bytes).last(ip_bytes));
  writer.u16(htons(origin.source.port));
  writer.u16(htons(origin.destination.port));
}

}  // namespace snaprelay::net
