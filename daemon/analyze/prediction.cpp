#include "analyze/prediction.hpp"

#include "analyze/link_replay.hpp"

namespace snaprelay::analyze {
namespace {

/// Each holds four ends' references, so this bounds memory.
constexpr size_t kPlayersReplayedAtOnce = 8;
/// Frames closer together than this belong to one tick, and a gap longer than that is a pause.
constexpr Duration kShortestTick = std::chrono::milliseconds(2);
constexpr Duration kLongestTick = std::chrono::seconds(1);

struct TickGaps {
  Duration sum{};
  int64_t count = 0;
};

class PlayerReplays final : public FrameSink {
 public:
  PlayerReplays(Prediction& prediction, std::array<TickGaps, 2>& gaps, link::Workspace& workspace,
                const link::Settings& off, const link::Settings& on, uint64_t seed, bool ipv6)
      : prediction_(prediction),
        gaps_(gaps),
        off_(off, prediction.path, seed, ipv6, workspace, prediction.without_repair),
        on_(on, prediction.path, seed, ipv6, workspace, prediction.with_repair) {}
  ~PlayerReplays() override {
    off_.finish();
    on_.finish();
  }

  void on_frame(const RecordedFrame& frame) override {
    const Duration after = frame.time - last_time_.value_or(frame.time);
    last_time_ = frame.time;
    prediction_.player_seconds += to_seconds(after);
    off_.send(frame.direction, frame.bytes, after);
    on_.send(frame.direction, frame.bytes, after);

    const auto way = static_cast<size_t>(frame.direction);
    const Duration gap = frame.time - last_times_[way].value_or(frame.time);
    last_times_[way] = frame.time;
    if (gap < kShortestTick || gap > kLongestTick) return;
    gaps_[way].sum += gap;
    ++gaps_[way].count;
  }

 private:
  Prediction& prediction_;
  std::array<TickGaps, 2>& gaps_;
  LinkReplay off_;
  LinkReplay on_;
  std::optional<Instant> last_time_;
  std::array<std::optional<Instant>, 2> last_times_;
};

}  // namespace

double Delivery::share_within(Duration lateness) const {
  uint64_t in_time = 0;
  for (const auto& [late, count] : frames_by_lateness) in_time += late <= lateness ? count : 0;
  return per_frame(in_time);
}

double Prediction::share_within_ticks(bool repair, Direction direction, int ticks) const {
  // Half a tick more, since a real game's ticks are uneven.
  const Duration one = tick[static_cast<size_t>(direction)];
  return of(repair, direction).share_within(ticks * one + one / 2);
}

double Prediction::kbit_per_second(const Delivery& delivery) const {
  const double kbits = static_cast<double>(delivery.network_bytes) * 8 / 1000;
  return player_seconds > 0 ? kbits / player_seconds : 0;
}

Prediction predict(const Recording& recording, const std::shared_ptr<const codec::Profile>& profile,
                   const LossyPath& path) {
  Prediction prediction{.path = path};
  std::array<TickGaps, 2> gaps;
  link::Workspace workspace;
  const link::Settings off{.profile = profile};
  const link::Settings on{.repair = link::Repair::automatic, .profile = profile};
  uint64_t seed = 0;
  recording.play(kPlayersReplayedAtOnce, "replaying", [&](const Player& player) {
    return std::make_unique<PlayerReplays>(prediction, gaps, workspace, off, on, ++seed,
                                           player.server.ipv6);
  });
  for (size_t way = 0; way < gaps.size(); ++way) {
    if (gaps[way].count > 0) prediction.tick[way] = gaps[way].sum / gaps[way].count;
  }
  return prediction;
}

}  // namespace snaprelay::analyze
