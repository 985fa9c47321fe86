#pragma once

#include "schema/schema.hpp"

// A reversible transform between a frame that has no fixed layout and tables of fixed-size records.
// Both ends of a link run it, so a change to what it puts in the tables breaks the format;
// docs/transforms.md specifies it.
namespace snaprelay::schema {

inline constexpr size_t kMaxNodes = 4 * kMaxFieldsPerSchema;
/// For a tree that comes with a frame, and not in a schema.
inline constexpr size_t kMaxRecognisedNodes = 512;
inline constexpr size_t kMaxNodeDepth = 48;
inline constexpr size_t kMaxVariables = 255;
inline constexpr size_t kMaxConditionValues = 64;
inline constexpr size_t kMaxInlineTextBytes = 1024;
inline constexpr uint32_t kMaxFieldNumber = (1U << 29) - 1;
/// What one frame may become.
inline constexpr size_t kMaxTablesBytes = 256 << 10;
inline constexpr size_t kMaxRecordsPerTable = 65000;
/// Each record takes a step for each node that describes it.
inline constexpr size_t kMaxTransformSteps = 1 << 18;

/// A stream is fields one after the other, in bits or bytes. The others lie inside one.
enum class Format : uint8_t { stream, protobuf, msgpack };

enum class Op : uint8_t {
  number,
  text,
  /// Its children in order: a struct, a message, or an array or map of known shape.
  group,
  /// Its children once for each record of a table.
  array,
  // The rest are of streams only.
  /// A bit, then its children if that is set.
  optional,
  /// Its children if the variable `source` has one of `values`.
  condition,
  /// Its children, which fill as many bytes as `source` says, or else a varint before them.
  sized,
  /// The offset in bytes of each record of a later array; `source` is their number.
  offsets,
  /// The bits up to the next byte.
  align,
  /// No bits: a table's key, made of the variables `source` and `second_source`.
  key,
  /// One child in that format.
  protobuf,
  msgpack,
};

enum class Encoding : uint8_t {
  /// `bits` bits; in MessagePack, whatever the value's marker says.
  plain,
  /// Whole bytes against the stream's order.
  swapped,
  varint,
  zigzag,
  /// Protobuf: a group or array of numbers that share one tag.
  packed,
  /// MessagePack: a text that holds any one value as it was written.
  any,
};

/// How a stream tells the length of a text or an array.
enum class Length : uint8_t {
  fixed,
  variable,
  /// All but the last `count` bits.
  rest,
  /// A text ends with a zero byte; an array ends where its next `bits` bits are `constant`.
  terminated,
};

/// Where a node's data is in the tables. It follows from the tree, and does not travel.
struct Place {
  /// Of the record that holds the node.
  uint16_t table = 0;
  /// The column of a number, of a text's first bytes, of padding or of a key.
  uint16_t field = 0;
  uint32_t offset_bytes = 0;
  uint8_t size_bytes = 0;
  bool is_signed = false;
  /// A number's least and greatest value, as two's complement if it is signed.
  uint64_t low = 0;
  uint64_t high = 0;
  /// An array's own table; for an implied count, that of the message's array, if it counts one.
  uint16_t records = 0;
  /// The column of a text's length or of a nested array's count; an implied count's too.
  uint32_t length_offset_bytes = 0;
  uint32_t hash_offset_bytes = 0;
  /// An implied number that is a size, and so is known only after what it measures.
  bool is_size = false;
  /// The bits that record how the node was written.
  uint32_t marks_offset_bytes = 0;
  uint8_t marks_shift = 0;
  uint8_t marks_bits = 0;
  /// Protobuf's field number and wire type.
  uint32_t wire_tag = 0;
};

struct Node {
  Op op = Op::number;
  Encoding encoding = Encoding::plain;
  Type type = Type::signed_integer;
  /// A number's width, or the range of one whose width varies.
  uint8_t bits = 32;
  /// Protobuf's field number.
  uint32_t number = 0;
  Length length = Length::fixed;
  uint32_t count = 0;
  /// How much of a text is kept in its record. The rest goes to the record's spill table.
  uint32_t capacity = 0;

  /// A number or `offsets` node sets this variable, and later nodes read it; 0 is none.
  uint8_t variable = 0;
  uint8_t source = 0;
  /// For an array, the variable of its `offsets`.
  uint8_t second_source = 0;
  /// A number that has no column, since it is the length or size of what reads its variable.
  bool implied = false;
  /// It is its table's key; for a text, its hash is.
  bool is_key = false;
  /// The frame is another message if this group is absent.
  bool required = false;
  /// Protobuf: usually written even when it is zero or empty.
  bool writes_zero = false;
  /// A condition holds for all but its values.
  bool negated = false;
  /// MessagePack: how a number is usually written; see msgpack.hpp.
  uint8_t usual_form = 0;
  /// Added to a stream's number, as two's complement.
  uint64_t bias = 0;
  /// A number's value while it is absent, a condition's mask, or an array's terminator.
  uint64_t constant = 0;
  std::vector<uint64_t> values;
  /// MessagePack: its key in a map, as written.
  Buffer key;
  /// The frame is another message unless the column starts with these bytes.
  Buffer tag;
  std::vector<Node> children;

  Place place;
};

/// What a transform needs to know of a table.
struct TableShape {
  uint32_t record_bytes = 0;
  uint32_t steps = 0;
  /// The table of bytes that have no column, and the column that counts them; 0 if it has none.
  uint16_t spill = 0;
  uint32_t spill_count_offset_bytes = 0;
};

struct Serialisation {
  /// Whether the stream fills each byte from its highest bit, and numbers too.
  bool msb_first = false;
  Node root;

  // These follow from the tree.
  std::vector<TableShape> tables;
  size_t nodes = 0;
  /// The same tables as a fixed layout, without hints; see expanded.hpp.
  Kind expanded;
};

/// The kind whose tables hold what `root` describes, with default names and no hints. Nothing if
/// the tree makes no sense or is past a limit; `fault` then says why.
std::optional<Kind> make_kind(Node root, bool msb_first, std::string& fault);
/// Sets the size, sign and range of a number's column.
void set_range(Node& node);
/// Why one node, without its children, cannot stand in that format; empty if it can.
std::string_view node_fault(const Node& node, const Node* parent, Format format);
/// A name for the child at `index` that is its own among its siblings.
std::string default_name(const Node& parent, size_t index, Format format);

constexpr Format format_inside(const Node& node, Format outside) {
  if (node.op == Op::protobuf) return Format::protobuf;
  return node.op == Op::msgpack ? Format::msgpack : outside;
}

/// A serialised kind's tree alone, with no names or hints.
void write_kind(const Kind& kind, Writer& out);
/// Nothing unless the bytes hold a sound one.
std::optional<Kind> read_kind(Reader& in, size_t max_nodes = kMaxRecognisedNodes);

}  // namespace snaprelay::schema
