#include "session/history/pauses.hpp"

#include <utility>

namespace snaprelay::history {
namespace {

using namespace std::chrono_literals;

/// A server that only answers does so within this time.
constexpr Duration kAnswerTime = 30ms;
/// A client that is told of a new map stops to load it within this time.
constexpr Duration kLoadFollowsWithin = 2s;
/// A new map's first state is a frame of at least this size, and several times the usual.
constexpr size_t kNewMapBytes = 1000;
constexpr size_t kNewMapFactor = 3;
/// A client that sends less often says nothing by going on or by stopping.
constexpr double kFewestTellingTicksPerSecond = 0.5;

/// At half its usual rate or more, which allows for loss.
bool plays_on(const Cadence& side, uint32_t ticks, Duration during) {
  const double rate = side.ticks_per_second();
  return rate >= kFewestTellingTicksPerSecond && ticks >= 1 &&
         ticks >= rate * to_seconds(during) / 2;
}

}  // namespace

void Pauses::end_pause(Direction direction, Duration gap, Instant at) {
  cadence_[direction].note_pause(gap, at);
  if (direction == Direction::to_server) return;
  // Where only the pattern shows that it is a stall, the pause before it was one too.
  if (is_stall(gap, at)) stalls_ += server().steady() ? 1 : 2;
  if (gap >= kLongPause) server_resumed_at_ = at;
}

bool Pauses::is_stall(Duration gap, Instant end) const {
  if (!server().steady() && !server().pauses_periodically()) return false;
  if (gap >= kLongPause) return plays_on(client(), client_ticks_in_gap_, gap);
  const bool answers = client().last() <= end && end - client().last() <= kAnswerTime &&
                       client().last_gap() >= gap * 2 / 3;
  return !answers;
}

void Pauses::close_second(Second& second, Instant now) {
  const Duration server_gap = server().open_gap(now);
  const Duration client_gap = client().open_gap(now);
  if (server_gap >= kLongPause && server().steady() && plays_on(client(), client().ticks(), 1s)) {
    ++stalls_;
  }
  second.stalls = static_cast<uint8_t>(std::min<uint32_t>(std::exchange(stalls_, 0), UINT8_MAX));

  const bool just_resumed = now - server_resumed_at_ <= kLoadFollowsWithin;
  const bool client_pauses = client_gap >= kLongPause && client().steady();
  if (!client_pauses) {
    client_loads_ = false;
  } else if (server_gap >= kLongPause ||
             client().last() <= server_resumed_at_ + kLoadFollowsWithin) {
    client_loads_ = true;
  }
  const bool new_map =
      just_resumed &&
      largest_bytes_ >= std::max(kNewMapBytes, kNewMapFactor * usual_largest_bytes_);
  // While the server is still away, a client that stops may as well have given up.
  second.map_load =
      new_map || (client_loads_ && just_resumed) || (client_loads_ && server_gap < kLongPause);
  second.client_silent = client_pauses && !client_loads_ && server().ticks() > 0;
  if (largest_bytes_ > 0) usual_largest_bytes_ = std::exchange(largest_bytes_, 0);

  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    second.gap[direction] = Span(cadence_[direction].close_second(now));
  }
}

}  // namespace snaprelay::history
