// Restart state.
#include <fstream>

#include "relay/fixtures.hpp"
#include "relay/saved_state.hpp"

namespace snaprelay::relay {
namespace {

const net::Origin kOrigin{address("192.0.2.1", 0x1234), address("198.51.100.2", 7777)};

std::vector<SavedRoute> sample_routes() {
  const SavedSession session{.socket = 77,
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

}  // namespace
}  // namespace snaprelay::relay
