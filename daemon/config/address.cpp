#include "config/address.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace snaprelay::config {
namespace {

bool machine_has_ipv6() {
  const int probe = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (probe < 0) return errno != EAFNOSUPPORT;
  close(probe);
  return true;
}

}  // namespace

HostPort HostPort::parse(std::string_view text) { return {HostAndPort::parse(text)}; }

std::vector<Ip> resolve(const HostPort& address) {
  if (address.host.empty()) return {machine_has_ipv6() ? Ip{} : Ip::any_v4()};
  try {
    std::vector<Ip> ips = resolve_host(address.host);
    // A fixed order, so that a name server that rotates its answers changes nothing.
    std::sort(ips.begin(), ips.end(),
              [](const Ip& a, const Ip& b) { return a.is_v4() != b.is_v4() ? a.is_v4() : a < b; });
    return ips;
  } catch (const ResolveError& error) {
    throw Error(address.position, error.what());
  }
}

}  // namespace snaprelay::config
