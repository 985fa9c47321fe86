#pragma once

#include <string>

#include "codec/format/records/layout.hpp"

// Puts an inferred layout into a schema's terms, and into words.
namespace snaprelay::codec::records {

/// How many of a layout's arrays have no field that counts them.
size_t uncounted_arrays(const Layout& layout);

/// A sound kind with the layout's hints. `tables` are those of a frame's state: they give the types
/// of fields and, where a schema has no other way to tell, the lengths of arrays.
schema::Kind describe_kind(const Layout& layout, std::span<const Bytes> tables);

/// A line for each of its tables that holds the game's values.
std::vector<std::string> describe_in_words(const Layout& layout, const schema::Kind& kind,
                                           std::span<const Bytes> tables);

}  // namespace snaprelay::codec::records
