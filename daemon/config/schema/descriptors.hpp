#pragma once

#include <memory>

#include "config/schema/types.hpp"

namespace snaprelay::config::compiler {

/// The messages of a Protobuf descriptor set as types, with the schema's hints on their fields.
/// `path` is relative to the schema file. `hints` maps messages to fields to hints.
std::unique_ptr<ImportedTypes> load_descriptor_set(const yaml::Node& path,
                                                   const std::optional<yaml::Node>& hints);

}  // namespace snaprelay::config::compiler
