#pragma once

#include <array>
#include <cstdlib>

#include "codec/codec.hpp"

namespace snaprelay::codec {

/// Plays fuzz input as frames to code and payloads to decode. Each step is an action byte and a
/// sized string. The state that it leaves, even from a made-up payload, serves as a later
/// reference.
class CodecScript {
 public:
  CodecScript(const Profile* profile, Buffer first_frame, uint8_t version = kNewestVersion)
      : profile_(profile), frame_(std::move(first_frame)), encoder_(version), decoder_(version) {}

  /// Starts in the middle of a game: `reference` is that of the frames to the client so far, and
  /// an edit that is empty moves on to the next of `coming`.
  void resume(const State& reference, std::span<const Buffer> coming) {
    states_[static_cast<size_t>(Direction::to_client)] = {reference, reference};
    coming_ = coming;
  }

  void play(Reader& in) {
    size_t work_bytes = 0;
    for (int steps = 0; steps < kMostSteps && work_bytes < kMostWorkBytes && in.remaining() > 0;
         ++steps) {
      const uint8_t action = in.u8();
      const Bytes data = in.sized();
      const auto direction = static_cast<Direction>(action >> 7);
      auto& states = states_[action >> 7];
      const State& reference = states[action >> 2 & 1];
      const Basis basis{profile_, direction,
                        reference.empty() || (action & 16) != 0 ? nullptr : &reference};
      State next;
      if (step(action, basis, data, next)) states[action >> 3 & 1] = std::move(next);
      work_bytes += frame_.size();
    }
  }

 private:
  static constexpr int kMostSteps = 24;
  /// Keeps an input quick, though a short payload may decode to the largest of frames.
  static constexpr size_t kMostWorkBytes = 32 * 1024;

  static void require(bool condition) {
    if (!condition) std::abort();
  }

  bool step(uint8_t action, const Basis& basis, Bytes data, State& next) {
    const size_t choice = action >> 5 & 3;
    switch (action & 3) {
      case 0:
        return decode(basis, data, choice == 0 ? kMaxFrameBytes : choice * 700, next);
      case 1:
        frame_.assign(data.begin(), data.end());
        break;
      case 2:
        edit(data);
        break;
      default:
        decoder_.absorb(basis, data.first(std::min(data.size(), kMaxFrameBytes)), next);
        return true;
    }
    frame_.resize(std::min(frame_.size(), kMaxFrameBytes));
    round_trip(basis, std::array<uint32_t, 4>{1, 2, 7, 100000}[choice], next);
    return true;
  }

  bool decode(const Basis& basis, Bytes payload, size_t limit_bytes, State& next) {
    Buffer frame;
    if (!decoder_.decode(basis, payload, limit_bytes, frame, next)) return false;
    require(frame.size() <= limit_bytes);
    frame_ = frame;
    return true;
  }

  /// Pairs of how far to move on and what to add there.
  void edit(Bytes pairs) {
    if (pairs.empty() && !coming_.empty()) {
      frame_ = coming_.front();
      coming_ = coming_.subspan(1);
    }
    size_t at = 0;
    for (Reader in(pairs); in.remaining() > 0 && !frame_.empty();) {
      at = (at + in.u8()) % frame_.size();
      frame_[at] += in.u8();
    }
  }

  void round_trip(const Basis& basis, uint32_t distance, State& next) {
    Buffer payload;
    Buffer decoded;
    State received;
    if (encoder_.encode(basis, frame_, distance, payload, next) == Form::coded) {
      require(payload.size() < frame_.size());
      require(decoder_.decode(basis, payload, frame_.size(), decoded, received));
      require(decoded == frame_);
    } else {
      decoder_.absorb(basis, frame_, received);
    }
    require(received == next);
  }

  const Profile* profile_;
  Buffer frame_;
  std::span<const Buffer> coming_;
  Codec encoder_;
  Codec decoder_;
  /// Two for each direction.
  std::array<std::array<State, 2>, 2> states_;
};

}  // namespace snaprelay::codec
