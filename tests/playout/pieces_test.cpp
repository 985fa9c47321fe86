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

/// Things of an id and a place, both under 128, in the game's own bytes.
Buffer protobuf_things(std::initializer_list<std::pair<uint8_t, uint8_t>> things) {
  Buffer frame;
  for (const auto& [id, x] : things) frame.insert(frame.end(), {0x0a, 4, 0x08, id, 0x10, x});
  return frame;
}

std::shared_ptr<const schema::Schema> protobuf_schema() {
  return schema_from(R"(  world:
    things: thing[]
    last_input: uint32 last_input
format: protobuf
types:
  thing:
    id: uint32 key owner
    x: uint32 position
)");
}

TEST(Pieces, AreJoinedAndBlendedInProtobufToo) {
  Playout playout({.fixed_delay = 100ms});
  playout.set_schema(protobuf_schema());
  ASSERT_TRUE(playout.push(protobuf_things({{1, 10}}), {0ms, 1}, player_time(0)));
  ASSERT_TRUE(playout.push(protobuf_things({{2, 50}}), {0ms, 2}, player_time(0)));
  ASSERT_TRUE(playout.push(protobuf_things({{2, 60}, {1, 30}}), {100ms, 3}, player_time(100)));
  EXPECT_EQ(items_of<uint8_t>(playout.sample(player_time(150)).value().frame),
            protobuf_things({{1, 20}, {2, 55}}));
}

TEST(Hybrid, StepsAProtobufRecordAsARowOfNumbers) {
  Playout playout({.strategy = Strategy::hybrid});
  playout.set_schema(protobuf_schema());
  playout.set_prediction({.step = [](std::span<uint8_t> snapshot, size_t own_offset_bytes,
                                     Bytes input) { snapshot[own_offset_bytes + 4] += input[0]; },
                          .player = 2});
  ASSERT_TRUE(playout.push(protobuf_things({{1, 10}, {2, 50}}), {0ms, 1}, player_time(0)));
  playout.add_input(1, Buffer{7});
  EXPECT_EQ(items_of<uint8_t>(playout.sample(player_time(0)).value().frame),
            protobuf_things({{1, 10}, {2, 57}}));
}

}  // namespace
}  // namespace snaprelay::playout
