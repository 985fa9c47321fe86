#pragma once

#include <string>

#include "schema/schema.hpp"

namespace snaprelay::config {

/// A schema file that describes the same frames with the same hints. Names are made fit for a file.
/// Its kinds are fixed layouts, or what schema::recognise() gave.
std::string schema_text(const schema::Schema& schema);

}  // namespace snaprelay::config
