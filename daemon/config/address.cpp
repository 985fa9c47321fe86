#include "config/address.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "address/syntax.hpp"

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

HostPort HostPort::parse_range(std::string_view text) {
  const size_t dash = text.find('-', std::min(text.rfind(':'), text.size()));
  if (dash == text.npos) return parse(text);
  HostPort range = parse(text.substr(0, dash));
  const std::optional<uint32_t> last = address_syntax::decimal(text.substr(dash + 1));
  if (!last || *last < range.port || *last > UINT16_MAX) {
    address_syntax::refuse(text, "needs a range from a lower port to a higher, as in 7000-7019");
  }
  range.port_count = static_cast<uint16_t>(*last - range.port + 1);
  return range;
}

std::string HostPort::text() const {
  return HostAndPort::text() + (port_count > 1 ? "-" + std::to_string(port + port_count - 1) : "");
}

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
