#pragma once

#include <deque>

#include "playout/delivery.hpp"
#include "playout/game_clock.hpp"

namespace snaprelay::playout {

/// Says which moment a snapshot shows, on the sender's clock. A server steps evenly but sends when
/// its frame is done, so a stamp is that moment plus some lateness. The moments are the even
/// sequence that runs just under the stamps.
class Cadence {
 public:
  explicit Cadence(std::optional<GameClock> clock = {}) : clock_(clock) {}

  /// Moments rise in the order of sending, whatever the order of the calls. `tick` counts only with
  /// a game clock.
  Duration place(const Delivery& delivery, double tick, const Losses& losses);

  /// Game seconds in each second of the sender's: under 1 for a server that runs slow.
  double game_speed() const { return game_speed_; }

 private:
  struct Mark {
    Delivery delivery;
    double tick = 0;
    Duration moment{};
  };
  enum class Sending : uint8_t {
    /// Every gap is a multiple of the period, so time says how many steps passed.
    even,
    /// A long gap is lateness, unless something was lost in it.
    uneven,
    /// Several steps leave together.
    bunched,
  };

  Duration place_last(const Mark& mark, const Losses& losses) const;
  Duration place_between(const Mark& before, const Mark& mark, const Mark& after,
                         const Losses& losses) const;
  std::optional<Duration> game_time(const Mark& from, const Mark& to) const;
  /// The most periods that can lie between the two, judging by what was lost.
  double most_steps(const Mark& from, const Mark& to, const Losses& losses) const;
  double steps(const Mark& from, const Mark& to, const Losses& losses) const;
  /// The index of the first mark after the latest pause and the burst that made up for it.
  size_t steady_since() const;
  Duration classify(size_t first, const Losses& losses);
  void fit(const Losses& losses);

  std::optional<GameClock> clock_;
  /// In the order of sending.
  std::deque<Mark> marks_;
  double game_speed_ = 1;
  /// Without a game clock: the time between snapshots, once that is known, and how they leave.
  std::optional<Duration> period_;
  Sending sending_ = Sending::even;
  uint64_t packets_per_snapshot_ = 1;
};

}  // namespace snaprelay::playout
