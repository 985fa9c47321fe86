#include "playout/dejitter.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "base/random.hpp"

namespace snaprelay::playout {
namespace {

using namespace std::chrono_literals;

struct Releases {
  double steady_percent = 0;
  double mean_delay_ms = 0;
  double last_delay_ms = 0;
  int underruns = 0;
};

/// Sends at 60 Hz; `transit_ms` is given the frame's number and a number in [0, 1).
Releases release_stream(Dejitter& dejitter, int frames, uint64_t seed,
                        const std::function<double(int, double)>& transit_ms) {
  Random random(seed);
  std::vector<std::pair<double, int>> arrivals;
  arrivals.reserve(frames);
  for (int i = 0; i < frames; ++i) {
    arrivals.emplace_back(i / 60.0 + transit_ms(i, random.unit()) / 1000, i);
  }
  std::sort(arrivals.begin(), arrivals.end());
  std::vector<double> delays_ms(frames);
  int underruns = 0;
  for (const auto& [arrival, i] : arrivals) {
    const Duration stamp = from_seconds(i / 60.0) / 125us * 125us + 77h;
    const auto [at, underrun] = dejitter.schedule({stamp}, Instant{from_seconds(arrival)});
    underruns += underrun;
    delays_ms[i] = (to_seconds(at.time_since_epoch()) - i / 60.0) * 1000;
  }
  Releases cadence{.last_delay_ms = delays_ms.back(), .underruns = underruns};
  for (int i = 1; i < frames; ++i) {
    if (std::abs(delays_ms[i] - delays_ms[i - 1]) <= 2)
      cadence.steady_percent += 100.0 / (frames - 1);
    cadence.mean_delay_ms += delays_ms[i] / (frames - 1);
  }
  return cadence;
}

double jittery(int /*frame*/, double unit) { return 5 + 21 * unit; }

TEST(Dejitter, AutoRestoresTheCadenceEvenInTheFirstTenSeconds) {
  for (uint64_t seed = 1; seed <= 50; ++seed) {
    Dejitter dejitter;
    const Releases cadence = release_stream(dejitter, 600, seed, jittery);
    EXPECT_GE(cadence.steady_percent, 99.3) << "seed " << seed;
    EXPECT_LT(cadence.mean_delay_ms, 28) << "seed " << seed;
    EXPECT_NEAR(to_seconds(dejitter.delay()), 0.0215, 0.001);
  }
}

TEST(Dejitter, AutoAddsAlmostNothingToASteadyLink) {
  Dejitter dejitter;
  const Releases cadence = release_stream(dejitter, 120, 1, [](int, double) { return 10; });
  EXPECT_LT(cadence.last_delay_ms, 11.5);
  EXPECT_EQ(cadence.underruns, 0);
}

TEST(Dejitter, FixedDelayCountsFromTheFastestTransit) {
  Dejitter enough(40ms);
  const Releases cadence = release_stream(enough, 600, 1, jittery);
  EXPECT_NEAR(cadence.last_delay_ms, 45, 0.5);
  EXPECT_EQ(cadence.underruns, 0);

  Dejitter too_short(10ms);
  EXPECT_NEAR(release_stream(too_short, 600, 1, jittery).underruns, 600 * 11 / 21.0, 40);
}

TEST(Dejitter, AStallIsUnderrunsAndNotLastingDelay) {
  Dejitter dejitter;
  const Releases cadence = release_stream(dejitter, 400, 1, [](int i, double unit) {
    return i >= 300 && i < 312 ? (312 - i) * 1000 / 60.0 + 26 : jittery(i, unit);
  });
  EXPECT_GE(cadence.underruns, 12);
  EXPECT_LT(cadence.last_delay_ms, 36);
}

TEST(Dejitter, OneStallCostsNoDelayTwoSecondsLater) {
  for (const int stalled : {9, 30, 60, 180}) {
    // The backlog comes at once, or drains at twice the stream's rate.
    for (const int affected : {stalled, 2 * stalled}) {
      Dejitter dejitter;
      const Releases cadence =
          release_stream(dejitter, 300 + affected + 120, 1, [&](int i, double unit) {
            const double left = 1 - (i - 300.0) / affected;
            return jittery(i, unit) + (left > 0 && left <= 1 ? left * stalled * 1000 / 60 : 0);
          });
      EXPECT_LT(cadence.last_delay_ms, 50) << stalled << " frames, drained after " << affected;
    }
  }
}

TEST(Dejitter, StallsThatKeepComingAreCovered) {
  Dejitter dejitter;
  release_stream(dejitter, 900, 1,
                 [](int i, double) { return 10 + std::max(6 - i % 24, 0) * 16.7; });
  EXPECT_GT(dejitter.delay(), 60ms);
}

TEST(Dejitter, FollowsARouteChangeEitherWay) {
  for (const double change_ms : {60, -60}) {
    Dejitter dejitter;
    const Releases cadence = release_stream(dejitter, 500, 1, [&](int i, double unit) {
      return jittery(i, unit) + 100 + (i >= 300 ? change_ms : 0);
    });
    EXPECT_NEAR(cadence.last_delay_ms, 127 + change_ms, 1.5);
    EXPECT_LT(cadence.underruns, 30);
  }
}

TEST(Dejitter, FollowsClockDrift) {
  for (const double drift : {200e-6, -200e-6}) {
    Dejitter dejitter;
    const Releases cadence = release_stream(dejitter, 18000, 1, [&](int i, double unit) {
      return jittery(i, unit) + drift * i * 1000 / 60;
    });
    EXPECT_GE(cadence.steady_percent, 99.9);
    EXPECT_NEAR(cadence.last_delay_ms, 27 + drift * 300'000, 1.5);
  }
}

TEST(Dejitter, PiecesOfATickLeaveInTheOrderOfSending) {
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    Random random(seed);
    const auto stamp = [](uint64_t number) { return static_cast<int>(number / 3) * 16ms; };
    std::vector<std::pair<Instant, uint64_t>> arrivals(600);
    for (uint64_t number = 0; number < arrivals.size(); ++number) {
      arrivals[number] = {Instant{stamp(number) + from_seconds(0.03 * random.unit())}, number};
    }
    std::sort(arrivals.begin(), arrivals.end());
    Dejitter dejitter(100ms);
    std::vector<Instant> releases(arrivals.size());
    for (const auto& [now, number] : arrivals) {
      releases[number] = dejitter.schedule({stamp(number), number}, now).at;
    }
    EXPECT_EQ(std::adjacent_find(releases.begin(), releases.end(), std::greater_equal()),
              releases.end())
        << "seed " << seed;
  }
}

TEST(Dejitter, WildStampsNeverHoldAFrameForLong) {
  Dejitter dejitter;
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    const Instant now{i * 1ms};
    const Instant at = dejitter.schedule({Duration(random.below(1ULL << 50))}, now).at;
    ASSERT_GE(at, now);
    ASSERT_LE(at, now + Dejitter::kMaxAutoDelay);
  }
}

TEST(Dejitter, ANewSenderClockDoesNotOvertakeHeldFrames) {
  Dejitter dejitter(100ms);
  const Instant held = dejitter.schedule({1h}, Instant{}).at;
  dejitter.reset();
  dejitter.set_delay(10ms);
  EXPECT_EQ(dejitter.schedule({0s}, Instant{1ms}).at, held);
  EXPECT_EQ(dejitter.schedule({200ms}, Instant{201ms}).at, Instant{211ms});
}

}  // namespace
}  // namespace snaprelay::playout
