#pragma once

#include "codec/format/bytes/search.hpp"

// Codes frames of unknown layout. docs/bitstream.md specifies it.
namespace snaprelay::codec::bytewise {

/// Holds scratch memory only. A `reference` is a state that this codec made, or empty for frame -1.
/// Payloads and states are appended to their buffers, and no payload starts with 0xff.
class ByteCodec {
 public:
  /// False, with no state and the payload unfinished, unless `payload` ends up shorter than the
  /// frame. Frame -1 has the distance 0.
  bool encode(Bytes reference, Bytes frame, uint32_t distance, Search& search, Buffer& payload,
              Buffer& state);

  /// Replaces `frame`. False if the payload is malformed or claims more than `limit_bytes`.
  bool decode(Bytes reference, Bytes payload, size_t limit_bytes, Buffer& frame, Buffer& state);

  /// Learns from a frame that travels as it is.
  void absorb(Bytes reference, Bytes frame, Buffer& state);

  /// The frame that left a state.
  void recall(Bytes state, Buffer& frame);

 private:
  Memory memory_;
};

}  // namespace snaprelay::codec::bytewise
