#pragma once

#include <deque>
#include <string>

#include "demo/meter.hpp"
#include "playout/playout.hpp"

namespace snaprelay::demo {

/// A way to draw the game.
struct Style {
  std::string name;
  playout::Settings settings;
};

/// The four strategies with their default settings.
std::vector<Style> strategy_styles();
Style low_latency_style();

/// One drawn frame, for the replay.
struct Picture {
  /// Since the server's tick 0.
  Duration at{};
  World world;
  Verdict verdict = Verdict::smooth;
};

/// One screen, and how it has fared.
struct Court {
  std::string name;
  playout::Playout playout;
  Meter meter;
  std::deque<Picture> pictures;
};

/// A player who follows the ball, and draws one stream of snapshots in several styles at once.
class Bot {
 public:
  /// Nothing is judged for this long after the first picture, while the delay finds its level.
  static constexpr Duration kWarmUp = std::chrono::seconds(1);

  /// `side` is 0 for the left paddle. The last `replay_length` of each court is kept.
  Bot(size_t side, const std::vector<Style>& styles, Duration replay_length = {});

  void set_schema(const std::shared_ptr<const schema::Schema>& schema);
  void receive(Bytes frame, const playout::Delivery& delivery, Instant now);
  /// Draws every court. `game_time` is `now` counted from the server's tick 0.
  void draw(Instant now, Duration game_time);
  /// The next input, to be sent once a tick.
  Input play();

  /// Whether the warm-up is over.
  bool judging() const { return judging_; }
  const std::deque<Court>& courts() const { return courts_; }

 private:
  size_t side_;
  Duration replay_length_;
  std::deque<Court> courts_;
  std::optional<Duration> first_picture_at_;
  bool judging_ = false;
  Ball seen_ball_;
  /// Where the inputs would put the paddle if the network took no time.
  World intended_;
};

}  // namespace snaprelay::demo
