#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/direction.hpp"

// A schema describes a game's datagrams as they already are. Nested structs and short fixed arrays
// are flattened into fields; each array of records becomes a table.
namespace snaprelay::schema {

// What a sound schema stays within, wherever it came from.
inline constexpr size_t kMaxKinds = 64;
inline constexpr size_t kMaxTablesPerKind = 32;
inline constexpr size_t kMaxFieldsPerTable = 1024;
inline constexpr size_t kMaxFieldsPerSchema = 4096;
inline constexpr size_t kMaxComponents = 4;
inline constexpr size_t kMaxNameBytes = 128;
inline constexpr size_t kMaxTagBytes = 32;

enum class Type : uint8_t { unsigned_integer, signed_integer, floating, bytes };

enum class Meaning : uint8_t {
  none,
  position,
  velocity,
  angle,
  /// One of four neighbouring fields x, y, z, w; or of three, after a quaternion_largest field.
  quaternion,
  /// Which component the three quaternion fields after it leave out ("smallest three").
  quaternion_largest,
  counter,
  time,
  enumeration,
  flags,
};

enum class Smoothing : uint8_t { step, linear, angle, quaternion };

/// What a field tells playout about its record.
enum class Role : uint8_t {
  none,
  /// The record jumped if this field changed.
  teleport,
  /// The player who controls the record.
  owner,
  /// The number of the last input that the server has applied.
  last_input,
};

struct Range {
  double min = 0;
  double max = 0;
};

struct Field {
  /// Flattened, such as "pos.base[1]".
  std::string name;
  Type type = Type::unsigned_integer;
  uint32_t offset_bytes = 0;
  /// 1 to 8 for an integer, 4 or 8 for a float, any size for a byte string.
  uint32_t size_bytes = 4;
  bool big_endian = false;
  /// A bit field is `bit_width` bits of the integer at the offset, from `bit_shift` up; a width of
  /// 0 means all of it. Bit fields that share an integer cover all its bits.
  uint8_t bit_shift = 0;
  uint8_t bit_width = 0;

  Meaning meaning = Meaning::none;
  /// The field's place in a vector or quaternion, and how many components that has.
  uint8_t component = 0;
  uint8_t components = 1;
  /// For an angle, the units in a full turn; for another field that wraps, its modulus; else 0.
  double period = 0;
  /// The values that the field can take. Integer quaternion components map it onto their range.
  std::optional<Range> bounds;
  /// The field of the same table that holds this one's rate of change.
  std::optional<uint16_t> rate_field;

  Smoothing smoothing = Smoothing::step;
  Role role = Role::none;
  /// A change larger than this between two snapshots is a teleport; 0 if not declared.
  double teleport_distance = 0;

  /// The 16 bits of this unsigned field are an IEEE half float; see half.hpp.
  bool half = false;
  /// A float is usually a whole number of these; 0 if not declared.
  double step = 0;
  /// The change per second is the rate field times this; 0 if not declared.
  double rate_scale = 0;
  /// This is the message's tick or time, and gains so much in a second; 0 for other fields.
  double clock_hz = 0;
  /// A serialisation's own column, such as a length, and none of the game's values.
  bool bookkeeping = false;
};

/// At most one table of a kind fills the rest. It has no parent, and only fixed tables without
/// children may follow it in the frame.
enum class Count : uint8_t { fixed, counted, rest };

/// A run of fixed-size records. A frame is its kind's tables without a parent, in order. Each
/// record is followed by its records of each child table, in order.
struct Table {
  std::string name;
  /// The fields cover every bit of a record, padding included, once.
  std::vector<Field> fields;
  uint32_t record_bytes = 0;
  /// An earlier table. Only an array of variable length inside a record, and the fields that
  /// follow that array, make child tables.
  std::optional<uint16_t> parent;

  Count count = Count::fixed;
  uint32_t fixed_count = 1;
  /// A counted table's length is this field in the latest record of that earlier table.
  uint16_t count_table = 0;
  uint16_t count_field = 0;

  /// The field that identifies an entity. Without one, records are matched by position.
  std::optional<uint16_t> key;
};

struct Serialisation;

/// One kind of message. A frame is of the first kind in its direction that it fits.
struct Kind {
  std::string name;
  Direction direction = Direction::to_client;
  /// Bytes that the frame has at `tag_offset_bytes`; may be empty. They are fields like any other.
  Buffer tag;
  uint32_t tag_offset_bytes = 0;
  std::vector<Table> tables;
  /// The bits of `tag` that count, byte for byte; empty if all do.
  Buffer tag_mask;
  /// Null for a fixed layout. Otherwise the frame is not its tables end to end, but what this makes
  /// of them: the first table is one record, each array of the message is a table that counts as
  /// `rest`, and the tag is the serialisation's business.
  std::shared_ptr<const Serialisation> serialisation;
  /// More than a datagram only for an expanded kind.
  size_t max_frame_bytes = kMaxFrameBytes;
};

struct Schema {
  std::string name;
  std::vector<Kind> kinds;
};

/// Why the schema is inconsistent or too large; empty if it is sound. All else requires a sound
/// one.
std::string find_fault(const Schema& schema);

/// The form that travels inside a profile.
void write_schema(const Schema& schema, Writer& out);
/// Nothing unless the bytes hold a sound schema.
std::optional<Schema> read_schema(Reader& in);

/// A frame taken apart: for each table of its kind, all the records end to end, in frame order.
struct Tables {
  size_t kind = 0;
  /// Views into the frame or, for tables that interleave, into `gathered`; for a serialisation,
  /// into `buffers`.
  std::vector<Bytes> records;
  Buffer gathered;
  std::vector<Buffer> buffers;
  /// How much of a Protobuf or MessagePack frame is fields that its kind does not know.
  size_t unknown_bytes = 0;
};

/// False if the frame fits no kind. Reusing `out` avoids allocation. Work is linear in the frame's
/// size: a search that takes more than a few steps per byte ends as a miss.
bool split_frame(const Schema& schema, Direction direction, Bytes frame, Tables& out);
/// The same for one kind, in either direction. `out.kind` is left as it is.
bool split_as(const Kind& kind, Bytes frame, Tables& out);
/// Why split_frame() refused the frame, in words for the schema's author.
std::string explain_misfit(const Schema& schema, Direction direction, Bytes frame);
/// The inverse of split_frame(). False if the records disagree with their counts or exceed
/// kMaxFrameBytes. Safe on any records.
bool join_frame(const Kind& kind, std::span<const Bytes> records, Buffer& frame);

constexpr bool is_integer(const Field& field) {
  return field.type == Type::unsigned_integer || field.type == Type::signed_integer;
}

constexpr uint32_t width_bits(const Field& field) {
  return field.bit_width != 0 ? field.bit_width : 8 * field.size_bytes;
}

/// A number field's bits, zero-extended.
uint64_t load_bits(const Field& field, const uint8_t* record);
void store_bits(const Field& field, uint8_t* record, uint64_t bits);

}  // namespace snaprelay::schema
