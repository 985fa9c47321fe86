#pragma once

#include <string>
#include <string_view>

#include "address/host.hpp"

namespace snaprelay::connect {

/// As HostAndPort::parse(), but a port alone is on loopback, and port 0 asks for a free one.
inline HostAndPort parse_listen_address(std::string_view text) {
  std::string whole(text);
  if (!whole.empty() && whole.find_first_not_of("0123456789") == whole.npos) {
    whole.insert(0, "127.0.0.1:");
  }
  const bool any_port = whole.ends_with(":0");
  if (any_port) whole.back() = '1';
  HostAndPort address = HostAndPort::parse(whole);
  if (any_port) address.port = 0;
  if (address.host.empty()) address.host = "0.0.0.0";
  // Players type it, and a hosts file must not move it off loopback.
  if (address.host == "localhost") address.host = "127.0.0.1";
  return address;
}

}  // namespace snaprelay::connect
