#include "analyze/flows.hpp"

#include <gtest/gtest.h>

#include "analyze/captures.hpp"
#include "sim/world/world.hpp"

namespace snaprelay::analyze::test {
namespace {

void exchange(FlowCensus& census, const Peer& first, size_t first_bytes, const Peer& second,
              size_t second_bytes, int rounds) {
  for (int i = 0; i < rounds; ++i) {
    census.add({first, second, {}, Buffer(first_bytes)});
    census.add({second, first, {}, Buffer(second_bytes)});
  }
}

TEST(Flows, TheGameIsFoundAmongBusierEverydayTraffic) {
  FlowCensus census;
  exchange(census, v4(2, 50001), 60, v4(9, 443), 1200, 5000);
  exchange(census, v4(2, 50002), 40, v4(8, 53), 90, 300);
  exchange(census, v4(3, 50003), 20, v4(1, 7777), 300, 100);
  exchange(census, v4(4, 50004), 20, v4(1, 7777), 300, 200);
  exchange(census, v4(5, 50005), 20, v4(1, 7777), 300, 1);

  const Game game = census.find_game(std::nullopt);
  ASSERT_EQ(game.players.size(), 2U);
  EXPECT_EQ(game.players[0].server, v4(1, 7777));
  EXPECT_EQ(game.players[0].client, v4(4, 50004));
  EXPECT_EQ(game.queries, 1U);
  EXPECT_EQ(game.other_ports.at(0).port, 443);
  EXPECT_EQ(census.find_game(53).players.at(0).server, v4(8, 53));
  EXPECT_TRUE(census.find_game(1234).players.empty());
}

TEST(Flows, TheServerIsToldFromTheClient) {
  struct Case {
    const char* what;
    Peer server, client;
    size_t down_bytes, up_bytes;
    bool client_first;
  };
  for (const Case& game :
       {Case{"begun in mid-game", v4(2, 7777), v4(1, 50000), 200, 20, false},
        Case{"the client sends more", v4(1, 8303), v4(2, 50000), 30, 90, false},
        Case{"one port at both ends", v4(2, 27960), v4(1, 27960), 200, 30, false},
        Case{"two high ports", v6(1, 60000), v6(1, 40000), 200, 30, true}}) {
    FlowCensus census;
    if (!game.client_first) census.add({game.server, game.client, {}, {}});
    exchange(census, game.client, game.up_bytes, game.server, game.down_bytes, 50);
    EXPECT_EQ(census.find_game(std::nullopt).players.at(0).server, game.server) << game.what;
  }
}

TEST(Flows, AConsoleWithAFixedPortAndManyPartnersIsNotTheServer) {
  const Peer console = v4(20, 3074);
  const Peer server{{203, 0, 113, 5}, false, 50201};
  for (const size_t down_bytes : {30, 60, 300}) {
    FlowCensus census;
    exchange(census, console, 20, server, down_bytes, 100);
    for (uint8_t i = 9; i < 14; ++i)
      exchange(census, console, 4, {{203, 0, 113, i}, false, 10070}, 4, 5);
    EXPECT_EQ(census.find_game(std::nullopt).players.at(0).server, server) << down_bytes;
  }
}

TEST(Flows, AServerBehindANatIsStillTheServer) {
  FlowCensus census;
  exchange(census, {{203, 0, 113, 5}, false, 50201}, 40, v4(1, 7777), 60, 100);
  EXPECT_EQ(census.find_game(std::nullopt).players.at(0).server, v4(1, 7777));
}

TEST(Flows, ACloseGuessAtTheServerSaysSo) {
  FlowCensus census;
  exchange(census, v4(1, 7777), 41, v4(2, 7777), 40, 100);
  EXPECT_TRUE(census.find_game(std::nullopt).server_in_doubt);
  exchange(census, v4(1, 7777), 400, v4(2, 7777), 40, 100);
  EXPECT_FALSE(census.find_game(std::nullopt).server_in_doubt);
}

TEST(Flows, TheRelaysOwnLinkIsNotTheGame) {
  for (const bool encrypted : {false, true}) {
    sim::World world(encrypted ? sim::Setup().encrypt() : sim::Setup());
    FlowCensus census;
    bool capturing = false;
    world.path = [&](Direction direction, Bytes packet) {
      const Peer relay = v4(1, 7777), player = v4(2, 50000);
      const bool down = direction == Direction::to_client;
      if (capturing)
        census.add({down ? relay : player, down ? player : relay, world.now(), packet});
      world.arrive(direction, packet, std::chrono::milliseconds(10));
    };
    world.run(std::chrono::seconds(1));
    capturing = true;
    for (uint16_t tick = 0; tick < 50; ++tick, world.run(std::chrono::milliseconds(16))) {
      // It counts its datagrams where the link does, but has no stamp after that.
      const Buffer frame = join({{1}, little(tick, 4), noise(50, tick)});
      census.add({v4(1, 27960), v4(1, 40000), world.now(), frame});
      world.send(Direction::to_client, frame);
    }
    const Game game = census.find_game(std::nullopt);
    EXPECT_EQ(game.players.at(0).server.port, 27960);
    EXPECT_EQ(game.link_flows, 1U);
  }
}

TEST(Flows, AGivenPortOverridesTheGuess) {
  FlowCensus census;
  exchange(census, v4(1, 2000), 500, v4(2, 60000), 10, 50);
  EXPECT_EQ(census.find_game(60000).players.at(0).server, v4(2, 60000));
}

TEST(Flows, TheGameOutlastsMoreFlowsThanAreRemembered) {
  FlowCensus census;
  exchange(census, v4(3, 50003), 20, v4(1, 7777), 300, 20);
  for (size_t i = 0; i < FlowCensus::kMaxFlows + 10; ++i) {
    census.add({v4(10 + i / 30000, 33000 + i % 30000), v4(1, 7777), {}, {}});
  }
  const Game game = census.find_game(std::nullopt);
  ASSERT_EQ(game.players.size(), 1U);
  EXPECT_EQ(game.players[0].frames, 40U);
  EXPECT_LT(game.queries, FlowCensus::kMaxFlows);
}

TEST(Recording, PlayersWhoFindNoRoomAreServedInALaterPass) {
  struct Listener final : FrameSink {
    Listener(Buffer& into, int& count) : heard(into), active(count) { EXPECT_LE(++active, 2); }
    ~Listener() override { --active; }
    void on_frame(const RecordedFrame& frame) override { heard.push_back(frame.bytes[0]); }
    Buffer& heard;
    int& active;
  };
  std::vector<Packet> packets;
  for (uint8_t tick = 0; tick < 10; ++tick) {
    for (uint8_t player = 2; player < 7; ++player) {
      packets.push_back({ip_udp(v4(1, 7777), v4(player, 50000), {tick}), tick});
    }
  }
  const Buffer file = pcap(packets);
  std::map<Peer, Buffer> heard;
  int active = 0;
  recording_of(file).play(2, "", [&](const Player& player) {
    return std::make_unique<Listener>(heard[player.client], active);
  });
  EXPECT_EQ(heard.size(), 5U);
  for (const auto& entry : heard) EXPECT_EQ(entry.second, (Buffer{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
}

}  // namespace
}  // namespace snaprelay::analyze::test
