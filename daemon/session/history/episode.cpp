#include "session/history/episode.hpp"

#include <cmath>

namespace snaprelay::history {
namespace {

void keep_longer(Span& longest, Span other) {
  if (other.get() > longest.get()) longest = other;
}

std::string whole(double number) { return std::to_string(std::llround(number)); }

std::string time_text(double ms) {
  constexpr double kInSecondsFromMs = 3000;
  return ms < kInSecondsFromMs ? whole(ms) + " ms" : whole(ms / 1000) + " s";
}

std::string describe_rise(const std::string& what, double usual_ms, double ms) {
  constexpr double kLeastRise = 1.2;
  if (usual_ms == 0 || ms < kLeastRise * usual_ms) return what + " was " + time_text(ms);
  return what + " rose from " + time_text(usual_ms) + " to " + time_text(ms);
}

std::string describe_loss(const Summary& summary, Direction direction) {
  const std::string line = direction == Direction::to_client ? "downlink" : "uplink";
  if (summary.shed_for_line > 0) {
    return "the player's " + line + " could not carry the game: it lost " +
           whole(summary.loss_percent(direction)) + "% of its packets, and " +
           std::to_string(summary.shed_for_line) + " frames were left out for it";
  }
  if (summary.lost[direction] == 0) return "nothing got through the player's " + line;
  return "the player's " + line + " lost " + whole(summary.loss_percent(direction)) +
         "% of its packets";
}

}  // namespace

void Summary::add(const Second& second) {
  rtt_sum_ms += second.rtt.ms() * second.rtt_samples;
  rtt_samples += second.rtt_samples;
  jitter_sum_ms += second.jitter.ms() * second.jitter_samples;
  jitter_samples += second.jitter_samples;
  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    packets[direction] += second.losses[direction].packets;
    lost[direction] += second.losses[direction].lost;
    keep_longer(longest_gap[direction], second.gap[direction]);
  }
  keep_longer(longest_wait, second.wait);
  shed += second.shed;
  if (second.line_full) shed_for_line += second.shed;
  ++seconds;
}

std::string describe(const Episode& episode) {
  const Summary& summary = episode.summary;
  switch (episode.cause) {
    case Cause::server_stall:
      return "the game server stalled, for up to " +
             time_text(summary.longest_gap[Direction::to_client].ms()) + " at a time";
    case Cause::relay_overload:
      return "the relay was overloaded: datagrams waited in it for up to " +
             time_text(summary.longest_wait.ms()) +
             (summary.shed > 0 ? ", and it left out " + std::to_string(summary.shed) : "");
    case Cause::downlink_loss:
      return describe_loss(summary, Direction::to_client);
    case Cause::uplink_loss:
      return describe_loss(summary, Direction::to_server);
    case Cause::high_latency:
      return describe_rise("the player's round trip", episode.usual.ms(), summary.rtt_ms());
    case Cause::jitter:
      return describe_rise("the player's jitter", episode.usual.ms(), summary.jitter_ms());
    case Cause::client_silent:
      return "the client went silent: its game hung or quit, or its line was down";
    case Cause::impairment:
      break;
  }
  return "impairment was on, so the relay delayed or dropped datagrams on purpose";
}

}  // namespace snaprelay::history
