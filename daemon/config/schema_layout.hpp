#pragma once

#include "config/schema_types.hpp"

namespace snaprelay::config::schema {

/// Flattens a message into tables. Its fields are taken off `fields_left`.
codec::Kind lay_out(const Member& message, Direction direction, size_t& fields_left);

}  // namespace snaprelay::config::schema
