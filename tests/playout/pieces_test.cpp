#include "playout/match.hpp"

namespace snaprelay::playout {
namespace {

/// Things `first` up to `end`, all at the tick's place.
Things piece(uint32_t first, uint32_t end, uint32_t tick) {
  Things things;
  for (uint32_t id = first; id < end; ++id) things[id] = static_cast<float>(tick);
  return things;
}

const std::array<std::string, 2> kTickTypes = {"u32 clock=60Hz", "u32"};

TEST(Pieces, OfOneTickAreJoinedAndNoEntityBlinksWhenOneIsLost) {
  for (const std::string& type : kTickTypes) {
    SCOPED_TRACE(type);
    ScriptedMatch match(type);
    for (uint32_t n = 0; n < 900; ++n) {
      // The cuts move, as they do when entities change in size.
      const std::array<uint32_t, 4> cuts = {1, 4 + n % 3, 9 + n / 7 % 2, 13};
      for (size_t i = 0; i < 3; ++i) {
        match.send(n * kTickMs + 0.1 * i, n, piece(cuts[i], cuts[i + 1], n),
                   n > 30 && match.random.chance(0.1));
      }
    }
    const std::vector<Picture> pictures = match.watch(1000, 14'900);
    for (const Picture& picture : pictures) ASSERT_EQ(picture.things.size(), 12U) << picture.at_ms;
    for (const uint32_t id : {1, 5, 12}) {
      EXPECT_GT(steps_of(pictures, id, 60).least, 0.8);
      EXPECT_LT(steps_of(pictures, id, 60).most, 1.2);
    }
    EXPECT_NEAR(to_seconds(match.playout.clock().interval()), 1.0 / 60, 0.001);
  }
}

TEST(Pieces, AnEntityThatLeavesIsGoneOnTimeEvenWithItsWholePiece) {
  for (const std::string& type : kTickTypes) {
    ScriptedMatch match(type);
    for (uint32_t n = 0; n < 200; ++n) {
      match.send(n * kTickMs, n, piece(1, 5, n));
      if (n < 100) match.send(n * kTickMs, n, piece(5, 9, n));
    }
    for (const Picture& picture : match.watch(1000, 3000)) {
      const float tick = picture.things.at(1);
      if (tick < 100 || tick > 101) {
        ASSERT_EQ(picture.things.size(), tick < 100 ? 8U : 4U) << tick;
      }
    }
  }
}

TEST(Pieces, ALostPiecesEntitiesAreNotCarriedOnForEver) {
  ScriptedMatch match(kTickTypes[0]);
  for (uint32_t n = 0; n < 200; ++n) {
    match.send(n * kTickMs, n, piece(1, 5, n));
    match.send(n * kTickMs, n, piece(5, 9, n), n >= 100);
  }
  EXPECT_EQ(match.watch(0, 112 * kTickMs).back().things.size(), 8U);
  EXPECT_EQ(match.watch(0, 125 * kTickMs).back().things.size(), 4U);
}

TEST(Pieces, ThePlayersOwnEntityMayBeInEach) {
  ScriptedMatch match;
  for (uint32_t n = 0; n < 100; ++n) {
    for (const uint32_t first : {2, 6}) {
      Things things = piece(first, first + 4, n);
      things[1] = static_cast<float>(n);
      match.send(n * kTickMs, n, things);
    }
  }
  const Sample last = match.watch(0, 1500).back().sample;
  EXPECT_EQ(last.frame.size(), 8U + 9 * 8);
}

TEST(Pieces, NoMoreEntitiesAreJoinedThanTheCountCanSay) {
  Playout playout({.fixed_delay = 0ms});
  playout.set_schema(
      schema_from("  m:\n    things[u8]:\n      id: u16 key\n      x: u8 position\n"));
  for (uint8_t high = 0; high < 2; ++high) {
    Buffer frame = {200};
    for (uint8_t low = 0; low < 200; ++low) frame.insert(frame.end(), {low, high, 0});
    ASSERT_TRUE(playout.push(frame, {0ms, 1U + high}, player_time(0)));
  }
  const Bytes drawn = playout.sample(player_time(0)).value().frame;
  EXPECT_EQ(drawn[0], 255);
  EXPECT_EQ(drawn.size(), 1U + 255 * 3);
}

}  // namespace
}  // namespace snaprelay::playout
