#include "address/ip.hpp"

#ifndef _WIN32
#include <arpa/inet.h>
#include <net/if.h>
#endif

#include <algorithm>

#include "address/socket_address.hpp"
#include "address/syntax.hpp"
#include "base/assert.hpp"

namespace snaprelay {
namespace {

constexpr std::array<uint8_t, 12> kMappedPrefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr int kMappedPrefixBits = 96;
constexpr uint8_t kLoopbackNetwork = 127;

Ip first_bits(Ip ip, int bits) {
  for (uint8_t& byte : ip.bytes) {
    byte &= static_cast<uint8_t>(0xff00 >> std::clamp(bits, 0, 8));
    bits -= 8;
  }
  ip.scope = 0;
  return ip;
}

/// 0 if there is no such interface. Windows writes zones as numbers only.
uint32_t zone_index(const std::string& zone) {
#ifdef _WIN32
  return address_syntax::decimal(zone).value_or(0);
#else
  const std::optional<uint32_t> number = address_syntax::decimal(zone);
  return number ? *number : if_nametoindex(zone.c_str());
#endif
}

}  // namespace

std::optional<Ip> Ip::parse(std::string_view text) {
  const size_t percent = text.find('%');
  const std::string address(text.substr(0, percent));
  in_addr v4{};
  if (percent == text.npos && inet_pton(AF_INET, address.c_str(), &v4) == 1) return to_ip(v4);
  Ip ip;
  if (inet_pton(AF_INET6, address.c_str(), ip.bytes.data()) != 1) return std::nullopt;
  if (percent == text.npos) return ip;
  ip.scope = zone_index(std::string(text.substr(percent + 1)));
  return ip.scope != 0 ? std::optional(ip) : std::nullopt;
}

Ip Ip::of_bytes(Bytes raw, uint32_t scope) {
  Ip ip{.scope = scope};
  SNAPRELAY_ASSERT(raw.size() <= ip.bytes.size());
  std::copy(kMappedPrefix.begin(), kMappedPrefix.end(), ip.bytes.begin());
  std::copy_backward(raw.begin(), raw.end(), ip.bytes.end());
  return ip;
}

Ip Ip::any_v4() { return of_bytes({}); }

Ip Ip::loopback_v4() { return of_bytes(std::array<uint8_t, 4>{kLoopbackNetwork, 0, 0, 1}); }

bool Ip::is_v4() const {
  return std::equal(kMappedPrefix.begin(), kMappedPrefix.end(), bytes.begin());
}

bool Ip::is_wildcard() const { return bytes == Ip{}.bytes || bytes == any_v4().bytes; }

bool Ip::is_loopback() const {
  constexpr std::array<uint8_t, 16> kLoopbackV6 = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
  return is_v4() ? raw()[0] == kLoopbackNetwork : bytes == kLoopbackV6;
}

Bytes Ip::raw() const { return Bytes(bytes).subspan(is_v4() ? kMappedPrefix.size() : 0); }

std::string Ip::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(is_v4() ? AF_INET : AF_INET6, raw().data(), text.data(), text.size());
  return text.data() + (scope != 0 ? "%" + std::to_string(scope) : "");
}

std::string Address::text() const {
  return (ip.is_v4() ? ip.text() : "[" + ip.text() + "]") + ":" + std::to_string(port);
}

Cidr Cidr::parse(std::string_view text) {
  using address_syntax::refuse;
  const size_t slash = text.find('/');
  const std::string_view address = text.substr(0, slash);
  const std::optional<Ip> ip = Ip::parse(address);
  if (!ip) refuse(text, "is not a network such as 192.0.2.0/24 or 2001:db8::/32");
  const uint32_t width = address.find(':') == address.npos ? 32 : 128;
  const auto bits = slash == text.npos ? width : address_syntax::decimal(text.substr(slash + 1));
  if (!bits || *bits > width) {
    refuse(text, "needs a prefix length from 0 to " + std::to_string(width));
  }
  const int prefix_bits = static_cast<int>(*bits + 128 - width);
  const Cidr cidr{first_bits(*ip, prefix_bits), prefix_bits};
  if (cidr.network.bytes != ip->bytes) {
    refuse(text, "has bits set past its prefix; write " + cidr.text() + " for the network, or " +
                     ip->text() + " for the one address");
  }
  return cidr;
}

bool Cidr::contains(const Ip& ip) const {
  return ip.is_v4() == network.is_v4() && first_bits(ip, prefix_bits) == network;
}

std::string Cidr::text() const {
  return network.text() + "/" +
         std::to_string(prefix_bits - (network.is_v4() ? kMappedPrefixBits : 0));
}

bool contains(std::span<const Cidr> networks, const Ip& ip) {
  return std::any_of(networks.begin(), networks.end(),
                     [&](const Cidr& network) { return network.contains(ip); });
}

}  // namespace snaprelay
