#pragma once

#include "config/schema/built_in.hpp"

// Small steps in building a serialisation's tree.
namespace snaprelay::config::compiler {

/// `outer`, with one more child.
schema::Node wrap(schema::Node outer, schema::Node child);
schema::Node number_node(const BuiltIn& type);
/// Tells each part that fills the rest how many bits of fixed fields follow it.
void set_trailers(schema::Node& node, uint64_t following_bits);

}  // namespace snaprelay::config::compiler
