// Single stories on the virtual clock, and the archive's limits.
#include <gmock/gmock.h>

#include "session/match.hpp"

namespace snaprelay::history {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string_view> causes_in(const Match& match) {
  std::vector<std::string_view> causes;
  for (const Episode& episode : match.episodes()) causes.push_back(name(episode.cause));
  return causes;
}

bool never(Duration /*time*/) { return false; }
bool always(Duration /*time*/) { return true; }

TEST(History, AnEpisodeHasTheFaultsTimeAndFigures) {
  Match match(1);
  match.run(10s);
  match.lines[Direction::to_server].loss = 0.29;
  match.run(20s);
  EXPECT_TRUE(match.episodes().at(0).ongoing);
  match.lines[Direction::to_server].loss = 0;
  match.run(10s);

  ASSERT_THAT(causes_in(match), ElementsAre("uplink_loss"));
  const Episode episode = match.findings.ended.at(0);
  EXPECT_NEAR(to_seconds(match.episodes()[0].start.time_since_epoch()), 10, 1);
  EXPECT_NEAR(episode.summary.seconds, 20, 1);
  EXPECT_NEAR(episode.summary.loss_percent(Direction::to_server), 29, 4);
  EXPECT_EQ(episode.summary.loss_percent(Direction::to_client), 0);
  EXPECT_NEAR(episode.summary.rtt_ms(), 20, 1);
  EXPECT_EQ(match.findings.lagging_seconds[static_cast<size_t>(Cause::uplink_loss)],
            episode.summary.seconds);
}

TEST(History, AServerThatStallsEveryTwoSecondsFromTheStartIsFoundInEveryMode) {
  for (const auto mode :
       {Match::Watched::encode, Match::Watched::decode, Match::Watched::forward}) {
    Match match(1, mode);
    match.server.sends = [](Duration time) { return time % 2s < 1500ms; };
    match.run(7500ms);
    EXPECT_THAT(causes_in(match), ElementsAre("server_stall"));
    match.run(20s);
    EXPECT_THAT(causes_in(match), ElementsAre("server_stall"));
  }
}

TEST(History, AServerFrozenForTenMinutesIsOneEpisode) {
  Match match(1, Match::Watched::forward);
  match.run(5s);
  match.server.sends = never;
  match.run(10min);
  ASSERT_THAT(causes_in(match), ElementsAre("server_stall"));
  EXPECT_NEAR(match.episodes()[0].summary.seconds, 600, 2);
  EXPECT_EQ(describe(match.episodes()[0]), "the game server stalled, for up to 599 s at a time");
}

TEST(History, APauseThatEndsInANewMapsLargeStateIsNoStall) {
  for (const size_t first_frame_bytes : {4, 1100}) {
    Match match(1);
    match.run(20s);
    match.server.sends = never;
    match.run(4s);
    match.server = {.frame_bytes = first_frame_bytes};
    match.run(50ms);
    match.server = {};
    match.run(20s);
    EXPECT_EQ(causes_in(match).size(), first_frame_bytes == 4 ? 1U : 0U);
  }
}

TEST(History, ALeavingPlayerAndASingleHitchAreNoEpisodes) {
  Match match(1);
  match.run(20s);
  match.server.sends = never;
  match.run(300ms);
  match.server.sends = always;
  match.run(20s);
  match.server.sends = match.client.sends = never;
  match.run(60s);
  EXPECT_THAT(causes_in(match), IsEmpty());
}

TEST(History, ADeadDownlinkIsNotBlamedOnTheClient) {
  for (const auto mode : {Match::Watched::encode, Match::Watched::decode}) {
    Match match(1, mode);
    match.run(10s);
    match.lines[Direction::to_client].loss = 1;
    match.run(8s);
    match.lines[Direction::to_client].loss = 0;
    match.run(10s);
    EXPECT_THAT(causes_in(match), ElementsAre("downlink_loss"));
  }
}

TEST(History, TheProbesThatANarrowPathLosesAreNoLoss) {
  for (const size_t mtu : {576, 1100, 1392}) {
    Match match(1);
    for (Match::Line& line : match.lines.values) line.mtu = mtu;
    match.client.rate_hz = 20;
    match.run(15s);
    EXPECT_THAT(causes_in(match), IsEmpty()) << mtu;
  }
}

TEST(History, FramesLeftOutForASlowLineAreNotTheRelaysOverload) {
  Match match(1);
  match.server.frame_bytes = 200;
  match.run(5s);
  match.lines[Direction::to_client].bytes_per_second = 8000;
  match.run(10s);
  EXPECT_THAT(causes_in(match), testing::Contains("downlink_loss"));
  EXPECT_THAT(causes_in(match), testing::Not(testing::Contains("relay_overload")));
}

TEST(History, TwoFaultsAtOnceAreBothNamed) {
  Match match(1);
  match.run(10s);
  match.lines[Direction::to_client] = {.loss = 0.2, .transit = 110ms};
  match.run(10s);
  EXPECT_THAT(causes_in(match), testing::UnorderedElementsAre("downlink_loss", "high_latency"));
}

TEST(History, AForwardSessionShowsJitterAndSilence) {
  Match match(1, Match::Watched::forward);
  match.client.rate_hz = 30;
  match.run(30s);
  match.lines[Direction::to_server].spread = 60ms;
  match.run(10s);
  match.lines[Direction::to_server].spread = {};
  match.run(30s);
  match.client.sends = never;
  match.run(5s);
  EXPECT_THAT(causes_in(match), ElementsAre("jitter", "client_silent"));
}

constexpr Instant kOpening{10h};

Identity player_on(uint32_t server_port) { return {.upstream = {.port = server_port}}; }
bool anyone(const Identity& /*identity*/) { return true; }

TEST(Archive, KeepsAnEndedSessionForItsTimeAndThenNothing) {
  Archive archive;
  Findings findings;
  const TrackId track = archive.open({}, Direction::to_server, kOpening, kOpening);
  for (uint16_t i = 0; i < 100; ++i) archive.append(track, {.rtt = Span(1ms * i)}, findings);
  archive.close(track, kOpening + 100s, findings);

  archive.expire(kOpening + 30min);
  EXPECT_EQ(archive.trace(track, {}).seconds.size(), 100U);
  const Trace end = archive.trace(track, kOpening + 70s);
  EXPECT_EQ(end.start, kOpening + 70s);
  EXPECT_EQ(end.seconds.front().rtt.get(), 70ms);
  EXPECT_EQ(end.seconds.back().rtt.get(), 99ms);

  archive.expire(kOpening + 33min);
  EXPECT_THAT(archive.find(anyone, {}), IsEmpty());
  EXPECT_EQ(archive.memory_bytes(), 0U);
}

TEST(Archive, StaysWithinItsMemoryByForgettingTheOldest) {
  Archive archive;
  archive.set_limits({.memory_bytes = 1 << 20});
  Findings findings;
  std::vector<TrackId> tracks(100);
  for (TrackId& track : tracks) track = archive.open({}, Direction::to_server, kOpening, kOpening);
  Instant now = kOpening;
  for (int second = 0; second < 900; ++second) {
    now += 1s;
    for (const TrackId track : tracks)
      archive.append(track, {.impaired = second % 10 == 0}, findings);
    archive.close(archive.open({}, Direction::to_server, now, now), now, findings);
    ASSERT_LE(archive.memory_bytes(), 1U << 20);
  }
  for (const TrackId track : tracks) {
    const Trace trace = archive.trace(track, {});
    EXPECT_EQ(trace.start + 1s * trace.seconds.size(), now);
    EXPECT_GT(trace.seconds.size(), 150U);
    EXPECT_LE(trace.start, archive.complete_since());
  }
}

TEST(Archive, CountsTheOthersWhoHadTheSameAtTheSameTime) {
  Archive archive;
  Findings findings;
  const auto play = [&](uint32_t server, Duration joins, int bad_from) {
    const TrackId track =
        archive.open(player_on(server), Direction::to_server, kOpening + joins, kOpening + joins);
    for (int i = 0; i < 30; ++i) {
      archive.append(track, {.impaired = i >= bad_from && i < bad_from + 3}, findings);
    }
    return track;
  };
  const TrackId asker = play(1, 0s, 5);
  play(1, 0s, 6);
  play(1, 0s, 20);
  play(2, 0s, 5);
  play(1, 60s, 5);
  const Trace trace = archive.trace(asker, {});
  const auto others =
      archive.census({}).compare(asker, trace.identity.upstream, trace.episodes.at(0));
  EXPECT_EQ(others.on_server.present, 2U);
  EXPECT_EQ(others.on_server.affected, 1U);
  EXPECT_EQ(others.on_relay.present, 3U);
  EXPECT_EQ(others.on_relay.affected, 2U);
}

}  // namespace
}  // namespace snaprelay::history
