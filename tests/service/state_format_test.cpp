#include <fstream>

#include "net/peer.hpp"
#include "service/restart/handover.hpp"
#include "service/restart/state_format.hpp"

namespace snaprelay::service {
namespace {

using namespace std::chrono_literals;
using net::address;
using net::ip;

const net::Origin kOrigin{address("192.0.2.1", 0x1234), address("198.51.100.2", 7777)};

std::vector<SavedRoute> sample_routes() {
  const relay::SavedSession session{
      .socket = 77,
      .path = {address("2001:db8::1", 5), ip("2001:db8::2"), kOrigin.source},
      .origin = kOrigin,
      .upstream = address("127.0.0.1", 27960),
      .upstream_answered = true,
      .frames = 1000,
      .age = 90s,
      .idle = 16ms,
      .connection_id = 513,
      .link = {1, 2, 3}};
  return {{"arena", config::Mode::encode, address("::", 7777), {11, 12}, {session}}};
}

// An upgrade reads what the release before it wrote, so this file must never change.
TEST(SavedState, VersionOneStaysReadable) {
  std::ifstream file(SNAPRELAY_SOURCE_DIR "/tests/fuzz/seeds/restart_state/version-1",
                     std::ios::binary);
  const Buffer state(std::istreambuf_iterator<char>(file), {});
  std::string fault;
  EXPECT_EQ(read_state(state, fault), sample_routes()) << fault;
}

TEST(SavedState, AFieldThatTheFirstReleaseLacksIsKept) {
  std::vector<SavedRoute> routes = sample_routes();
  routes[0].sessions[0].overflows = 300;
  std::string fault;
  EXPECT_EQ(read_state(write_state(routes), fault), routes) << fault;
}

TEST(SavedState, AnyCutOrChangedByteIsRefusedWithAReason) {
  const Buffer state = write_state(sample_routes());
  std::string fault;
  ASSERT_EQ(read_state(state, fault), sample_routes());
  for (size_t i = 0; i < state.size(); ++i) {
    Buffer changed = state;
    changed[i] ^= 0x10;
    for (const Bytes damaged : {Bytes(changed), Bytes(state).first(i)}) {
      fault.clear();
      EXPECT_FALSE(read_state(damaged, fault)) << i;
      EXPECT_NE(fault, "");
    }
  }
}

TEST(Handover, SocketsFindTheirPlacesAndALostOneIsEmpty) {
  std::vector<relay::ExportedRoute> routes(1);
  routes[0].listeners.push_back(net::udp_socket(AF_INET));
  for (int i = 0; i < 2; ++i) {
    const int socket = routes[0].session_sockets.emplace_back(net::udp_socket(AF_INET)).get();
    routes[0].sessions.push_back({.socket = net::socket_inode(socket)});
  }
  const int listener = routes[0].listeners[0].get();
  const uint64_t first = routes[0].sessions[0].socket;
  const int second = routes[0].session_sockets[1].get();

  Handover handover = to_handover(std::move(routes));
  handover.sockets.erase(first);
  routes = from_handover(std::move(handover.sockets), read_routes(handover.state));
  EXPECT_EQ(routes.at(0).listeners.at(0).get(), listener);
  EXPECT_FALSE(routes[0].session_sockets.at(0));
  EXPECT_EQ(routes[0].session_sockets.at(1).get(), second);
}

}  // namespace
}  // namespace snaprelay::service
