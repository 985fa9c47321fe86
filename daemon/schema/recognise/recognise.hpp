#pragma once

#include "schema/serialisation.hpp"

// Finds Protobuf and MessagePack in frames that have no schema. This is the encoder's free choice:
// what it finds travels as a tree, so changing it changes no format.
namespace snaprelay::schema {

/// The structure that most of the frames share, perhaps after a few bytes of header. It has the
/// fields of all of them. Quick to give nothing for frames of another format.
std::optional<Kind> recognise(std::span<const Bytes> frames);

/// "Protobuf", "MessagePack", "stream" or "fixed layout".
std::string_view format_name(const Kind& kind);

/// Whether the column is a Protobuf varint that is taken as it stands. The wire does not say
/// which are really sint32 or sint64.
bool may_be_zigzag(const Kind& kind, size_t table, size_t field);
/// Makes such a column hold the value that its zigzag stands for. Hints and keys stay.
void mark_zigzag(Kind& kind, size_t table, size_t field);

}  // namespace snaprelay::schema
