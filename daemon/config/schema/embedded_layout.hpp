#pragma once

#include "config/schema/tree_fields.hpp"

namespace snaprelay::config::compiler {

/// A type in Protobuf or MessagePack, as a node of a stream.
schema::Node lay_out_embedded(LayoutHints& hints, schema::Format format, TreePlace place,
                              TreeFields& fields);

}  // namespace snaprelay::config::compiler
