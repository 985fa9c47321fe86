// The server plays a trace to every client, each from a place of its own, and each client sends
// one input per frame. Every frame that arrives is compared with what was sent.
#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>
#include <fstream>

#include "load.hpp"

namespace snaprelay::bench {
namespace {

constexpr uint32_t kInputTag = 7;

class TraceLoad : public Load {
 public:
  explicit TraceLoad(const Options& options)
      : Load(options), file_(std::filesystem::file_size(options.trace)) {
    std::ifstream(options.trace, std::ios::binary)
        .read(reinterpret_cast<char*>(file_.data()), static_cast<std::streamsize>(file_.size()));
    for (Reader reader(file_); reader.remaining() > 0;) {
      const uint32_t size_bytes = reader.u32();
      reader.raw(12);
      frames_.push_back(reader.raw(size_bytes));
    }
    if (frames_.size() < 2) throw std::runtime_error(options.trace + " is too short");
    for (uint32_t client = 0; client < options.clients; ++client) {
      const size_t start = frames_.size() * client / options.clients;
      players_.push_back({start, start});
    }
  }

 private:
  struct Sent {
    size_t position;
    Duration at;
  };
  struct Player {
    size_t next_to_send = 0;
    size_t sent_by_last_tick = 0;
    /// Those that have not arrived. A later frame has passed the first `overtaken` of them.
    std::deque<Sent> awaited;
    ptrdiff_t overtaken = 0;
    uint64_t carried = 0;
  };

  /// Past its end the trace runs backwards, since a jump to its start is no game's traffic.
  Bytes frame(size_t position) const {
    const size_t period = 2 * (frames_.size() - 1);
    return frames_[std::min(position % period, period - position % period)];
  }

  void send_next(uint32_t client) {
    const size_t position = players_[client].next_to_send++;
    players_[client].awaited.push_back({position, wall_clock()});
    send_down(client, frame(position));
    ++sent_;
    if (!options().inputs) return;
    input_.clear();
    Writer writer(input_);
    writer.u32(kInputTag);
    writer.u32(position);
    writer.u32(position / 30 % 3);
    send_up(client, input_);
  }

  void on_tick(uint32_t client) override {
    // When saturating, ticks only restart a client whose frame was lost.
    Player& player = players_[client];
    const bool stalled = player.next_to_send == player.sent_by_last_tick;
    if (options().pattern != Pattern::saturate || stalled) send_next(client);
    player.sent_by_last_tick = player.next_to_send;
  }

  void on_server(const Arrival& /*arrival*/) override { ++inputs_delivered_; }

  /// When the frame was sent. Repair may bring one that later ones have overtaken.
  Duration claim(Player& player, Bytes arrived) const {
    const auto is_it = [&](const Sent& each) {
      return as_text(frame(each.position)) == as_text(arrived);
    };
    std::deque<Sent>& awaited = player.awaited;
    auto found = std::find_if(awaited.begin() + player.overtaken, awaited.end(), is_it);
    if (found != awaited.end()) {
      player.overtaken = found - awaited.begin();
    } else if (found = std::ranges::find_if(awaited, is_it); found != awaited.end()) {
      --player.overtaken;
    } else {
      throw std::runtime_error("a frame arrived changed or repeated");
    }
    const Duration sent_at = found->at;
    awaited.erase(found);
    return sent_at;
  }

  void on_client(uint32_t client, const Arrival& arrival) override {
    Player& player = players_[client];
    const Duration sent_at = claim(player, arrival.bytes);
    ++delivered_;
    if (measuring()) {
      ++player.carried;
      ages_.push_back(arrival.at - sent_at);
    }
    const bool caught_up = player.overtaken == std::ssize(player.awaited);
    if (options().pattern == Pattern::saturate && caught_up && !finished()) send_next(client);
  }

  void fill(Report& report) override {
    report["sent"] = static_cast<double>(sent_);
    report["delivered"] = static_cast<double>(delivered_);
    report["carried"] = static_cast<double>(ages_.size());
    report["inputs_percent"] = 100 * static_cast<double>(inputs_delivered_) / report["sent"];
    if (ages_.empty()) return;
    std::sort(ages_.begin(), ages_.end());
    report["p99_ms"] = 1000 * to_seconds(ages_[ages_.size() * 99 / 100]);
    report["oldest_ms"] = 1000 * to_seconds(ages_.back());
    const double mean = report["carried"] / static_cast<double>(players_.size());
    double& uneven = report["uneven_percent"];
    for (const Player& player : players_) {
      uneven = std::max(uneven, 100 * std::abs(static_cast<double>(player.carried) / mean - 1));
    }
  }

  Buffer file_;
  std::vector<Bytes> frames_;
  std::vector<Player> players_;
  Buffer input_;
  uint64_t sent_ = 0;
  uint64_t delivered_ = 0;
  uint64_t inputs_delivered_ = 0;
  /// Of the frames that arrived in the measuring window.
  std::vector<Duration> ages_;
};

}  // namespace

Report run_trace_load(const Options& options) { return TraceLoad(options).run(); }

}  // namespace snaprelay::bench
