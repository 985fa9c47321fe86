#include <gtest/gtest.h>

#include "link/transport/received_packets.hpp"

namespace snaprelay::link {
namespace {

using namespace std::chrono_literals;

/// A client that gets a packet for each call.
struct StampReader {
  /// Both are the time since the packet before. Gives what the stamps say of the first.
  Duration step(Duration on_server, Duration on_client, uint64_t lost = 0) {
    server_time += on_server;
    now += on_client;
    number = number + (1 + lost);
    const Header header{.number = number, .stamp = low_bits(server_time / 125us, 16)};
    const Duration stamp = received.arrive(header, now, reporter);
    received.acknowledge(number, now, now, std::nullopt);
    return stamp - std::exchange(last, stamp);
  }

  Observer observer;
  Reporter reporter{observer};
  ReceivedPackets received{Direction::to_client};
  PacketNumber number;
  Duration server_time = 77h;
  Instant now{5h};
  Duration last{};
};

TEST(Stamps, SurviveAPauseThatBothClocksCountHoweverLong) {
  StampReader reader;
  reader.step(0ms, 0ms);
  for (const Duration pause : {3s, 5s, 9s, 3600s})
    EXPECT_EQ(reader.step(pause, pause + 20ms), pause);
}

TEST(Stamps, SurviveAPauseThatOnlyOneClockCounts) {
  StampReader reader;
  reader.step(0ms, 0ms);
  for (const Duration pause : {2s, 5s, 7s}) {
    EXPECT_EQ(reader.step(pause, 16ms), pause);
    EXPECT_EQ(reader.step(16ms, pause), 16ms);
  }
}

TEST(Stamps, LoseWholeWrapsButKeepTheirOrderWhenALongerPauseIsNotCounted) {
  StampReader reader;
  reader.step(0ms, 0ms);
  EXPECT_EQ(reader.step(60s, 16ms), 60s - 7 * 65536 * 125us);
}

TEST(ReceivedPackets, CountThoseMissingBetweenTwo) {
  StampReader reader;
  for (const uint64_t lost : {0, 0, 3, 0, 1}) reader.step(16ms, 16ms, lost);
  EXPECT_EQ(reader.received.missing_between(PacketNumber(1), PacketNumber(2)), 0U);
  EXPECT_EQ(reader.received.missing_between(PacketNumber(2), PacketNumber(7)), 3U);
  EXPECT_EQ(reader.received.missing_between(PacketNumber(1), PacketNumber(9)), 4U);
}

}  // namespace
}  // namespace snaprelay::link
