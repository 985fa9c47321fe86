#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "config/input/yaml.hpp"

namespace snaprelay::config::yaml {

/// What a Node stands on. An alias shares its anchor's tree.
struct Tree {
  enum class Kind : uint8_t { empty, scalar, list, map };
  using Pointer = std::shared_ptr<const Tree>;

  Kind kind = Kind::empty;
  std::shared_ptr<const std::string> source;
  int line = 0;
  int column = 0;
  std::string text;
  bool quoted = false;
  /// A list's items, or a map's keys and values in turn.
  std::vector<Pointer> children;

  Position position() const { return {source ? *source : "", line, column}; }
};

}  // namespace snaprelay::config::yaml
