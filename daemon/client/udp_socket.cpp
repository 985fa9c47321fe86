#include "client/udp_socket.hpp"

#ifndef _WIN32
#include <fcntl.h>
#include <unistd.h>
#endif

#include <cerrno>
#include <system_error>

#include "address/socket_address.hpp"
#include "base/assert.hpp"

namespace snaprelay::client {
namespace {

/// Holds what arrives during a long game frame, or a first snapshot of many fragments.
constexpr int kReceiveBufferBytes = 1 << 20;
/// Each error that a read reports stands for one ICMP message, and a flood of them must end too.
constexpr int kMaxErrorsPerRead = 256;

#ifdef _WIN32
using Handle = SOCKET;

int last_error() { return WSAGetLastError(); }

void close_handle(Handle handle) { closesocket(handle); }

bool make_private_and_non_blocking(Handle handle) {
  u_long on = 1;
  SetHandleInformation(reinterpret_cast<HANDLE>(handle), HANDLE_FLAG_INHERIT, 0);
  return ioctlsocket(handle, FIONBIO, &on) == 0;
}

/// Windows reports an ICMP error in place of a datagram, even on a socket that is not connected.
bool is_passing_error(int error) { return error == WSAECONNRESET || error == WSAENETRESET; }
#else
using Handle = int;

int last_error() { return errno; }

void close_handle(Handle handle) { ::close(handle); }

bool make_private_and_non_blocking(Handle handle) {
  return fcntl(handle, F_SETFD, FD_CLOEXEC) == 0 && fcntl(handle, F_SETFL, O_NONBLOCK) == 0;
}

bool is_passing_error(int error) { return error == EINTR; }
#endif

Handle native(int64_t handle) { return static_cast<Handle>(handle); }

bool set_option(int64_t handle, int level, int name, int value) {
  return setsockopt(native(handle), level, name, reinterpret_cast<const char*>(&value),
                    sizeof value) == 0;
}

int get_option(int64_t handle, int level, int name) {
  int value = 0;
  socklen_t size = sizeof value;
  getsockopt(native(handle), level, name, reinterpret_cast<char*>(&value), &size);
  return value;
}

struct Option {
  int level;
  int name;
  int value;
};

Option dont_fragment(bool v4) {
#if defined(__linux__)
  // Unlike IP_PMTUDISC_DO, this ignores the kernel's own guess, which may be out of date.
  return v4 ? Option{IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE}
            : Option{IPPROTO_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_PROBE};
#elif defined(_WIN32)
  return v4 ? Option{IPPROTO_IP, IP_DONTFRAGMENT, 1} : Option{IPPROTO_IPV6, IPV6_DONTFRAG, 1};
#else
  return v4 ? Option{IPPROTO_IP, IP_DONTFRAG, 1} : Option{IPPROTO_IPV6, IPV6_DONTFRAG, 1};
#endif
}

}  // namespace

#ifdef _WIN32
SocketLibrary::SocketLibrary() {
  WSADATA data;
  if (const int error = WSAStartup(MAKEWORD(2, 2), &data); error != 0) {
    throw std::system_error(error, std::system_category(), "cannot start Winsock");
  }
}

SocketLibrary::~SocketLibrary() { WSACleanup(); }
#else
SocketLibrary::SocketLibrary() = default;
SocketLibrary::~SocketLibrary() = default;
#endif

UdpSocket::UdpSocket(const Ip& like)
    : handle_(static_cast<int64_t>(socket(Address{like}.family(), SOCK_DGRAM, 0))) {
  if (handle_ == -1 || !make_private_and_non_blocking(native(handle_))) {
    const int error = last_error();
    if (handle_ != -1) close_handle(native(handle_));
    throw std::system_error(error, std::system_category(), "cannot open a UDP socket");
  }
  set_option(handle_, SOL_SOCKET, SO_RCVBUF, kReceiveBufferBytes);
#ifndef __linux__
  // The default on macOS refuses any datagram over 9,216 bytes.
  set_option(handle_, SOL_SOCKET, SO_SNDBUF, kReceiveBufferBytes);
#endif
}

UdpSocket::~UdpSocket() { close_handle(native(handle_)); }

// Connecting a UDP socket sends nothing, but fails without a route.
std::optional<Ip> UdpSocket::source_for(const Address& target) {
  try {
    const UdpSocket probe(target.ip);
    const SocketAddress raw = target.to_socket();
    if (::connect(native(probe.handle_), &raw.any, raw.size()) != 0) return std::nullopt;
    return probe.local_address().ip;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

bool UdpSocket::bind(const Address& own) const {
#ifdef _WIN32
  // Otherwise another program could take the port over.
  set_option(handle_, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, 1);
#endif
  const SocketAddress raw = own.to_socket();
  return ::bind(native(handle_), &raw.any, raw.size()) == 0;
}

void UdpSocket::bind_for(const Address& server) const {
  const Ip any = server.ip.is_v4() ? Ip::any_v4() : Ip{};
  const Ip loopback = server.ip.is_v4() ? Ip::loopback_v4() : server.ip;
  if (!bind({server.ip.is_loopback() ? loopback : any})) {
    throw std::system_error(last_error(), std::system_category(), "cannot take a UDP port");
  }
}

void UdpSocket::send_unfragmented(Bytes datagram, const Address& target) const {
  const Option option = dont_fragment(target.ip.is_v4());
  const int before = get_option(handle_, option.level, option.name);
  // A probe that went in fragments would prove a size that the path does not carry.
  if (!set_option(handle_, option.level, option.name, option.value)) return;
  send(datagram, target);
  set_option(handle_, option.level, option.name, before);
}

void UdpSocket::send(Bytes datagram, const Address& target) const {
  const SocketAddress raw = target.to_socket();
  sendto(native(handle_), as_text(datagram).data(), datagram.size(), 0, &raw.any, raw.size());
}

std::optional<UdpSocket::Datagram> UdpSocket::receive(std::span<uint8_t> room) const {
  SNAPRELAY_ASSERT(room.size() >= kMaxDatagramBytes);
  for (int i = 0; i < kMaxErrorsPerRead; ++i) {
    SocketAddress sender{};
    socklen_t sender_size = sizeof sender;
    const auto size = recvfrom(native(handle_), reinterpret_cast<char*>(room.data()), room.size(),
                               0, &sender.any, &sender_size);
    if (size >= 0) return Datagram{room.first(size), Address::of(sender)};
    if (!is_passing_error(last_error())) break;
  }
  return std::nullopt;
}

Address UdpSocket::local_address() const {
  SocketAddress own{};
  socklen_t size = sizeof own;
  getsockname(native(handle_), &own.any, &size);
  return Address::of(own);
}

}  // namespace snaprelay::client
