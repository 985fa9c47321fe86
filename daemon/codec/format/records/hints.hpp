#pragma once

#include <optional>

#include "codec/format/records/real.hpp"
#include "schema/schema.hpp"

// What the encoder has found out about a kind's fields, and tells the decoder (version 2). A wrong
// hint costs bits and never changes a frame.
namespace snaprelay::codec::records {

/// How a field's bits are read. The last three map them one to one onto an integer.
enum class Reading : uint8_t {
  declared,
  integer,
  floating,
  zigzag,
  /// A 16-bit float.
  half,
  /// A float that is a whole number of steps.
  steps,
};

/// The symbols of a Distribution, less one for any other value.
inline constexpr size_t kMaxCommonValues = 15;
inline constexpr uint32_t kMaxTicksPerFrame = 64;

/// A field changes by (rate - zero) * gain in a tick.
struct RateHint {
  uint16_t field = 0;
  Real gain;
  int32_t zero = 0;

  bool operator==(const RateHint&) const = default;
};

struct FieldHints {
  Reading reading = Reading::declared;
  Real step;
  /// Among steps, -0.0 comes between 0 and the first below it.
  bool has_negative_zero = false;
  /// The modulus of a value that wraps, as it is read.
  Real period;
  std::optional<RateHint> rate;
  /// Values that the field often changes to.
  std::vector<uint64_t> common;

  bool operator==(const FieldHints&) const = default;
};

/// How four floats were made from the integers of a smallest-three quaternion, with f = n / most.
enum class Unpacking : uint8_t {
  none,
  /// (f - 0.5) * span, each step rounded.
  centred,
  /// f * span - span / 2, each step rounded.
  scaled,
  /// Either, rounded once.
  exact,
};

/// Four neighbouring fields that hold a unit quaternion.
struct RotationHint {
  uint16_t first = 0;
  /// The first field names the component that the other three leave out.
  bool has_largest = false;
  bool is_w_first = false;
  /// The spin is about the body's own axes.
  bool is_spin_local = false;
  /// The integers for the least and the most that a component can be.
  int32_t least = 0;
  int32_t most = 0;
  Unpacking unpacking = Unpacking::none;
  Real span;
  /// The first of three fields of angular velocity; the gain gives half the angle, in radians.
  std::optional<RateHint> spin;

  bool operator==(const RotationHint&) const = default;
};

struct TableHints {
  std::optional<uint16_t> key;
  uint32_t ticks_per_frame = 1;
  /// Each record that moves says how many ticks that took.
  bool has_own_ticks = false;
  /// Records rest between updates, and then make up for the time.
  bool is_sporadic = false;
  /// Empty, or one for each field.
  std::vector<FieldHints> fields;
  std::optional<RotationHint> rotation;

  bool operator==(const TableHints&) const = default;
};

/// Empty, or one for each table.
using Hints = std::vector<TableHints>;

void write_hints(const Hints& hints, Writer& out);

/// Nothing unless the bytes, which may come from anywhere, are hints that suit the kind.
std::optional<Hints> read_hints(const schema::Kind& kind, Bytes bytes);

/// Whether a field has the size of a float, and no bits of another's.
constexpr bool may_be_float(const schema::Field& field) {
  return field.type != schema::Type::bytes && field.bit_width == 0 &&
         (field.size_bytes == 4 || field.size_bytes == 8);
}

}  // namespace snaprelay::codec::records
