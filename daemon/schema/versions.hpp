#pragma once

#include <string>
#include <vector>

#include "schema/schema.hpp"

// What a peer of version 1 can be told of a schema.
namespace snaprelay::schema {

/// Without the messages that version 1 cannot express and the hints that it would misread. It is
/// sound unless no message is left.
Schema for_version_1(const Schema& schema);
/// What for_version_1() leaves out, a line for each, in words for the schema's author.
std::vector<std::string> version_1_losses(const Schema& schema);
bool needs_version_2(const Schema& schema);

}  // namespace snaprelay::schema
