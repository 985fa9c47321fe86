#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "schema/schema.hpp"

// The schema language, which docs/schemas.md describes.
namespace snaprelay::config {

/// A sound schema. Throws an error that reads `FILE:LINE:COLUMN: cause`.
schema::Schema load_schema(const std::filesystem::path& path);
/// The same for text in memory; errors give `name` as the file.
schema::Schema parse_schema(std::string_view text, const std::string& name);

}  // namespace snaprelay::config
