#pragma once

#include "codec/encoder/bytes/aligner.hpp"
#include "codec/encoder/records/splitter.hpp"
#include "codec/format/bitstream.hpp"

// Everything under codec/encoder is the encoder's free choice. Payloads name what was chosen, so a
// change here needs no new version.
namespace snaprelay::codec {

/// A way to code a lane's frames.
struct Choice {
  Method method = Method::bytes;
  /// Null for the byte codec.
  records::LayoutPointer layout;
  /// The lengths of the arrays that have no count field.
  records::Counts counts = {};

  bool operator==(const Choice& other) const {
    return method == other.method &&
           (layout == other.layout || layout->bytes == other.layout->bytes);
  }
};

/// Codes frames as a Choice says, for the peer and in trials. It holds scratch memory only.
class ChoiceWriter {
 public:
  explicit ChoiceWriter(Bitstream& bitstream) : bitstream_(bitstream) {}

  /// Takes the frame apart for write(). False if it does not fit.
  bool split(const Choice& choice, const Basis& basis, Bytes frame);
  /// The same for a frame that is of any kind of the basis's schema.
  bool split_by_schema(const Basis& basis, Bytes frame);
  /// Takes over what another has split, and leaves it scratch memory in return.
  void adopt(schema::Tables& tables) { std::swap(split_.tables, tables); }
  const schema::Tables& tables() const { return split_.tables; }

  /// With `fits`, the frame was the last to be split, in this way. Otherwise it goes to the byte
  /// codec.
  Form write(const Choice& choice, bool fits, const Basis& basis, Bytes frame, uint32_t distance,
             Buffer& payload, State& next, records::Costs* costs = nullptr);

  Bitstream& bitstream() { return bitstream_; }

 private:
  Bitstream& bitstream_;
  bytewise::Aligner aligner_;
  records::SplitFrame split_;
};

}  // namespace snaprelay::codec
