// What every session does, shown on the simplest kind.
#include "session/fixtures.hpp"
#include "session/forward_session.hpp"

namespace snaprelay::session {
namespace {

using testing::ElementsAre;

struct Forward : testing::Test, Host {
  Forward() {
    settings.idle_timeout = 60s;
    session = std::make_unique<ForwardSession>(context, kStart);
  }

  void impair(const impair::Step& step) {
    settings.impairment.steps = {step};
    session->set_impairment(1, kStart);
  }
  void settle() {
    for (uint64_t i = 0; i < Session::kSettlingFrames; ++i) give(kUp, "x", kStart);
  }
};

TEST_F(Forward, PassesADatagramOnWithoutCopyingIt) {
  const Bytes bytes = as_bytes("input");
  const Outcome& outcome = session->handle_datagram(kUp, bytes, kStart - 3ms, kStart);
  ASSERT_EQ(outcome.datagrams.size(), 1U);
  EXPECT_EQ(outcome.datagrams[0].bytes.data(), bytes.data());
  EXPECT_EQ(outcome.datagrams[0].arrived_at, kStart - 3ms);
  EXPECT_EQ(outcome.payload_bytes[kUp], 5U);
  EXPECT_TRUE(session->handle_deadline(kStart).datagrams.empty());
}

TEST_F(Forward, AQueryEndsSoon) {
  give(kUp, "status?", kStart);
  run_until(kStart + 1h);
  EXPECT_EQ(times_settled, 0);
  EXPECT_EQ(ended_at, kStart + Session::kUnsettledIdleTimeout);
}

TEST_F(Forward, APlayerSettlesOnceAndEndsAtTheIdleTimeout) {
  settle();
  give(kDown, "x", kStart + 1s);
  run_until(kStart + 1h);
  EXPECT_EQ(times_settled, 1);
  EXPECT_EQ(end, End::idle);
  EXPECT_EQ(ended_at, kStart + 61s);
}

TEST_F(Forward, WithoutAnIdleTimeoutAPlayerHasNoDeadline) {
  settings.idle_timeout = {};
  settle();
  EXPECT_EQ(session->next_deadline(), kNever);
}

TEST_F(Forward, ThePacketRateLimitsOnlyTheClient) {
  const Settings before = settings;
  settings.max_packets_per_second = 10;
  session->reconfigure(before);
  for (int i = 0; i < 25; ++i) {
    for (const Direction direction : kDirections) give(direction, "x", kStart);
  }
  EXPECT_EQ(sent[kUp].size(), 10U);
  EXPECT_EQ(sent[kDown].size(), 25U);
  EXPECT_EQ(drops[DropReason::packet_rate], 15);
  EXPECT_EQ(session->report(kStart).stats.drops, 15U);
}

TEST_F(Forward, ADelayIsExactAndIsNotProcessingTime) {
  impair({.to_client = {.delay = 40ms}, .to_server = {.delay = 10ms}});
  give(kDown, "snapshot", kStart);
  give(kUp, "input", kStart);
  run_until(kStart + 1s);
  EXPECT_EQ(sent[kUp].at(0).at, kStart + 10ms);
  EXPECT_EQ(sent[kDown].at(0).at, kStart + 40ms);
  EXPECT_EQ(sent[kDown].at(0).arrived_at, kStart + 40ms);
}

TEST_F(Forward, OnlyTheFirstCopyOfADuplicateIsDamaged) {
  impair({.to_client = {.duplicate = 1, .corrupt = 1}});
  give(kDown, "snapshot", kStart);
  run_until(kStart + 1s);
  EXPECT_THAT(texts(kDown), ElementsAre(testing::Ne("snapshot"), "snapshot"));
}

TEST_F(Forward, ABlackoutDoesNotEndIt) {
  impair({.to_server = {.loss = 1}});
  for (Instant now = kStart; now < kStart + 20s; now += 1s) {
    run_until(now);
    give(kUp, "x", now);
  }
  EXPECT_EQ(drops[DropReason::impairment], 20);
  EXPECT_EQ(end, std::nullopt);
}

TEST_F(Forward, ItOutlivesItsIdleTimeoutForWhatItStillHolds) {
  impair({.to_client = {.delay = 8s}});
  give(kDown, "late", kStart);
  run_until(kStart + 1h);
  EXPECT_THAT(texts(kDown), ElementsAre("late"));
  EXPECT_EQ(ended_at, kStart + 8s);
}

TEST_F(Forward, WhatCannotWaitOrIsLeftWaitingIsCounted) {
  settings.delay_queue_bytes = 2500;
  impair({.to_client = {.delay = 1s}});
  for (int i = 0; i < 5; ++i) give(kDown, std::string(1000, 'x'), kStart);
  record(session->close(Goodbye::send, kStart), kStart);
  EXPECT_EQ(drops[DropReason::delay_queue_full], 3);
  EXPECT_EQ(drops[DropReason::session_closed], 2);
}

TEST_F(Forward, ARestartSendsWhatWaitsAndKeepsTheClocksRunning) {
  settle();
  impair({.to_client = {.delay = 1min}, .to_server = {.delay = 1min}});
  give(kDown, "held", kStart + 2s);
  give(kUp, "held", kStart + 2s);
  record(session->flush(kStart + 3s), kStart + 3s);
  for (const Direction direction : kDirections) EXPECT_EQ(texts(direction).back(), "held");

  const State state = session->export_state(kStart + 5s);
  session = std::make_unique<ForwardSession>(context, kStart + 1h);
  session->import_state(state, kStart + 1h);
  EXPECT_TRUE(session->settled());
  EXPECT_EQ(session->report(kStart + 1h).age, 5s);
  EXPECT_EQ(session->next_deadline(), kStart + 1h + 58s);
}

TEST(DelayQueue, ReleasesByTimeAndThenInOrder) {
  link::Workspace workspace;
  DelayQueue queue;
  const auto push = [&](const char* name, Duration wait) {
    queue.push({kDown, as_bytes(name)}, kStart + wait, DelayQueue::Next::transmit, 4096, workspace);
  };
  for (const char* name : {"b", "c", "d", "e"}) push(name, 2ms);
  push("a", 1ms);
  std::string released;
  while (!queue.empty()) released += as_text(queue.pop().datagram.bytes);
  EXPECT_EQ(released, "abcde");
  EXPECT_EQ(queue.memory_bytes(), 0U);
}

TEST(DelayQueue, EmptyDatagramsFillItToo) {
  link::Workspace workspace;
  DelayQueue queue;
  for (int i = 0; i < 4096; ++i) {
    queue.push({kDown}, kStart, DelayQueue::Next::transmit, 4096, workspace);
  }
  EXPECT_LT(queue.size(), 100U);
}

}  // namespace
}  // namespace snaprelay::session
