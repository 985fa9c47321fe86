#pragma once

#include <stdexcept>
#include <vector>

#include "address/ip.hpp"

namespace snaprelay {

/// An address as people write it.
struct HostAndPort {
  /// A name in lower case, or an address without brackets. Empty for ":7777" and "*:7777".
  std::string host;
  uint16_t port = 0;

  /// "host:port", "[v6]:port" or ":port". Throws std::invalid_argument, which says what to write.
  static HostAndPort parse(std::string_view text);
  /// As parse(), but leaves it to the resolver to judge a name, so that "127.1:7777" passes.
  static HostAndPort split(std::string_view text);

  /// Whether the host needs looking up, and so may change.
  bool is_name() const;
  std::string text() const;
};

/// what() is "cannot resolve "NAME": the resolver's reason".
class ResolveError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The addresses of a name or a literal: IPv4 first, and otherwise in the resolver's order. It
/// blocks. Throws ResolveError. On Windows, Winsock must have been started.
std::vector<Ip> resolve_host(const std::string& host);

}  // namespace snaprelay
