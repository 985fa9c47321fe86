#pragma once

#include <algorithm>
#include <bit>

#include "codec/codec.hpp"

namespace snaprelay::codec {

/// The start of a state. Only the method matters to decoding; the rest paces the encoder's trials.
struct Lineage {
  /// Keeps the record codec's part aligned.
  static constexpr size_t kSizeBytes = 8;

  static Lineage of(const State& state) {
    Reader in(state);
    return {static_cast<Method>(in.u16()), in.u16(), in.u32()};
  }

  /// That of a frame coded by `method` against `reference`, which may be null.
  static Lineage after(const State* reference, Method method) {
    if (reference == nullptr) return {method};
    const Lineage last = of(*reference);
    if (last.method == method) return {method, last.setbacks, last.age + 1};
    if (last.method != Method::inferred) return {method, last.setbacks};
    const int setbacks = last.age < kLastingFrames ? std::min(last.setbacks + 1, kMostSetbacks) : 0;
    return {method, static_cast<uint16_t>(setbacks)};
  }

  void start(State& state) const {
    state.clear();
    Writer out(state);
    out.u16(static_cast<uint16_t>(method));
    out.u16(setbacks);
    out.u32(age);
  }

  /// Trials cost more than coding does, and a change of method costs a whole frame. So they come at
  /// the ages 0, 1, 4, 16 and so on to every 1,024th, and each setback leaves out the earliest.
  bool is_due_for_trial() const {
    const bool is_power_of_four = std::has_single_bit(age) && std::countr_zero(age) % 2 == 0;
    return (is_power_of_four || age % 1024 == 0) && age >= (1U << 2 * setbacks) / 4;
  }

  Method method = Method::bytes;
  /// How many inferred layouts in a row did not last.
  uint16_t setbacks = 0;
  /// Frames before this one in its chain of references, since the method last changed.
  uint32_t age = 0;

 private:
  static constexpr uint32_t kLastingFrames = 256;
  static constexpr int kMostSetbacks = 6;
};

/// The part that belongs to the codec that method_of() names.
inline Bytes body_of(const State& state) { return Bytes(state).subspan(Lineage::kSizeBytes); }

}  // namespace snaprelay::codec
