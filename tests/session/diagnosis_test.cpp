// How often the diagnosis is right, over random games, networks and faults. SNAPRELAY_FAULTS and
// SNAPRELAY_HEALTHY_SESSIONS set how many are tried; docs/why.md has the results of long runs.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "session/match.hpp"

namespace snaprelay::history {
namespace {

uint64_t count_from(const char* variable, uint64_t usual) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : usual;
}

Duration between(Random& dice, Duration least, Duration most) {
  return least + Duration(dice.below((most - least).count() + 1));
}

/// Up to 1% loss and 5 to 26 ms of transit each way. Every other network has the worst of both.
void choose_healthy_setting(Match& match, Random& dice) {
  match.server.rate_hz = std::array{20, 30, 60, 60, 128}.at(dice.below(5));
  match.server.datagrams_per_tick = dice.chance(0.2) ? 2 : 1;
  match.client.rate_hz = std::array{20, 30, 60}.at(dice.below(3));
  const bool worst = dice.chance(0.5);
  for (Match::Line& line : match.lines.values) {
    const Duration transit = between(dice, 5ms, 26ms);
    line = worst ? Match::Line{0.01, 5ms, 21ms}
                 : Match::Line{0.01 * dice.unit(), transit, between(dice, 0ms, 26ms - transit)};
    line.mtu = dice.chance(0.3) ? 1392 : 1472;
  }
}

/// `size` runs from 0, the least that must be found, to 1.
void run_fault(Match& match, Cause cause, double size, Duration length, Random& dice) {
  const auto scaled = [size](Duration least, Duration most) {
    return least + from_seconds(size * to_seconds(most - least));
  };
  const PerDirection<Match::Line> lines = match.lines;
  Match::Line& either = match.lines.values.at(dice.below(2));
  const Duration began = match.elapsed();
  switch (cause) {
    case Cause::server_stall: {
      // One in five freezes for the whole time.
      const Duration stall = dice.chance(0.2) ? length : scaled(200ms, 1000ms);
      const Duration period = stall + between(dice, 300ms, 1500ms);
      match.server.sends = [=](Duration time) { return (time - began) % period >= stall; };
      break;
    }
    case Cause::relay_overload:
      match.relay_wait = scaled(40ms, 400ms);
      match.relay_sheds = dice.chance(0.5) ? 0.5 * size : 0;
      break;
    case Cause::downlink_loss:
      match.lines[Direction::to_client].loss = 0.1 + 0.4 * size;
      break;
    case Cause::uplink_loss:
      match.lines[Direction::to_server].loss = 0.1 + 0.4 * size;
      break;
    case Cause::high_latency:
      either.transit += scaled(40ms, 300ms);
      break;
    case Cause::jitter:
      either.spread += scaled(40ms, 200ms);
      break;
    case Cause::client_silent:
      if (dice.chance(0.5)) {
        match.client.sends = [](Duration) { return false; };
      } else {
        for (Match::Line& line : match.lines.values) line.loss = 1;
      }
      break;
    case Cause::impairment:
      match.impair({.steps = {{.to_client = {.delay = scaled(40ms, 300ms), .loss = 0.3 * size},
                               .to_server = {.loss = 0.3 * size}}}});
      break;
  }
  match.run(length);
  match.lines = lines;
  match.server.sends = match.client.sends = Match::Sender().sends;
  match.relay_wait = {};
  match.relay_sheds = 0;
  match.end_impairment();
}

std::string listed(const std::vector<Episode>& episodes) {
  std::string text;
  for (const Episode& episode : episodes) {
    text += " [" + std::string(name(episode.cause)) + " at " +
            std::to_string(episode.start.time_since_epoch() / 1s) + " for " +
            std::to_string(episode.summary.seconds) + " s: " + describe(episode) + "]";
  }
  return text;
}

/// Right means that the cause is named for the fault's time, and that nothing else is named.
bool diagnoses_rightly(uint64_t seed, Cause cause, bool least) {
  Random dice(seed);
  Match match(dice.next());
  choose_healthy_setting(match, dice);
  match.run(between(dice, 5s, 20s));
  const Instant start(match.elapsed());
  const double size = least ? 0 : dice.unit();
  const Duration length = least ? 3s : between(dice, 3s, 12s);
  run_fault(match, cause, size, length, dice);
  match.run(5s);
  const std::vector<Episode> episodes = match.episodes();
  const auto names_it = [&](const Episode& episode) {
    return episode.cause == cause && episode.start < start + length + 1s && episode.end() > start;
  };
  if (!episodes.empty() && std::all_of(episodes.begin(), episodes.end(), names_it)) return true;
  std::cout << "seed " << seed << ": " << name(cause) << " of size " << size << " at "
            << to_seconds(start.time_since_epoch()) << " for " << to_seconds(length) << " s, "
            << match.server.rate_hz << " and " << match.client.rate_hz << " Hz, gave"
            << (episodes.empty() ? " nothing" : listed(episodes)) << '\n';
  return false;
}

double share_diagnosed_rightly(uint64_t faults, bool least) {
  const uint64_t first_seed = count_from("SNAPRELAY_FIRST_SEED", 0);
  std::array<uint64_t, kCauses> right{};
  for (uint64_t i = 0; i < faults; ++i) {
    right.at(i % kCauses) +=
        diagnoses_rightly(first_seed + i, static_cast<Cause>(i % kCauses), least);
  }
  uint64_t total = 0;
  for (size_t cause = 0; cause < kCauses; ++cause) {
    std::cout << kCauseNames.at(cause) << ' ' << right.at(cause) << ", ";
    total += right.at(cause);
  }
  std::cout << "in all " << total << " right of " << faults << '\n';
  return static_cast<double>(total) / static_cast<double>(faults);
}

TEST(Diagnosis, NamesTheCauseOfRandomFaults) {
  EXPECT_GE(share_diagnosed_rightly(count_from("SNAPRELAY_FAULTS", 80), false), 0.95);
}

// Six lost packets in three seconds of a 20 Hz game also happen by chance, so the bar is lower.
TEST(Diagnosis, NamesTheCauseOfMostOfTheSmallestAndShortestFaults) {
  EXPECT_GE(share_diagnosed_rightly(count_from("SNAPRELAY_FAULTS", 40), true), 0.7);
}

/// Sends while something moves, and for stretches of random length nothing does.
std::function<bool(Duration)> on_change(Random& dice) {
  const Duration longest = between(dice, 200ms, 3s);
  const double busy = dice.chance(0.5) ? 1 : 0.2 + 0.8 * dice.unit();
  return [=, own = Random(dice.next()), moving = true,
          until = between(dice, 0ms, longest)](Duration time) mutable {
    if (time >= until) {
      moving = !moving;
      until = time + between(own, 0ms, longest);
    }
    return moving && own.chance(busy);
  };
}

/// Every two minutes the server loads a map, and the client does so with it or straight after.
void load_maps(Match& match, Random& dice) {
  constexpr Duration kRound = 2min;
  const Duration start = between(dice, 10s, 90s);
  const Duration resumes = start + between(dice, 1s, 10s);
  const Duration client_start = (dice.chance(0.5) ? start : resumes) + between(dice, 0ms, 200ms);
  const Duration client_resumes = std::max(client_start + between(dice, 2s, 10s), resumes);
  const auto away = [kRound](Duration from, Duration to) {
    return [=](Duration time) { return time % kRound < from || time % kRound >= to; };
  };
  match.server.sends = away(start, resumes);
  match.client.sends = away(client_start, client_resumes);
}

TEST(Diagnosis, FindsNothingInHealthySessions) {
  const uint64_t sessions = count_from("SNAPRELAY_HEALTHY_SESSIONS", 4);
  const uint64_t first_seed = count_from("SNAPRELAY_FIRST_SEED", 0);
  uint64_t accused = 0;
  for (uint64_t seed = first_seed; seed < first_seed + sessions; ++seed) {
    Random dice(~seed);
    Match match(dice.next(), seed % 10 == 9 ? Match::Watched::forward : Match::Watched::encode);
    choose_healthy_setting(match, dice);
    if (seed % 4 == 1) {
      match.server.sends = on_change(dice);
      if (dice.chance(0.5)) match.client.sends = on_change(dice);
    }
    if (seed % 4 == 2) load_maps(match, dice);
    match.run(10min);
    const std::vector<Episode> episodes = match.episodes();
    if (episodes.empty()) continue;
    ++accused;
    std::cout << "seed " << seed << ':' << listed(episodes).substr(0, 300) << '\n';
  }
  std::cout << accused << " of " << sessions << " healthy sessions had an episode\n";
  EXPECT_LT(100 * accused, sessions);
}

}  // namespace
}  // namespace snaprelay::history
