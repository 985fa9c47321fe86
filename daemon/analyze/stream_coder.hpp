#pragma once

#include <array>
#include <deque>

#include "analyze/recording.hpp"
#include "codec/encoder/lanes.hpp"

struct ZSTD_CCtx_s;

namespace snaprelay::analyze {

/// What coding one frame gave.
struct Outcome {
  size_t payload_bytes = 0;
  bool stored = false;
  bool misses_schema = false;
  Duration encode_time{};
  Duration decode_time{};
  /// zstd at level 3, alone and with the codec's reference as its prefix.
  size_t zstd_bytes = 0;
  size_t zstd_prefix_bytes = 0;
  Duration zstd_prefix_time{};
};

/// The codec, zstd and their scratch memory, which all streams share.
struct Workbench {
  Workbench();

  const codec::Profile* profile = nullptr;
  /// Null: nobody asked which fields cost the bits.
  codec::records::Costs* costs = nullptr;

  codec::Codec encoder;
  codec::Codec decoder;
  Buffer payload;
  Buffer decoded;
  codec::State decoded_state;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> zstd;
  Buffer zstd_output;
  /// What reading the CPU clock costs; it is taken off each time measured.
  Duration clock_cost{};
};

/// Codes and decodes one player's frames of one direction as a link without loss would.
class StreamCoder {
 public:
  /// No frame will have an ACK distance above `max_ack_distance`.
  StreamCoder(Workbench& bench, Direction direction, uint32_t max_ack_distance);

  /// The reference is the newest frame kept in the lane that is at least `ack_distance` frames of
  /// the stream back; none for 0. Throws if the frame does not decode to itself.
  Outcome code(const RecordedFrame& frame, uint32_t ack_distance);

 private:
  struct Kept {
    uint64_t index = 0;
    /// Counts the frames of its lane only.
    uint64_t place = 0;
    Buffer frame;
    codec::State state;
  };

  const Kept* reference_in(uint8_t lane, uint32_t ack_distance) const;
  void check_decoding(const codec::Basis& basis, Bytes frame, Outcome& outcome);
  void compare_with_zstd(Bytes frame, const Kept* reference, Outcome& outcome);
  void keep(uint8_t lane, Bytes frame, uint32_t ack_distance);

  Workbench& bench_;
  Direction direction_;
  /// Frames this recent stay, since a trace's next record may reach further back than this one.
  uint32_t window_frames_;
  codec::LaneSorter sorter_;
  std::array<std::deque<Kept>, codec::kLanes> kept_;
  std::array<uint64_t, codec::kLanes> places_{};
  uint64_t index_ = 0;
  /// Receives the frame being coded, in the buffers of one that was released.
  Kept next_;
};

}  // namespace snaprelay::analyze
