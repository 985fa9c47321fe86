#pragma once

#include <memory>

#include "codec/format/records/choices.hpp"
#include "codec/format/records/layout.hpp"

// Codes frames made of fixed-size records, laid out by a schema or by what the encoder inferred.
namespace snaprelay::codec::records {

/// No payload starts with this byte, which leaves it to the caller as an escape. A payload may be
/// empty.
inline constexpr uint8_t kEscapeByte = 0xff;

/// What a serialised frame's tables may total, so that a decoder's work keeps in step with the
/// frame bytes that it allows.
constexpr size_t most_table_bytes(size_t frame_bytes) { return 4096 + 32 * frame_bytes; }

/// Gives the frame of a reference, whichever method made it.
class EarlierFrame {
 public:
  virtual ~EarlierFrame() = default;
  virtual Bytes get() = 0;
};

/// What a frame is coded against.
struct Basis {
  /// Null: the encoder infers a layout and the payload carries it.
  const Model* model = nullptr;
  Direction direction = Direction::to_client;
  /// A state that this codec made under the same model and direction, at an address that is a
  /// multiple of 8. Empty: frame -1, or a reference of another method.
  Bytes reference;
  /// Sound statistics to start from when the reference is empty or of another kind. May be empty.
  Bytes prior;
  /// Version 2: layouts may have hints and serialised shapes, and a new layout may start from the
  /// records of the reference's frame.
  bool has_hints = false;
  /// Null in version 1, and for frame -1.
  EarlierFrame* earlier = nullptr;
  /// Memory to prefetch.
  Bytes upcoming;
};

/// A frame taken apart, by a schema or by an inferred layout.
struct SplitFrame {
  schema::Tables tables;
  LayoutPointer layout;
};

/// Where the bits went, summed over the frames encoded.
struct Costs {
  /// Indexed by kind, table and field; grown as needed.
  std::vector<std::vector<std::vector<double>>> field_bits;
  /// Distance, record counts, matching, and the flags that say which records and fields changed.
  double structure_bits = 0;
};

/// Holds nothing that a stream depends on, so one serves a whole thread. A payload carries the
/// distance. Payload and state are appended to their buffers; `state` must hold a multiple of 8
/// bytes beforehand.
class RecordCodec {
 public:
  RecordCodec();
  ~RecordCodec();

  /// The payload may be longer than the frame. `choices` is null for a frame that is stored.
  void encode(const Basis& basis, const SplitFrame& frame, uint32_t distance, Choices* choices,
              Buffer& payload, Buffer& state, Costs* costs = nullptr);

  /// Replaces `frame`. False if the payload is malformed or claims more than `limit_bytes`.
  bool decode(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame, Buffer& state);

  /// The layout of a state that this codec made under that model.
  LayoutPointer layout_of(const Model* model, Bytes state);

  /// The frame that left such a state.
  void recall(const Model* model, Bytes state, Buffer& frame);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace snaprelay::codec::records
