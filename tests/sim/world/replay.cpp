#include "sim/world/replay.hpp"

#include <stdexcept>
#include <utility>

#include "sim/world/worker.hpp"

namespace snaprelay::sim {
namespace {

/// Longer than any queue and path take.
constexpr Duration kAfterPlay = std::chrono::seconds(3);

class Replay {
 public:
  Replay(const Conditions& conditions, Via via)
      : conditions_(conditions), via_(via), world_(conditions.setup), luck_(conditions.setup.seed) {
    for (const Direction direction : kDirections) {
      arrived_[direction].resize(conditions.frames[direction].size());
    }
    world_.path = [this](Direction direction, Bytes packet) {
      if (via_ == Via::forwarding) return;
      const uint64_t luck = frame_luck_ ? *std::exchange(frame_luck_, std::nullopt) : luck_.next();
      const auto transit = lines_[direction].carry(packet.size(), world_.now(), luck);
      if (transit) world_.arrive(direction, packet, *transit);
    };
    world_.on_frame = [this](Direction direction, const link::Frame& frame) {
      receive(direction, frame.bytes, world_.now());
    };
  }

  PerDirection<std::vector<Duration>> play() {
    auto spell = conditions_.spells.begin();
    set_lines(*spell);
    while (via_ == Via::link &&
           world_.end(Direction::to_server).value().status() != link::Status::connected) {
      world_.run(conditions_.tick);
    }
    start_ = world_.now();
    for (size_t tick = 0; tick < arrived_[Direction::to_client].size(); ++tick) {
      run_until(sent_at(Direction::to_client, tick));
      if (spell != conditions_.spells.end() && spell->first_tick == tick) begin(*spell++);
      worker_.push(conditions_.frames[Direction::to_client][tick], world_.now());
      run_until(sent_at(Direction::to_server, tick));
      send(Direction::to_server, conditions_.frames[Direction::to_server][tick], world_.now());
    }
    run_until(world_.now() + kAfterPlay);
    for (const Direction direction : kDirections) std::ranges::sort(took_[direction]);
    return took_;
  }

 private:
  Instant sent_at(Direction direction, size_t tick) const {
    const Duration offset = direction == Direction::to_client ? Duration{} : conditions_.tick / 2;
    return start_ + static_cast<int64_t>(tick) * conditions_.tick + offset;
  }

  /// What is queued and on its way stays.
  void set_lines(const Conditions::Spell& spell) {
    for (const Direction direction : kDirections) {
      const Line before = std::exchange(lines_[direction], spell.lines[direction]);
      lines_[direction].free_at = before.free_at;
      lines_[direction].last_arrival = before.last_arrival;
    }
  }

  void begin(const Conditions::Spell& spell) {
    set_lines(spell);
    frame_cost_ = from_seconds(spell.load * to_seconds(conditions_.tick));
    worker_.stall(spell.stall, world_.now());
  }

  void run_until(Instant until) {
    while (worker_.next_at() <= until) {
      world_.run(worker_.next_at() - world_.now());
      worker_.serve(frame_cost_, [this](Bytes frame, Instant arrived_at) {
        send(Direction::to_client, frame, arrived_at);
      });
    }
    world_.run(until - world_.now());
  }

  void send(Direction direction, Bytes frame, Instant arrived_at) {
    const uint64_t place = 2 * uint64_t{Reader(frame).u32()} + static_cast<uint64_t>(direction);
    const uint64_t luck = mix_bits(conditions_.setup.seed) + place;
    if (via_ == Via::link) {
      frame_luck_ = luck;
      world_.send(direction, frame, world_.now() - arrived_at);
      frame_luck_.reset();
    } else if (const auto transit = lines_[direction].carry(frame.size(), world_.now(), luck)) {
      receive(direction, frame, world_.now() + *transit);
    }
  }

  void receive(Direction direction, Bytes frame, Instant at) {
    const size_t tick = Reader(frame).u32();
    if (arrived_[direction].at(tick) ||
        !std::ranges::equal(frame, conditions_.frames[direction][tick])) {
      throw std::logic_error("a frame arrived wrong or twice");
    }
    arrived_[direction][tick] = true;
    took_[direction].push_back(at - sent_at(direction, tick));
  }

  const Conditions& conditions_;
  Via via_;
  World world_;
  Worker worker_;
  Duration frame_cost_{};
  PerDirection<Line> lines_;
  Random luck_;
  std::optional<uint64_t> frame_luck_;
  Instant start_;
  PerDirection<std::vector<bool>> arrived_;
  PerDirection<std::vector<Duration>> took_;
};

}  // namespace

PerDirection<std::vector<Duration>> replay(const Conditions& conditions, Via via) {
  return Replay(conditions, via).play();
}

}  // namespace snaprelay::sim
