#include "client/system.hpp"

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
// It needs the types of those above.
#include <bcrypt.h>
#else
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>
#endif

#include <cerrno>
#include <charconv>
#include <cstring>
#include <string>

#include "client/failure.hpp"

namespace snaprelay::client {
namespace {

#ifdef _WIN32
using Handle = SOCKET;
constexpr Handle kNoHandle = INVALID_SOCKET;

struct Network {
  Network() {
    WSADATA data;
    require(WSAStartup(MAKEWORD(2, 2), &data) == 0, SNAPRELAY_ERROR_SOCKET);
  }
  ~Network() { WSACleanup(); }
};

void close_handle(Handle handle) { closesocket(handle); }

bool prepare(Handle handle) {
  u_long on = 1;
  SetHandleInformation(reinterpret_cast<HANDLE>(handle), HANDLE_FLAG_INHERIT, 0);
  return ioctlsocket(handle, FIONBIO, &on) == 0;
}

/// Windows reports an ICMP error even on a socket that is not connected.
bool worth_retrying() {
  return WSAGetLastError() == WSAECONNRESET || WSAGetLastError() == WSAENETRESET;
}

bool fill_randomly(link::Seed& seed) {
  return BCryptGenRandom(nullptr, seed.data(), seed.size(), BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0;
}
#else
using Handle = int;
constexpr Handle kNoHandle = -1;

struct Network {};

void close_handle(Handle handle) { ::close(handle); }

bool prepare(Handle handle) {
  return fcntl(handle, F_SETFD, FD_CLOEXEC) == 0 && fcntl(handle, F_SETFL, O_NONBLOCK) == 0;
}

bool worth_retrying() { return errno == EINTR; }

bool fill_randomly(link::Seed& seed) { return getentropy(seed.data(), seed.size()) == 0; }
#endif

/// Holds what arrives during a long game frame, or a first snapshot of many fragments.
constexpr int kReceiveBufferBytes = 1 << 20;
constexpr int kMostStrangersPerRead = 256;

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Addresses resolve(std::string_view address) {
  const size_t colon = address.rfind(':');
  require(colon != std::string_view::npos, SNAPRELAY_ERROR_ADDRESS);
  std::string host(address.substr(0, colon));
  const std::string port(address.substr(colon + 1));
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  uint16_t number = 0;
  const char* end = port.data() + port.size();
  require(std::from_chars(port.data(), end, number).ptr == end && number != 0 && !host.empty() &&
              host.find_first_of(bracketed ? "[] " : ":[] ") == std::string::npos,
          SNAPRELAY_ERROR_ADDRESS);

  addrinfo hints{};
  hints.ai_socktype = SOCK_DGRAM;
  hints.ai_flags = bracketed ? AI_NUMERICHOST : 0;
  addrinfo* found = nullptr;
  require(getaddrinfo(host.c_str(), port.c_str(), &hints, &found) == 0,
          bracketed ? SNAPRELAY_ERROR_ADDRESS : SNAPRELAY_ERROR_RESOLVE);
  return {found, freeaddrinfo};
}

/// Connecting a UDP socket sends nothing, but fails without a route.
bool has_route(const addrinfo& address) {
  const Handle probe = socket(address.ai_family, SOCK_DGRAM, 0);
  if (probe == kNoHandle) return false;
  const bool routed = connect(probe, address.ai_addr, address.ai_addrlen) == 0;
  close_handle(probe);
  return routed;
}

/// IPv4 comes first: a route that listens on 0.0.0.0 often has a name with both kinds of address.
const addrinfo& choose(const Addresses& addresses) {
  for (const int family : {AF_INET, AF_INET6}) {
    for (const addrinfo* each = addresses.get(); each; each = each->ai_next) {
      if (each->ai_family == family && has_route(*each)) return *each;
    }
  }
  throw Failure(SNAPRELAY_ERROR_SOCKET);
}

union PeerAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;

  socklen_t size() const { return any.sa_family == AF_INET ? sizeof v4 : sizeof v6; }
  bool is(const PeerAddress& other) const {
    if (any.sa_family == AF_INET) {
      return v4.sin_port == other.v4.sin_port && v4.sin_addr.s_addr == other.v4.sin_addr.s_addr;
    }
    return v6.sin6_port == other.v6.sin6_port &&
           IN6_ARE_ADDR_EQUAL(&v6.sin6_addr, &other.v6.sin6_addr);
  }
};

}  // namespace

link::Seed system_seed() {
  link::Seed seed{};
  require(fill_randomly(seed), SNAPRELAY_ERROR_SYSTEM);
  return seed;
}

struct Socket::Parts {
  ~Parts() {
    if (handle != kNoHandle) close_handle(handle);
  }

  Network network;
  Handle handle = kNoHandle;
  PeerAddress server{};
  std::array<char, 65536> packet{};
};

Socket::Socket(std::string_view address) : parts_(std::make_unique<Parts>()) {
  const Addresses addresses = resolve(address);
  const addrinfo& server = choose(addresses);
  std::memcpy(&parts_->server, server.ai_addr, server.ai_addrlen);
  parts_->handle = socket(server.ai_family, SOCK_DGRAM, 0);
  require(parts_->handle != kNoHandle && prepare(parts_->handle), SNAPRELAY_ERROR_SOCKET);
  setsockopt(parts_->handle, SOL_SOCKET, SO_RCVBUF,
             reinterpret_cast<const char*>(&kReceiveBufferBytes), sizeof kReceiveBufferBytes);
}

Socket::~Socket() = default;

void Socket::send(Bytes packet) const {
  sendto(parts_->handle, as_text(packet).data(), packet.size(), 0, &parts_->server.any,
         parts_->server.size());
}

std::optional<Bytes> Socket::receive() {
  for (int i = 0; i < kMostStrangersPerRead; ++i) {
    PeerAddress from{};
    socklen_t from_size = sizeof from;
    const auto size = recvfrom(parts_->handle, parts_->packet.data(), parts_->packet.size(), 0,
                               &from.any, &from_size);
    if (size < 0 && !worth_retrying()) break;
    if (size >= 0 && parts_->server.is(from)) {
      return as_bytes({parts_->packet.data(), static_cast<size_t>(size)});
    }
  }
  return std::nullopt;
}

int64_t Socket::handle() const { return static_cast<int64_t>(parts_->handle); }

}  // namespace snaprelay::client
