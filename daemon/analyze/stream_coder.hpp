#pragma once

#include <array>
#include <deque>

#include "analyze/recording.hpp"
#include "codec/encoder/findings.hpp"
#include "link/offline/lossless_encoder.hpp"

struct ZSTD_CCtx_s;

namespace snaprelay::analyze {

/// What coding one frame gave.
struct Outcome {
  size_t payload_bytes = 0;
  bool stored = false;
  bool misses_schema = false;
  /// The codec ran, and by another method.
  bool is_without_schema = false;
  Duration encode_time{};
  Duration decode_time{};
  /// zstd at level 3, alone and with the codec's reference as its prefix.
  size_t zstd_bytes = 0;
  size_t zstd_prefix_bytes = 0;
  Duration zstd_prefix_time{};
};

/// The codec, zstd and their scratch memory, which all streams share.
struct CoderContext {
  CoderContext();

  link::ProfilePointer profile;
  /// Null: nobody asked which fields cost the bits.
  codec::records::Costs* costs = nullptr;

  /// By direction.
  std::array<codec::Findings, 2> findings;

  link::Workspace workspace;
  /// Codes each frame again to account for its bits, which is too slow for the timed run.
  codec::Codec accountant;
  codec::Codec decoder;
  Buffer decoded;
  codec::State decoded_state;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> zstd;
  Buffer zstd_output;
  /// What reading the CPU clock costs; it is taken off each time measured.
  Duration clock_cost{};
};

/// Sends one player's frames of one direction through the link's encoder, and measures each.
class StreamCoder final : private link::CodingObserver {
 public:
  StreamCoder(CoderContext& context, Direction direction);

  /// All but the last `ack_distance` - 1 frames have been ACKed; for 0, the frame stands alone.
  /// Throws if the frame does not decode to itself.
  Outcome code(const RecordedFrame& frame, uint32_t ack_distance);

 private:
  struct KeptFrame {
    link::FrameId id;
    Buffer bytes;
  };

  void on_coded(const Coding& coding) override;
  void check_decoding(const Coding& coding);
  void compare_with_zstd(Bytes frame, const link::LosslessEncoder::Result& result);

  CoderContext& context_;
  link::LosslessEncoder encoder_;
  /// The frames that the link keeps, for zstd to refer to.
  std::array<std::deque<KeptFrame>, codec::kLanes> kept_;
  uint64_t index_ = 0;
  /// Of the frame in hand.
  Outcome outcome_;
  std::optional<Duration> coded_at_;
};

}  // namespace snaprelay::analyze
