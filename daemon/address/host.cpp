#include "address/host.hpp"

#ifndef _WIN32
#include <netdb.h>
#endif

#include <algorithm>
#include <memory>

#include "address/socket_address.hpp"
#include "address/syntax.hpp"

namespace snaprelay {
namespace {

constexpr size_t kMaxHostNameBytes = 253;
constexpr const char* kNeitherAddressNorName =
    "has neither an IP address nor a host name before its port";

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

}  // namespace

HostAndPort HostAndPort::split(std::string_view text) {
  using address_syntax::decimal;
  using address_syntax::refuse;
  if (text.find("://") != text.npos) refuse(text, "is a URL; write only host:port");
  const size_t colon = text.rfind(':');
  if (colon == text.npos && decimal(text)) {
    const std::string port(text);
    refuse(text, "needs a host; write 127.0.0.1:" + port + ", or :" + port +
                     " to listen on every address");
  }
  if (colon == text.npos || text.ends_with(']')) refuse(text, "needs a port: host:port");
  std::string_view host = text.substr(0, colon);
  if (host.size() > 2 && host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
    if (!Ip::parse(host)) refuse(text, "has no IPv6 address in its brackets");
  } else if (host.find(':') != host.npos) {
    refuse(text, "is not host:port; an IPv6 address goes in brackets, as in \"[::1]:7777\"");
  }
  const std::optional<uint32_t> port = decimal(text.substr(colon + 1));
  if (!port || *port < 1 || *port > UINT16_MAX) refuse(text, "needs a port from 1 to 65535");
  if (host.find_first_of("[] ") != host.npos) refuse(text, kNeitherAddressNorName);

  const std::optional<Ip> ip = Ip::parse(host);
  return {ip ? ip->text() : host == "*" ? "" : lower(host), static_cast<uint16_t>(*port)};
}

HostAndPort HostAndPort::parse(std::string_view text) {
  HostAndPort address = split(text);
  if (address.is_name() && !is_host_name(address.host)) {
    address_syntax::refuse(text, kNeitherAddressNorName);
  }
  return address;
}

bool HostAndPort::is_name() const { return !host.empty() && !Ip::parse(host); }

std::string HostAndPort::text() const {
  return (host.find(':') == host.npos ? host : "[" + host + "]") + ":" + std::to_string(port);
}

std::vector<Ip> resolve_host(const std::string& host) {
  if (const std::optional<Ip> ip = Ip::parse(host)) return {*ip};
  addrinfo hints{};
  hints.ai_socktype = SOCK_DGRAM;
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &first); error != 0) {
    throw ResolveError("cannot resolve " + quote(host) + ": " + gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  std::vector<Ip> ips;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
      if (entry->ai_family != family) continue;
      const Ip ip = to_ip(*entry->ai_addr);
      if (std::find(ips.begin(), ips.end(), ip) == ips.end()) ips.push_back(ip);
    }
  }
  return ips;
}

}  // namespace snaprelay
