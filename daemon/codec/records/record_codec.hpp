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
  /// The encoder's caller has paid for a search, so no earlier frame's layout stands in for one.
  bool is_trial = false;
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

  /// False, with nothing appended, if the frame fits no kind of the schema or, without a model, is
  /// not made of records. The payload may be longer than the frame.
  bool encode(const Basis& basis, Bytes frame, uint32_t distance, Buffer& payload, Buffer& state,
              Costs* costs = nullptr);

  /// Replaces `frame`. False if the payload is malformed or claims more than `limit_bytes`.
  bool decode(const Basis& basis, Bytes payload, size_t limit_bytes, Buffer& frame, Buffer& state);

  /// The frame that left this state, which was made without a model.
  void recall(Bytes state, Buffer& frame);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

/// Whether a state that was made without a model has a layout with rigid bodies.
bool holds_bodies(Bytes state);

/// What these states of one direction have learned, without any frame's content: the last state of
/// each kind counts. Kinds that would take it past `limit_bytes` are left out.
Buffer make_prior(const Model* model, std::span<const Bytes> states, size_t limit_bytes);

/// Whether bytes from anywhere may serve as Basis::prior.
bool is_sound_prior(const Model* model, Bytes prior);

}  // namespace snaprelay::codec::records
