#pragma once

#include "config/schema/tree_fields.hpp"

namespace snaprelay::config::compiler {

/// Compiles a message that has no fixed layout. Its fields are taken off `fields_left`.
schema::Kind lay_out_serialised(const Member& message, const Defaults& defaults,
                                size_t& fields_left);

}  // namespace snaprelay::config::compiler
