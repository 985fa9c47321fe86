#pragma once

#include "schema/msgpack_wire.hpp"
#include "schema/records.hpp"

// MessagePack, to tables and back.
namespace snaprelay::schema::msgpack {

/// How a value was written. It is kept in the node's marks, above kAfterUnknown.
enum Form : uint8_t {
  kUsual,
  kAbsent,
  kIsNil,
  // A number's forms.
  kShortest,
  /// The eight forms from here are uint 8 to 64 and int 8 to 64.
  kFixedWidth,
  kAsFloat32 = kFixedWidth + 8,
  kAsFloat64,
  kShortestSigned,
  kAsBoolean,
  /// Only ever a node's usual form: the shortest integer if it is whole, as JavaScript writes.
  kWholeOrFloat64,
  kWholeOrFloat32,
};

// The form of a text, array or group that is there.
inline constexpr unsigned kWidthShift = 2;
/// Binary and not a string; a map and not an array.
inline constexpr unsigned kSecondFamily = 16;
inline constexpr unsigned kEndsWithUnknown = 32;

inline unsigned load_form(const Node& node, const uint8_t* record) {
  return load_marks(node.place, record) >> 1;
}

/// A number in that form, or in its type's own if the form cannot hold it.
Encoded encode(const Node& number, unsigned form, uint64_t column);
/// The column's value and the form with which encode() gives `item` back; false if there are none.
bool decode(const Node& number, const Item& item, uint64_t& column, unsigned& form);
/// The form in which a number was written, taken alone.
unsigned own_form(const Item& item);

/// Takes one value off `bytes`.
bool split(const Node& value, Bytes& bytes, uint8_t* record, RecordWriter& tables);
/// Appends to `out`.
bool join(const Node& value, const uint8_t* record, RecordReader& tables, Buffer& out);

}  // namespace snaprelay::schema::msgpack
