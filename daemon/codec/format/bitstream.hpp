#pragma once

#include "codec/format/basis.hpp"
#include "codec/format/bytes/byte_codec.hpp"
#include "codec/format/records/record_codec.hpp"

namespace snaprelay::codec {

/// Writes and reads the payloads of one version. It chooses nothing that a payload names: the
/// method, the layout and the jumps come from its caller. It holds scratch memory only.
class Bitstream {
 public:
  explicit Bitstream(uint8_t version);

  uint8_t version() const { return version_; }

  /// By the schema or by an inferred layout. The payload may be longer than the frame.
  void write_records(const Basis& basis, Method method, const records::SplitFrame& frame,
                     uint32_t distance, records::Choices* choices, Buffer& payload, State& next,
                     records::Costs* costs = nullptr);

  /// False, with both outputs unfinished, unless the payload is shorter than the frame.
  bool write_bytes(const Basis& basis, Bytes frame, uint32_t distance, bytewise::Search& search,
                   Buffer& payload, State& next);

  /// False if the payload is malformed or claims more than `limit_bytes`. Any bytes are safe.
  bool read(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame, State& next);

  /// The state of a frame that travels as it is.
  void absorb(const Basis& basis, Bytes frame, State& next);

  /// The reference's frame, valid until the next call of any function.
  Bytes recall(const Basis& basis);

  /// The layout of the reference or, failing that, of the profile's prior; null if this method made
  /// neither.
  records::LayoutPointer last_layout(const Basis& basis, Method method);

 private:
  class Recall;

  records::Basis record_basis(const Basis& basis, Method method, Recall* earlier) const;
  Bytes byte_reference(const Basis& basis);

  uint8_t version_;
  bytewise::ByteCodec bytes_;
  records::RecordCodec records_;
  records::SplitFrame stored_;
  Buffer unsent_;
  Buffer recalled_;
  Buffer relearned_;
};

/// The model that a method codes by; null unless it is the schema.
const records::Model* model_of(const Basis& basis, Method method);

}  // namespace snaprelay::codec
