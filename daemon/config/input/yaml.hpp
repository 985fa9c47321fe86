#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "config/input/error.hpp"

// A strict YAML reader. Everything here throws an Error that gives the file, line and column.
namespace snaprelay::config::yaml {

inline constexpr size_t kMaxFileBytes = 512 << 10;
inline constexpr size_t kMaxDepth = 32;
/// Both with every alias expanded.
inline constexpr size_t kMaxNodes = 100'000;
inline constexpr size_t kMaxExpandedBytes = 8 << 20;

using Words = std::vector<std::string_view>;

/// Keys that have their place at another depth, so that one here is wrongly indented.
struct MisplacedKeys {
  Words keys;
  /// Follows "it belongs".
  std::string_view place;
};

struct Tree;
struct Entry;
class Map;

/// A value in a document, cheap to copy. Each accessor fails unless the value is of its kind.
class Node {
 public:
  Node(std::shared_ptr<const Tree> tree, std::string path);

  /// Nothing was written, as in "key:".
  bool is_empty() const;
  bool is_scalar() const;
  bool is_list() const;
  bool is_map() const;
  /// Whether this is a scalar that equals the lower-case `word` in any letter case.
  bool is(std::string_view word) const;

  Position position() const;
  /// Where a scalar's text starts, past an opening quote.
  Position text_position() const;
  /// Such as "routes[0].impair"; empty for the root.
  const std::string& path() const { return path_; }
  /// Throws "FILE:LINE:COLUMN: cause".
  [[noreturn]] void fail(const std::string& cause) const;
  /// Throws "FILE:LINE:COLUMN: path: cause".
  [[noreturn]] void reject(const std::string& cause) const;

  const std::string& text() const;
  bool boolean() const;
  int64_t integer(int64_t min, int64_t max) const;
  double number() const;
  Duration duration(Duration min, Duration max) const;
  /// From 0 to 1.
  double percentage() const;
  uint64_t bytes(uint64_t min, uint64_t max) const;
  /// The index of the value among the lower-case `words`, in any letter case.
  size_t choice(const Words& words) const;
  /// `parser(text())`, with its std::invalid_argument turned into an Error.
  template <typename Parser>
  auto parse(Parser parser) const {
    try {
      return parser(text());
    } catch (const std::invalid_argument& fault) {
      reject(fault.what());
    }
  }

  std::vector<Node> list() const;
  /// A list's items, or else this value alone.
  std::vector<Node> one_or_list() const;
  /// A map whose keys the user chooses, in file order. Merge keys (<<) are applied, and no key is
  /// repeated. An empty value counts as an empty map, here and in map().
  std::vector<Entry> entries() const;
  /// A map that has only `known` keys.
  Map map(const Words& known, const std::vector<MisplacedKeys>& elsewhere = {}) const;
  /// Fails if this is a lone value where `{key: value}` was meant.
  void forbid_value_without(std::string_view key) const;

 private:
  [[noreturn]] void expected(std::string_view what) const;

  std::shared_ptr<const Tree> tree_;
  std::string path_;
};

struct Entry {
  Node key;
  Node value;
};

class Map {
 public:
  Map(Node node, std::vector<Entry> entries);

  std::optional<Node> find(std::string_view key) const;
  Node require(std::string_view key) const;
  /// Fails at `key`, if it is there, with `"key" cause`.
  void forbid(std::string_view key, const std::string& cause) const;
  const Node& node() const { return node_; }

 private:
  Node node_;
  std::vector<Entry> entries_;
};

/// One document in UTF-8, UTF-16 or UTF-32, with any line ends. `source` names it in errors.
Node parse(std::string_view bytes, const std::string& source);
Node load(const std::string& path);

}  // namespace snaprelay::config::yaml
