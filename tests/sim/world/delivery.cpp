#include "sim/world/delivery.hpp"

#include <algorithm>
#include <stdexcept>

#include "impair/decider.hpp"

namespace snaprelay::sim {
namespace {

constexpr size_t kNeverCame = SIZE_MAX;
constexpr size_t kInputBytes = 16;

/// A tick number, and keys that change now and then.
Buffer input_of(size_t tick) {
  Buffer input;
  Writer(input).u32(tick);
  Writer(input).u32(mix_bits(tick / 10));
  input.resize(kInputBytes);
  return input;
}

class DeliveryRun {
 public:
  explicit DeliveryRun(const DeliveryTrial& trial)
      : trial_(trial),
        margin_ticks_(std::chrono::seconds(1) / trial.tick),
        network_{.steps = {{.to_client = trial.network, .to_server = trial.network}}},
        world_(trial.setup),
        ways_{Way{{trial.setup.seed, Direction::to_client, {}}},
              Way{{trial.setup.seed, Direction::to_server, {}}}} {
    world_.path = [this](Direction direction, Bytes packet) { carry(direction, packet); };
    world_.on_frame = [this](Direction direction, const link::Frame& frame) {
      receive(direction, frame);
    };
  }

  std::array<Delivery, 2> play() {
    world_.run(std::chrono::seconds(2));
    start_ = world_.now();
    // The stream goes on after the last frame that counts, as it would in a game.
    const size_t end = trial_.ticks + 2 * margin_ticks_;
    for (Way& way : ways_) way.came_at.assign(end, kNeverCame);
    for (size_t tick = 0; tick < end; ++tick) {
      counting_ = tick >= margin_ticks_ && tick < end - margin_ticks_;
      world_.send(Direction::to_client, trial_.frame(tick));
      world_.run(trial_.tick / 2);
      world_.send(Direction::to_server, input_of(tick));
      world_.run(trial_.tick - trial_.tick / 2);
    }
    return {sum_up(ways_[0]), sum_up(ways_[1])};
  }

 private:
  struct Way {
    impair::Decider decider;
    /// By frame, the tick whose own frame would have come by then.
    std::vector<size_t> came_at;
    /// What the stamps show at tick 0.
    std::optional<Duration> first_stamp;
    double bytes = 0;
    double packets = 0;
  };

  void carry(Direction direction, Bytes packet) {
    Way& way = ways_[static_cast<size_t>(direction)];
    way.bytes += counting_ ? static_cast<double>(packet.size()) : 0;
    way.packets += counting_ ? 1 : 0;
    // The first frame has to come on time, to tie the stamps to the ticks.
    if (way.first_stamp && way.decider.decide(network_, packet.size(), world_.now()).drop) return;
    world_.arrive(direction, packet, trial_.round_trip / 2);
  }

  void receive(Direction direction, const link::Frame& frame) {
    Way& way = ways_[static_cast<size_t>(direction)];
    const Duration first_stamp = way.first_stamp.value_or(frame.sent_at);
    way.first_stamp = first_stamp;
    const size_t tick = (frame.sent_at - first_stamp + trial_.tick / 2) / trial_.tick;
    const bool down = direction == Direction::to_client;
    const Buffer input = input_of(tick);
    if (tick >= way.came_at.size() || way.came_at[tick] != kNeverCame ||
        !std::ranges::equal(frame.bytes, down ? trial_.frame(tick) : Bytes(input))) {
      throw std::logic_error("a frame arrived wrong, twice or with another's stamp");
    }
    const Instant first_due =
        start_ + trial_.round_trip / 2 + (down ? Duration{} : trial_.tick / 2);
    way.came_at[tick] = (world_.now() - first_due + trial_.tick - Duration(1)) / trial_.tick;
  }

  Delivery sum_up(const Way& way) const {
    const auto ticks = static_cast<double>(trial_.ticks);
    Delivery delivery{.bytes = way.bytes / ticks, .packets = way.packets / ticks};
    // A frame is new when it comes unless a later one came before it.
    std::vector<bool> fresh(way.came_at.size());
    size_t earliest_later = kNeverCame;
    for (size_t tick = way.came_at.size(); tick-- > 0;) {
      const size_t came_at = way.came_at[tick];
      if (came_at <= earliest_later && came_at < fresh.size()) fresh[came_at] = true;
      earliest_later = std::min(earliest_later, came_at);
    }
    for (size_t tick = margin_ticks_; tick < margin_ticks_ + trial_.ticks; ++tick) {
      const size_t came_at = way.came_at[tick];
      delivery.lateness.push_back(came_at == kNeverCame ? kNeverCame : came_at - tick);
      delivery.stale_ticks += fresh[tick] ? 0 : 1 / ticks;
    }
    return delivery;
  }

  const DeliveryTrial& trial_;
  size_t margin_ticks_;
  impair::Settings network_;
  World world_;
  std::array<Way, 2> ways_;
  Instant start_;
  bool counting_ = false;
};

}  // namespace

double Delivery::within(size_t ticks) const {
  const auto in_time = std::ranges::count_if(lateness, [&](size_t late) { return late <= ticks; });
  return static_cast<double>(in_time) / static_cast<double>(lateness.size());
}

std::array<Delivery, 2> measure_delivery(const DeliveryTrial& trial) {
  return DeliveryRun(trial).play();
}

}  // namespace snaprelay::sim
