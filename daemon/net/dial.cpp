#include "net/dial.hpp"

#include <bitset>
#include <fstream>

#include "base/random.hpp"
#include "net/event_loop.hpp"
#include "net/socket.hpp"

namespace snaprelay::net {
namespace {

constexpr int kDerivedPortTries = 4;
/// Room for a burst of the largest frames. The kernel only charges for what is queued.
constexpr int kUpstreamBufferBytes = 2 << 20;

/// An operator may reserve a port for a new game server while the relay runs.
constexpr Duration kPortSettingsLife = std::chrono::seconds(1);

/// The ports that the kernel itself would hand out.
class EphemeralPorts {
 public:
  void refresh(Instant now) {
    if (now < fresh_until_) return;
    fresh_until_ = now + kPortSettingsLife;
    std::ifstream range("/proc/sys/net/ipv4/ip_local_port_range");
    std::ifstream list("/proc/sys/net/ipv4/ip_local_reserved_ports");
    // Descriptors may have run out, and then the last reading is the best there is.
    if (!range || !list) return;
    known_ = range >> first_ >> last_ && first_ <= last_;
    reserved_.reset();
    // Such as "8080,27960-27970".
    for (uint16_t first = 0; list >> first; list.ignore()) {
      uint16_t last = first;
      if (list.peek() == '-') list.ignore() >> last;
      for (size_t port = first; port <= last; ++port) reserved_.set(port);
    }
  }

  /// Nothing if the port is reserved, or if a sandbox hides which are.
  std::optional<uint16_t> pick(Random& dice) const {
    if (!known_) return std::nullopt;
    const uint16_t port = first_ + dice.below(last_ - first_ + 1);
    return reserved_[port] ? std::nullopt : std::optional(port);
  }

 private:
  Instant fresh_until_{};
  bool known_ = false;
  uint16_t first_ = 0;
  uint16_t last_ = 0;
  std::bitset<65536> reserved_;
};

// The kernel gives out the lowest free number, so a high one means that few are left.
bool eats_into_spare_descriptors(int fd) {
  const long limit = sysconf(_SC_OPEN_MAX);
  return fd >= limit - std::min(kSpareDescriptors, limit / 8);
}

Descriptor source_socket(const Ip& source) {
  Descriptor socket = udp_socket(source.is_v4() ? AF_INET : AF_INET6);
  // Unlike IPv4, IPv6 does not count a range with a `local` route as the machine's own.
  if (socket && !source.is_v4() && !source.is_wildcard()) {
    set_option(socket.get(), IPPROTO_IP, IP_FREEBIND, 1);
  }
  return socket;
}

bool bind_source(int socket, const Ip& source, uint16_t upstream_port, uint64_t port_seed) {
  thread_local EphemeralPorts ports;
  ports.refresh(read_clock());
  Random dice(port_seed);
  for (int i = 0; i < kDerivedPortTries; ++i) {
    // Taking the port of a local server that is down would keep it from coming back.
    const std::optional<uint16_t> port = ports.pick(dice);
    if (port && port != upstream_port && bind_to(socket, {source, *port})) return true;
  }
  return bind_to(socket, {source, 0});
}

}  // namespace

Dialled dial(const Address& upstream, const std::optional<Ip>& source, uint64_t port_seed) {
  using metrics::DropReason;
  const Ip from = source.value_or(upstream.ip.is_v4() ? to_ip(in_addr{}) : Ip{});
  Descriptor socket = source_socket(from);
  if (!socket && errno == EAFNOSUPPORT) return {{}, DropReason::upstream_unreachable, errno};
  if (!socket) return {{}, DropReason::no_descriptors, errno};
  if (eats_into_spare_descriptors(socket.get())) return {{}, DropReason::no_descriptors, EMFILE};
  if (!bind_source(socket.get(), from, upstream.port, port_seed)) {
    return {{}, DropReason::no_ports, errno};
  }
  const SocketAddress to = upstream.to_socket();
  if (connect(socket.get(), &to.any, to.size()) != 0) {
    return {{}, DropReason::upstream_unreachable, errno};
  }
  request_buffers(socket.get(), kUpstreamBufferBytes);
  return {std::move(socket)};
}

std::optional<Ip> source_towards(const Address& upstream) {
  const Descriptor socket = udp_socket(upstream.ip.is_v4() ? AF_INET : AF_INET6);
  const SocketAddress to = upstream.to_socket();
  if (!socket || connect(socket.get(), &to.any, to.size()) != 0) return std::nullopt;
  return local_address(socket.get()).ip;
}

int check_source(const Ip& source) {
  const Descriptor socket = source_socket(source);
  // Having no port to spare just now is not the address's fault.
  return socket && (bind_to(socket.get(), {source, 0}) || errno == EADDRINUSE) ? 0 : errno;
}

}  // namespace snaprelay::net
