#include "playout/shooter.hpp"

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>

#include "plain_run.hpp"

namespace snaprelay::playout::shooter {
namespace {

struct Limits {
  double delay_ms = 45;
  double frozen_percent = 0.04;
  double jump_percent = 0.01;
  double error_p99_cm = 0.6;
};
constexpr Limits kWithATickMore = {.delay_ms = 45 + 1000.0 / 60};
constexpr Limits kInBursts = {45, 0.4, 0.15, 10};

/// With SNAPRELAY_SHOOTER_SECONDS it plays that long, and prints a row of docs/playout.md's table.
void expect_within(const char* label, Match match, const Limits& limits = {}) {
  SCOPED_TRACE(label);
  const char* seconds = std::getenv("SNAPRELAY_SHOOTER_SECONDS");
  if (seconds) match.length = from_seconds(std::strtod(seconds, nullptr));
  const auto [ours, plain] = play(match);
  if (seconds) {
    std::printf("| %s | %.1f ms | %.3f%% | %.3f%% | %.2f cm | %.3f%% | %.3f%% | %.2f cm |\n", label,
                ours.delay_ms, ours.frozen_percent, ours.jump_percent, ours.error_p99_cm,
                plain.frozen_percent, plain.jump_percent, plain.error_p99_cm);
  }
  EXPECT_LE(ours.delay_ms, limits.delay_ms);
  EXPECT_LE(ours.frozen_percent, limits.frozen_percent);
  EXPECT_LE(ours.jump_percent, limits.jump_percent);
  EXPECT_LE(ours.error_p99_cm, limits.error_p99_cm);
  EXPECT_EQ(ours.backward_steps, 0U);
}

void expect_all_within_limits(Form form) {
  expect_within("5% loss", {.form = form});
  expect_within("sending varies by 0–8 ms", {.sending = Sending::varies, .form = form});
  expect_within("two ticks at once", {.sending = Sending::two_at_once, .form = form},
                kWithATickMore);
  expect_within("5% in bursts of 3", {.burst = 3, .form = form}, kInBursts);
}

TEST(Shooter, IsSmoothAndTrue) { expect_all_within_limits(Form::floats); }

TEST(Shooter, NeedsNoVelocities) {
  SKIP_IN_PLAIN_RUN("eight more minutes of play");
  expect_all_within_limits(Form::floats_without_rates);
}

TEST(Shooter, IsAsSmoothInProtobuf) {
  SKIP_IN_PLAIN_RUN("eight more minutes of play");
  expect_all_within_limits(Form::protobuf);
}

TEST(Shooter, UnevenSendingIsEvenedOutWithoutAClockHint) {
  SKIP_IN_PLAIN_RUN("six more minutes of play");
  // Without the hint, which tick a moment shows is known only to within the least lateness.
  expect_within("5% loss", {.names_clock = false});
  constexpr Limits kUnhinted = {.jump_percent = 0.02, .error_p99_cm = 1.5};
  expect_within("sending varies by 0–8 ms", {.sending = Sending::varies, .names_clock = false},
                kUnhinted);
  expect_within("two ticks at once", {.sending = Sending::two_at_once, .names_clock = false},
                {kWithATickMore.delay_ms, 0.04, kUnhinted.jump_percent, kUnhinted.error_p99_cm});
}

}  // namespace
}  // namespace snaprelay::playout::shooter
