#pragma once

#include "link/pair.hpp"
#include "sim/world/line.hpp"

namespace snaprelay::link {

/// A game of 60 Hz with inputs at 30 Hz, on lines with queues and MTUs.
struct LinePair : sim::World {
  /// What a stretch of play came to, towards the client.
  struct Played {
    double delivered() const {
      return static_cast<double>(ages.size()) / static_cast<double>(sent);
    }
    Duration age(double quantile) {
      std::ranges::sort(ages);
      return ages.at(static_cast<size_t>(quantile * static_cast<double>(ages.size() - 1)));
    }

    size_t sent = 0;
    std::vector<Duration> ages;
    Duration longest_gap{};
    double offered_bits_per_second = 0;
    double frame_bits_per_second = 0;
  };

  explicit LinePair(sim::Setup setup = {}) : World(std::move(setup)) {
    path = [this](Direction direction, Bytes packet) {
      ++packets[static_cast<size_t>(direction)];
      const auto transit =
          (direction == kDown ? down : up).carry(packet.size(), now(), dice.next());
      if (transit) arrive(direction, packet, *transit);
    };
    on_frame = [this](Direction direction, const Frame& frame) {
      if (direction == kUp) return;
      const Instant sent_at = sent_at_.at(Reader(frame.bytes).u32());
      played_.ages.push_back(now() - sent_at);
      played_.frame_bits_per_second += 8 * static_cast<double>(frame.bytes.size());
      note_gap();
      frames.emplace_back(frame.bytes.begin(), frame.bytes.end());
    };
  }

  void connect() {
    while (client().status() != Status::connected) run(1ms);
  }

  /// The frame's first four bytes become its number.
  void send_numbered(Buffer frame) {
    Buffer number;
    Writer(number).u32(sent_at_.size());
    std::ranges::copy(number, frame.begin());
    sent_at_.push_back(now());
    ++played_.sent;
    send(kDown, frame);
  }

  Played play(Duration length) {
    played_ = {};
    last_frame_at_ = now();
    const uint64_t offered_before = down.offered_bytes;
    for (const Instant end = now() + length; now() < end; run(kTick)) {
      on_tick();
      if (++ticks_ % 2 == 0) send(kUp, Buffer(12, 1));
    }
    note_gap();
    played_.offered_bits_per_second =
        8 * static_cast<double>(down.offered_bytes - offered_before) / to_seconds(length);
    played_.frame_bits_per_second /= to_seconds(length);
    return played_;
  }

  void send_noise_of(size_t bytes) {
    on_tick = [this, bytes] { send_numbered(sim::noise(bytes, dice)); };
  }

  Endpoint& client() { return end(kUp).value(); }
  Endpoint& server() { return end(kDown).value(); }
  uint64_t shed() { return tally(kDown).drops[DropReason::congestion]; }

  sim::Line down;
  sim::Line up;
  Random dice{1};
  std::function<void()> on_tick = [] {};
  std::array<size_t, 2> packets{};
  std::vector<Buffer> frames;

 private:
  void note_gap() {
    played_.longest_gap = std::max(played_.longest_gap, now() - last_frame_at_);
    last_frame_at_ = now();
  }

  std::vector<Instant> sent_at_;
  Played played_;
  Instant last_frame_at_;
  size_t ticks_ = 0;
};

inline double milliseconds(Duration duration) { return 1e3 * to_seconds(duration); }

}  // namespace snaprelay::link
