#include "analyze/analysis.hpp"

#include <gtest/gtest.h>

#include "analyze/captures.hpp"
#include "analyze/report.hpp"
#include "config/schema/file.hpp"
#include "link/endpoint.hpp"
#include "sim/world/world.hpp"

namespace snaprelay::analyze::test {
namespace {

using FrameMaker = std::function<Buffer(uint32_t tick)>;

/// 201 ticks, 20 ms apart. The client answers each tick unless `up` is null.
Buffer match(const FrameMaker& down, const FrameMaker& up, Peer (*peer)(uint8_t, uint16_t) = v4) {
  std::vector<Packet> packets;
  for (uint32_t tick = 0; tick <= 200; ++tick) {
    packets.push_back({ip_udp(peer(1, 7777), peer(2, 50000), down(tick)), tick * 20'000});
    if (up) packets.push_back({ip_udp(peer(2, 50000), peer(1, 7777), up(tick)), tick * 20'000});
  }
  return pcap(packets);
}

Analysis analysis_of(const Buffer& file, std::optional<uint32_t> ack_distance = {},
                     const std::string& schema = "") {
  std::string fault;
  return analyze(recording_of(file),
                 schema.empty()
                     ? nullptr
                     : codec::Profile::from_schema(config::parse_schema(schema, "s"), fault),
                 ack_distance);
}

bool says(const Analysis& analysis, const std::string& words) {
  std::string text = report_as_text(analysis, false);
  std::replace(text.begin(), text.end(), '\n', ' ');
  return text.find(words) != std::string::npos;
}

Buffer steady_frame(uint32_t tick) { return join({little(tick, 4), noise(196, 0)}); }
Buffer encrypted_frame(uint32_t tick) { return noise(100, tick); }

TEST(Analysis, EncryptedTrafficPaysForEveryHeaderAndTheReportSaysSo) {
  const Analysis analysis = analysis_of(match(encrypted_frame, encrypted_frame));
  const Traffic& down = analysis.to_client;
  const double wire_bytes = link::wire_cost(100, false).bytes;
  EXPECT_EQ(down.stored_frames, 201U);
  EXPECT_EQ(down.per_frame(down.coded.payload_bytes), 100);
  EXPECT_EQ(down.per_frame(down.wire_bytes), wire_bytes);
  EXPECT_EQ(down.per_frame(down.raw.network_bytes), 128);
  EXPECT_NEAR(down.per_frame(down.coded.network_bytes), 28 + wire_bytes + link::kAckBytes, 0.1);
  EXPECT_NEAR(analysis.kbit_per_second(down.raw), 201 * 128 * 8 / 4000.0, 1e-6);
  EXPECT_EQ(analysis.verdict(), Verdict::no_gain);
  EXPECT_TRUE(says(analysis, "The relay would not help"));
  EXPECT_TRUE(says(analysis, "compressed or encrypted already"));
}

TEST(Analysis, ALayoutThatTheEncoderSoonGaveUpIsNotReported) {
  const auto records_until = [](uint32_t end) {
    return [end](uint32_t tick) {
      if (tick >= end) return noise(480, tick);
      Buffer frame;
      for (uint32_t key = 0; key < 40; ++key) {
        frame =
            join({frame, little(key, 4), little(9000 * key + 77 * key * tick, 4), little(9, 4)});
      }
      return frame;
    };
  };
  EXPECT_EQ(analysis_of(match(records_until(100), nullptr)).to_client.found.size(), 1U);
  EXPECT_EQ(analysis_of(match(records_until(5), nullptr)).to_client.found.size(), 0U);
}

TEST(Analysis, AOneWayCaptureGetsTheVerdictOfBothWaysAndANote) {
  const auto small = [](uint32_t tick) {
    return join({little(tick, 4), Buffer(34), noise(12, tick)});
  };
  const Analysis one_way = analysis_of(match(small, nullptr));
  EXPECT_EQ(one_way.verdict(), analysis_of(match(small, small)).verdict());
  EXPECT_TRUE(says(one_way, "The capture has one direction only"));
}

TEST(Analysis, AQueryOrAPlayersSideAloneGetsNoVerdict) {
  const Peer server = v4(1, 7777), client = v4(2, 50000);
  const Analysis query = analysis_of(
      pcap({{ip_udp(client, server, Buffer(9))}, {ip_udp(server, client, Buffer(900)), 20'000}}));
  EXPECT_EQ(query.verdict(), Verdict::inconclusive);
  EXPECT_TRUE(says(query, "too little evidence: the server sent 1 datagram"));
  EXPECT_FALSE(says(query, "The relay would"));

  std::vector<Packet> inputs(200, {ip_udp(client, server, Buffer(9))});
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i].time_us = 20'000 * i;
  EXPECT_EQ(analysis_of(pcap(inputs)).verdict(), Verdict::inconclusive);
}

TEST(Analysis, ARecordThatDoesNotGiveTheGamesOwnSizeHidesNothing) {
  Buffer file;
  for (uint32_t i = 0; i < 100; ++i) {
    Writer(file).raw(trace_record(steady_frame(i), 50 * i, 1, i == 40 ? 0 : 80));
  }
  const Traffic traffic = analysis_of(file).to_client;
  EXPECT_DOUBLE_EQ(traffic.per_frame(traffic.native.value().payload_bytes), 10);
}

TEST(Analysis, AcksWithNothingToRideOnCostPacketsOfTheirOwn) {
  const Buffer join_request = pcap({{ip_udp(v4(2, 50000), v4(1, 7777), {}), 4'000'000}});
  constexpr size_t kFileHeaderBytes = 24;
  const Analysis analysis =
      analysis_of(join({match(steady_frame, nullptr),
                        {join_request.begin() + kFileHeaderBytes, join_request.end()}}));
  EXPECT_EQ(analysis.to_server.frames, 1U);
  EXPECT_GT(analysis.to_server.coded.network_bytes, 95 * (28 + link::kAckBytes));
  EXPECT_LT(analysis.saving(), saving_of(analysis.to_client));
  EXPECT_TRUE(says(analysis, "The relay would help:"));
}

TEST(Analysis, TinyFramesAreNotWorthIt) {
  const auto tiny = [](uint32_t tick) { return little(tick, 8); };
  EXPECT_TRUE(says(analysis_of(match(tiny, tiny)), "so small that headers take what coding saves"));
}

TEST(Analysis, LargeDatagramsPayForTheirIpFragments) {
  const auto large = [](uint32_t) { return Buffer(3000); };
  EXPECT_EQ(analysis_of(match(large, nullptr, v4)).to_client.raw.network_bytes,
            201 * (3008 + 3 * 20));
  EXPECT_EQ(analysis_of(match(large, nullptr, v6)).to_client.raw.network_bytes,
            201 * (3008 + 3 * 48));
}

TEST(Analysis, EachRecordOfATraceNamesItsOwnReference) {
  // One more word playbacks to new noise in each frame, so a frame costs by its distance.
  Buffer frame(800);
  Buffer file;
  for (uint32_t i = 0; i < 206; ++i) {
    std::copy_n(noise(4, i).begin(), 4, frame.begin() + i % 200 * 4);
    Writer(file).raw(trace_record(frame, 1000 + 50 * i, i < 6 ? 0 : i < 106 ? 1 : 6, 80));
  }
  const std::string schema = "{version: 1, to_client: {m: 'u32[200]'}}";
  const Analysis own = analysis_of(file, {}, schema);
  EXPECT_EQ(own.to_client.frames, 206U);
  EXPECT_EQ(own.to_client.counted_frames, 200U);
  EXPECT_EQ(own.to_client.native.value().payload_bytes, 200 * 10);
  EXPECT_NEAR(own.player_seconds, 10, 1e-9);
  EXPECT_TRUE(says(own, "Against the game's own codec it adds"));

  const auto mean_at = [&](std::optional<uint32_t> distance) {
    const Traffic traffic = analysis_of(file, distance, schema).to_client;
    return traffic.per_frame(traffic.coded.payload_bytes);
  };
  EXPECT_GT(mean_at(6), mean_at(1) + 5 * 4);
  EXPECT_NEAR(mean_at({}), (mean_at(1) + mean_at(6)) / 2, 3);
}

TEST(Analysis, TheEstimateIsWhatARealLinkSends) {
  // Milliseconds between frames, to the client and back. One client only joins.
  for (const auto& gaps_ms : {std::array{33, 16}, {16, 50}, {50, 50}, {20, 19'999}, {16, 200}}) {
    sim::World world;
    std::array<double, 2> sent_bytes{};
    world.path = [&](Direction direction, Bytes packet) {
      sent_bytes[static_cast<size_t>(direction)] += 28 + packet.size();
      world.arrive(direction, packet, std::chrono::milliseconds(20));
    };
    world.run(std::chrono::milliseconds(200));
    sent_bytes = {};
    const std::array<Peer, 2> senders = {v4(1, 7777), v4(2, 50000)};
    std::vector<Packet> packets;
    for (uint32_t ms = 0; ms < 20'000; ++ms) {
      for (size_t way = 0; way < 2; ++way) {
        if ((ms + 7 * way) % gaps_ms[way] != 0) continue;
        world.send(static_cast<Direction>(way), steady_frame(ms));
        packets.push_back({ip_udp(senders[way], senders[1 - way], steady_frame(ms)), ms * 1000});
      }
      world.run(std::chrono::milliseconds(1));
    }
    const Analysis analysis = analysis_of(pcap(packets));
    SCOPED_TRACE(std::to_string(gaps_ms[0]) + " and " + std::to_string(gaps_ms[1]) + " ms");
    EXPECT_NEAR(analysis.to_client.coded.network_bytes / sent_bytes[0], 1, 0.05);
    EXPECT_NEAR(analysis.to_server.coded.network_bytes / sent_bytes[1], 1, 0.05);
  }
}

TEST(Analysis, TheDearestFieldComesFirstAndAMissIsExplained) {
  const auto frame = [](uint32_t tick) {
    return join({little(tick, 4), Buffer(40), noise(4, tick), Buffer(tick == 100 ? 1 : 0)});
  };
  const Analysis analysis = analysis_of(
      match(frame, nullptr), {},
      "{version: 1, to_client: {state: {tick: u32 counter, idle: 'u32[10]', seed: u32}}}");
  const Traffic& traffic = analysis.to_client;
  EXPECT_EQ(traffic.fields.at(0).name, "seed");
  EXPECT_NEAR(traffic.fields[0].bits / 200, 34, 4);
  double bits = 0;
  for (const FieldCost& field : traffic.fields) bits += field.bits;
  EXPECT_NEAR(bits / 8, traffic.coded.payload_bytes, 1.5 * 201);
  EXPECT_EQ(traffic.schema_misses, 1U);
  EXPECT_TRUE(traffic.first_miss.starts_with("49 bytes and starts 64 00"));
  EXPECT_TRUE(traffic.first_miss.ends_with("its fields end after 48 of the 49 bytes"));
}

}  // namespace
}  // namespace snaprelay::analyze::test
