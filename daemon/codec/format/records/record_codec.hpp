#pragma once

#include <memory>

#include "schema/schema.hpp"

// Codes frames made of fixed-size records, laid out by a schema or by what the encoder inferred.
namespace snaprelay::codec::records {

/// No payload starts with this byte, which leaves it to the caller as an escape. A payload may be
/// empty.
inline constexpr uint8_t kEscapeByte = 0xff;

struct Plan;

/// A sound schema, prepared for coding. It never changes, so threads share it.
class Model {
 public:
  /// The schema must outlive the model.
  explicit Model(const schema::Schema& schema);
  ~Model();

  const schema::Schema& schema() const { return schema_; }
  const Plan& plan(size_t kind) const;

 private:
  const schema::Schema& schema_;
  std::vector<Plan> plans_;
};

/// What a frame is coded against.
struct Basis {
  /// Null: the encoder infers a layout and the payload carries it.
  const Model* model = nullptr;
  Direction direction = Direction::to_client;
  /// A state that this codec made under the same model and direction, at an address that is a
  /// multiple of 8. Empty: frame -1.
  Bytes reference;
  /// Sound statistics to start from when the reference is empty or of another kind. May be empty.
  Bytes prior;
};

/// A frame taken apart, by a schema or by a layout.
struct SplitFrame {
  schema::Tables tables;
  /// Empty under a schema.
  Buffer layout;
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

  /// The payload may be longer than the frame.
  void encode(const Basis& basis, const SplitFrame& frame, uint32_t distance, Buffer& payload,
              Buffer& state, Costs* costs = nullptr);

  /// Replaces `frame`. False if the payload is malformed or claims more than `limit_bytes`.
  bool decode(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame, Buffer& state);

  /// The frame that left this state, which was made without a model.
  void recall(Bytes state, Buffer& frame);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace snaprelay::codec::records
