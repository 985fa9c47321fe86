#pragma once

#include "schema/schema.hpp"

// A compiled message as the nested lines of a schema file, before they have names and hints.
namespace snaprelay::config::compiler {

struct OutlineLine {
  /// What it would like to be called.
  std::string name;
  /// Empty for a struct.
  std::string type;
  /// What follows the name or type in brackets, if anything does; with them.
  std::string length;
  /// Each with a blank before it.
  std::string layout_hints;
  /// The first column of a value, and how many it has.
  size_t table = 0;
  size_t field = 0;
  size_t fields = 0;
  /// For a counted array, its table.
  const schema::Table* counted = nullptr;
  bool starts_record = false;
  std::vector<OutlineLine> members;
};

/// For a fixed layout, or for Protobuf or MessagePack after a header of whole bytes.
OutlineLine outline_of(const schema::Kind& kind);

}  // namespace snaprelay::config::compiler
