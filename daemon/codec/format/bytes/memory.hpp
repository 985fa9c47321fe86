#pragma once

#include "base/bytes.hpp"
#include "codec/format/bytes/mixer.hpp"
#include "codec/format/bytes/probability.hpp"

namespace snaprelay::codec::bytewise {

/// Numbers below 2^17: the bit length in unary, then the two bits under the top one.
struct NumberModel {
  static constexpr int kMaxLength = 17;

  std::array<Counter, kMaxLength> longer;
  std::array<std::array<Counter, 3>, kMaxLength - 1> top_bits;
};

/// All that is learned without regard to which bytes follow which, so it reveals no content. It is
/// made of 16-bit words only.
struct Statistics {
  /// Whether missed bytes are too seldom near their extrapolation to be parts of numbers.
  bool favour_stream() const { return nearness < 10000; }

  /// How often a missed byte was near its extrapolation, in 65536ths.
  uint16_t nearness = 20000;
  Counter same_distance;
  Counter same_size;
  Counter larger;
  Counter jump_returns;
  Counter jump_aligns_ends;
  NumberModel distance;
  /// These four are indexed by whether the reference is empty.
  std::array<Counter, 2> jump_goes_forward;
  std::array<NumberModel, 2> size_change;
  std::array<NumberModel, 2> jump_length;
  std::array<NumberModel, 2> run_break;
  std::array<NumberModel, 2> match_length;
  std::array<Counter, 24> run_holds;
  std::array<Counter, 32> jumps;
  std::array<Counter, 256> hit_by_note;
  std::array<Counter, 256> hit_by_outcomes;
  std::array<std::array<Counter, 256>, 2> number_bits;
  std::array<Counter, 256> stream_bits;
  std::array<Weights, 2> run_weights;
  std::array<Weights, 8> hit_weights_by_spread;
  std::array<Weights, 8> hit_weights_by_outcomes;
  std::array<Weights, 16> number_weights_by_spread;
  std::array<Weights, 32> number_weights_by_place;
  std::array<Weights, 4> stream_weights_by_outcomes;
  std::array<Weights, 8> stream_weights_by_place;
};

/// A note says how a byte has behaved: the low 3 bits are the spread of its extrapolation, and the
/// 5 above say whether it changed in each of the last frames, newest lowest. 0 is a quiet byte.
inline constexpr int kNoteSpreadBits = 3;

/// How much is kept of frames before the reference: a few packets, for messages that recur.
inline constexpr size_t kHistoryBytes = 4096;
/// The table of contexts takes 1 to 8 KiB, since every state holds a copy.
inline constexpr uint32_t kLeastTableBits = 10;
inline constexpr uint32_t kMostTableBits = 13;
inline constexpr uint32_t kMaxDistance = 65535;

/// A state is this, the Statistics, the table, and the window with its notes and velocities.
struct StateHead {
  uint32_t frame_bytes;
  uint16_t mean_misses;
  uint16_t history_bytes;
  uint16_t distance;
  uint16_t table_bits;
};

/// A state unpacked for coding. The window is a zero byte, the history, the reference and the new
/// frame; every byte of the frame is predicted from a source earlier in it.
struct Memory {
  /// Lets searches read whole blocks at the window's end.
  static constexpr size_t kPaddingBytes = 64;

  /// Frame -1 without a profile.
  void reset();
  /// False, leaving it reset, unless the bytes have the shape that save() gives.
  bool load(Bytes state);
  /// Makes room for a frame after the reference.
  void open_frame(size_t size_bytes);
  /// Appends the state in which the frame has become the reference.
  void save(Buffer& state) const;

  Bytes frame() const { return Bytes(window).subspan(frame_at, frame_end - frame_at); }

  Statistics statistics;
  /// Histories found by hashing content. Its size follows the traffic's.
  std::vector<BitHistory> table;
  uint32_t table_bits = 0;
  /// From the reference to its own reference; from the frame to the reference once that is coded.
  uint32_t distance = 1;
  /// A running mean of missed bytes per frame, in 16ths.
  uint32_t mean_misses = 0;
  /// Whether much of the reference is missing from the frame, and so worth keeping as history.
  bool keeps_reference = false;

  size_t reference_at = 1;
  size_t frame_at = 1;
  size_t frame_end = 1;
  Buffer window;
  /// These two run parallel to the window.
  Buffer notes;
  /// Each byte's change from its source, as a signed digit of a little-endian difference.
  Buffer velocities;
};

}  // namespace snaprelay::codec::bytewise
