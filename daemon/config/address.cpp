#include "config/address.hpp"

#include <arpa/inet.h>
#include <net/if.h>
#include <netdb.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>

namespace snaprelay::config {
namespace {

constexpr std::array<uint8_t, 12> kMappedPrefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr int kMappedPrefixBits = 96;
constexpr size_t kMaxHostNameBytes = 253;

[[noreturn]] void refuse_address(std::string_view text, const std::string& cause) {
  throw std::invalid_argument(quote(text) + " " + cause);
}

std::optional<uint32_t> plain_decimal(std::string_view text) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

Ip mapped_v4(in_addr address) {
  Ip ip;
  std::copy(kMappedPrefix.begin(), kMappedPrefix.end(), ip.bytes.begin());
  std::memcpy(&ip.bytes[kMappedPrefix.size()], &address, sizeof address);
  return ip;
}

Ip first_bits(Ip ip, int bits) {
  for (uint8_t& byte : ip.bytes) {
    byte &= static_cast<uint8_t>(0xff00 >> std::clamp(bits, 0, 8));
    bits -= 8;
  }
  ip.scope = 0;
  return ip;
}

bool is_host_name(std::string_view host) {
  // The resolver would read a name that ends in a number, such as "10.1" or "0x7f.1", as an
  // address.
  const std::string_view last_label = host.substr(host.rfind('.') + 1);
  const bool numeric =
      !last_label.empty() &&
      (last_label.starts_with("0x") || last_label.find_first_not_of("0123456789") == host.npos);
  return !numeric && host.size() <= kMaxHostNameBytes &&
         host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == host.npos;
}

bool machine_has_ipv6() {
  const int probe = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (probe < 0) return errno != EAFNOSUPPORT;
  close(probe);
  return true;
}

}  // namespace

std::optional<Ip> Ip::parse(std::string_view text) {
  const size_t percent = text.find('%');
  const std::string address(text.substr(0, percent));
  in_addr v4{};
  if (percent == text.npos && inet_pton(AF_INET, address.c_str(), &v4) == 1) return mapped_v4(v4);
  Ip ip;
  if (inet_pton(AF_INET6, address.c_str(), ip.bytes.data()) != 1) return std::nullopt;
  if (percent == text.npos) return ip;
  const std::string zone(text.substr(percent + 1));
  ip.scope = plain_decimal(zone).value_or(if_nametoindex(zone.c_str()));
  return ip.scope != 0 ? std::optional(ip) : std::nullopt;
}

Ip Ip::of(const sockaddr* address) {
  if (address->sa_family == AF_INET) {
    return mapped_v4(reinterpret_cast<const sockaddr_in*>(address)->sin_addr);
  }
  const auto* v6 = reinterpret_cast<const sockaddr_in6*>(address);
  Ip ip;
  std::memcpy(ip.bytes.data(), &v6->sin6_addr, ip.bytes.size());
  ip.scope = v6->sin6_scope_id;
  return ip;
}

bool Ip::is_v4() const {
  return std::equal(kMappedPrefix.begin(), kMappedPrefix.end(), bytes.begin());
}

bool Ip::is_wildcard() const { return bytes == Ip{}.bytes || bytes == mapped_v4({}).bytes; }

bool Ip::is_loopback() const {
  if (is_v4()) return bytes[kMappedPrefix.size()] == 127;
  return std::memcmp(bytes.data(), &in6addr_loopback, bytes.size()) == 0;
}

socklen_t Ip::to_sockaddr(uint16_t port, sockaddr_storage& out) const {
  out = {};
  if (is_v4()) {
    sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(port)};
    std::memcpy(&v4.sin_addr, &bytes[kMappedPrefix.size()], sizeof v4.sin_addr);
    std::memcpy(&out, &v4, sizeof v4);
    return sizeof v4;
  }
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_scope_id = scope};
  std::memcpy(&v6.sin6_addr, bytes.data(), bytes.size());
  std::memcpy(&out, &v6, sizeof v6);
  return sizeof v6;
}

std::string Ip::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes[is_v4() ? kMappedPrefix.size() : 0], text.data(),
            text.size());
  return text.data() + (scope != 0 ? "%" + std::to_string(scope) : "");
}

Cidr Cidr::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const std::string_view address = text.substr(0, slash);
  const std::optional<Ip> ip = Ip::parse(address);
  if (!ip) refuse_address(text, "is not a network such as 192.0.2.0/24 or 2001:db8::/32");
  const uint32_t width = address.find(':') == address.npos ? 32 : 128;
  const auto bits = slash == text.npos ? width : plain_decimal(text.substr(slash + 1));
  if (!bits || *bits > width) {
    refuse_address(text, "needs a prefix length from 0 to " + std::to_string(width));
  }
  const int prefix_bits = static_cast<int>(*bits + 128 - width);
  const Cidr cidr{first_bits(*ip, prefix_bits), prefix_bits};
  if (cidr.network.bytes != ip->bytes) {
    refuse_address(text, "has bits set past its prefix; write " + cidr.text() +
                             " for the network, or " + ip->text() + " for the one address");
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

HostPort HostPort::parse(std::string_view text) {
  if (const size_t scheme = text.find("://"); scheme != text.npos) {
    refuse_address(text, "is a URL; write only host:port");
  }
  const size_t colon = text.rfind(':');
  if (colon == text.npos && plain_decimal(text)) {
    const std::string port(text);
    refuse_address(text, "needs a host; write 127.0.0.1:" + port + ", or :" + port +
                             " to listen on every address");
  }
  if (colon == text.npos || text.ends_with(']')) refuse_address(text, "needs a port: host:port");
  std::string_view host = text.substr(0, colon);
  if (host.size() > 2 && host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
    if (!Ip::parse(host)) refuse_address(text, "has no IPv6 address in its brackets");
  } else if (host.find(':') != host.npos) {
    refuse_address(text,
                   "is not host:port; an IPv6 address goes in brackets, as in \"[::1]:7777\"");
  }
  const std::optional<uint32_t> port = plain_decimal(text.substr(colon + 1));
  if (!port || *port < 1 || *port > UINT16_MAX)
    refuse_address(text, "needs a port from 1 to 65535");

  HostPort address{.host = host == "*" ? "" : lower(host), .port = static_cast<uint16_t>(*port)};
  if (const std::optional<Ip> ip = Ip::parse(host)) {
    address.host = ip->text();
  } else if (!is_host_name(address.host)) {
    refuse_address(text, "has neither an IP address nor a host name before its port");
  }
  return address;
}

bool HostPort::is_name() const { return !host.empty() && !Ip::parse(host); }

std::string HostPort::text() const {
  return (host.find(':') == host.npos ? host : "[" + host + "]") + ":" + std::to_string(port);
}

std::vector<Ip> resolve(const HostPort& address) {
  if (address.host.empty()) return {machine_has_ipv6() ? Ip{} : mapped_v4({})};
  if (const std::optional<Ip> ip = Ip::parse(address.host)) return {*ip};

  const addrinfo hints{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_DGRAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(address.host.c_str(), nullptr, &hints, &first); error != 0) {
    throw Error(address.position,
                "cannot resolve " + quote(address.host) + ": " + gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  std::vector<Ip> ips;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    ips.push_back(Ip::of(entry->ai_addr));
  }
  // A fixed order, so that a name server that rotates its answers changes nothing.
  std::sort(ips.begin(), ips.end(),
            [](const Ip& a, const Ip& b) { return a.is_v4() != b.is_v4() ? a.is_v4() : a < b; });
  ips.erase(std::unique(ips.begin(), ips.end()), ips.end());
  return ips;
}

}  // namespace snaprelay::config
