#include "net/listener.hpp"

#include <system_error>

#include "net/error_queue.hpp"
#include "net/socket.hpp"
#include "net/steering.hpp"

namespace snaprelay::net {
namespace {

void require_socket_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

}  // namespace

Listener::Listener(const Address& address, size_t workers, std::vector<Descriptor> inherited)
    : address_(address), sockets_(std::move(inherited)) {
  // The first socket binds without SO_REUSEPORT, or it would quietly join another relay's group
  // and take half of its players.
  if (sockets_.empty()) sockets_.push_back(open(false));
  address_ = local_address(socket(0));
  grouped_ = std::max(workers, sockets_.size()) > 1;
  if (grouped_) require_socket_call(set_option(socket(0), SOL_SOCKET, SO_REUSEPORT, 1));
  while (sockets_.size() < workers) sockets_.push_back(open(true));
  sockets_.resize(workers);
  // To answer from an address that only a `local` route makes ours. IPv4 needs no permission.
  if (address_.family() == AF_INET6 && address_.ip.is_wildcard()) {
    for (const Descriptor& each : sockets_) set_option(each.get(), IPPROTO_IP, IP_FREEBIND, 1);
  }
  ask_for_reports(true);
}

// A failed start leaves copies of the sockets to the next process.
Listener::~Listener() { ask_for_reports(false); }

std::vector<Descriptor> Listener::release() {
  ask_for_reports(false);
  return std::exchange(sockets_, {});
}

// An earlier release has no room for a stamp beside the datagram's addresses.
void Listener::ask_for_reports(bool on) const {
  for (const Descriptor& each : sockets_) {
    report_errors(each.get(), address_.ip, on);
    set_option(each.get(), SOL_SOCKET, SO_TIMESTAMPNS, on ? 1 : 0);
  }
}

Descriptor Listener::open(bool shared) const {
  Descriptor opened = udp_socket(address_.family());
  require_socket_call(static_cast<bool>(opened));
  const int fd = opened.get();
  if (shared) require_socket_call(set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1));
  if (address_.ip.is_wildcard()) {
    require_socket_call(set_option(fd, IPPROTO_IP, IP_PKTINFO, 1));
    if (address_.family() == AF_INET6) {
      require_socket_call(set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0));
      require_socket_call(set_option(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1));
    }
  }
  require_socket_call(bind_to(fd, address_));
  return opened;
}

bool Listener::steer(bool by_connection_id) const {
  return !grouped_ || steer_group(socket(0), sockets_.size(), by_connection_id);
}

size_t Listener::discard_queued() const {
  // A flood could keep a socket from ever being empty.
  constexpr size_t kMostPerSocket = 1 << 16;
  size_t count = 0;
  for (const Descriptor& each : sockets_) {
    const size_t limit = count + kMostPerSocket;
    while (count < limit && recv(each.get(), nullptr, 0, MSG_DONTWAIT) >= 0) ++count;
  }
  return count;
}

size_t Listener::request_buffers(size_t size_bytes) const {
  size_t granted = 0;
  for (const Descriptor& each : sockets_) granted = net::request_buffers(each.get(), size_bytes);
  return granted;
}

}  // namespace snaprelay::net
