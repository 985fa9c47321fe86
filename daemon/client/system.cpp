#include "client/system.hpp"

#ifdef _WIN32
#include <winsock2.h>
// It needs the types of the header above.
#include <bcrypt.h>
#else
#include <sys/random.h>
#include <unistd.h>
#endif

#include "address/host.hpp"
#include "client/failure.hpp"

namespace snaprelay::client {
namespace {

/// A flood from elsewhere must not keep a read from returning.
constexpr int kMaxForeignDatagramsPerRead = 256;

bool fill_randomly(link::Seed& seed) {
#ifdef _WIN32
  return BCryptGenRandom(nullptr, seed.data(), seed.size(), BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0;
#else
  return getentropy(seed.data(), seed.size()) == 0;
#endif
}

Address first_with_a_route(const std::vector<Address>& addresses) {
  for (const Address& address : addresses) {
    if (UdpSocket::source_for(address)) return address;
  }
  throw Failure(SNAPRELAY_ERROR_SOCKET);
}

}  // namespace

link::Seed system_seed() {
  link::Seed seed{};
  require(fill_randomly(seed), SNAPRELAY_ERROR_SYSTEM);
  return seed;
}

std::vector<Address> resolve_server(std::string_view address) {
  try {
    const HostAndPort written = HostAndPort::split(address);
    require(!written.host.empty(), SNAPRELAY_ERROR_ADDRESS);
    [[maybe_unused]] const SocketLibrary library;
    std::vector<Address> addresses;
    for (const Ip& ip : resolve_host(written.host)) addresses.push_back({ip, written.port});
    return addresses;
  } catch (const std::invalid_argument&) {
    throw Failure(SNAPRELAY_ERROR_ADDRESS);
  } catch (const ResolveError&) {
    throw Failure(SNAPRELAY_ERROR_RESOLVE);
  }
}

ServerSocket::ServerSocket(std::string_view address)
    : server_(first_with_a_route(resolve_server(address))), socket_(server_.ip) {
  socket_.bind_for(server_);
}

std::optional<Bytes> ServerSocket::receive() {
  for (int i = 0; i < kMaxForeignDatagramsPerRead; ++i) {
    const std::optional<UdpSocket::Datagram> datagram = socket_.receive(packet_);
    if (!datagram) break;
    if (datagram->sender == server_) return datagram->bytes;
  }
  return std::nullopt;
}

}  // namespace snaprelay::client
