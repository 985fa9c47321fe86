#pragma once

#include "config/schema/types.hpp"

namespace snaprelay::config::compiler {

/// Flattens a message into tables. Its fields are taken off `fields_left`.
schema::Kind lay_out_fixed(const Member& message, Direction direction, size_t& fields_left);

}  // namespace snaprelay::config::compiler
