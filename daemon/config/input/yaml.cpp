#include "config/input/yaml.hpp"

#include <algorithm>

#include "config/input/units.hpp"
#include "config/input/yaml_tree.hpp"

namespace snaprelay::config::yaml {
namespace {

std::string in_path(const std::string& path) { return path.empty() ? "" : " in " + path; }

/// Every child holds a copy of its parent's path, so a long key must not lengthen it much.
std::string short_path(std::string path) {
  constexpr size_t kMaxPathBytes = 160;
  if (path.size() <= kMaxPathBytes) return path;
  return "..." + path.substr(path.size() - kMaxPathBytes);
}

}  // namespace

Node::Node(std::shared_ptr<const Tree> tree, std::string path)
    : tree_(std::move(tree)), path_(short_path(std::move(path))) {}

bool Node::is_empty() const { return tree_->kind == Tree::Kind::empty; }
bool Node::is_scalar() const { return tree_->kind == Tree::Kind::scalar; }
bool Node::is_list() const { return tree_->kind == Tree::Kind::list; }
bool Node::is_map() const { return tree_->kind == Tree::Kind::map; }
bool Node::is(std::string_view word) const { return is_scalar() && lower(tree_->text) == word; }

Position Node::position() const { return tree_->position(); }

Position Node::text_position() const {
  Position start = position();
  start.column += tree_->quoted && start.line != 0;
  return start;
}

void Node::fail(const std::string& cause) const { throw Error(position(), cause); }

void Node::reject(const std::string& cause) const {
  // A value from a flag has no line, and the flag's name says more than its path.
  fail(path_.empty() || tree_->line == 0 ? cause : path_ + ": " + cause);
}

void Node::expected(std::string_view what) const {
  const std::string found = is_empty()  ? "nothing"
                            : is_list() ? "a list"
                            : is_map()  ? "keys and values"
                                        : quote(tree_->text);
  reject("expected " + std::string(what) + ", found " + found);
}

const std::string& Node::text() const {
  if (!is_scalar()) expected("a value");
  return tree_->text;
}

bool Node::boolean() const { return parse(parse_boolean); }

int64_t Node::integer(int64_t min, int64_t max) const {
  const int64_t value = parse(parse_integer);
  if (value < min || value > max) {
    reject(quote(text()) + " is not between " + std::to_string(min) + " and " +
           std::to_string(max));
  }
  return value;
}

double Node::number() const { return parse(parse_number); }

Duration Node::duration(Duration min, Duration max) const {
  const Duration value = parse(parse_duration);
  if (value < min || value > max) {
    reject(quote(text()) + " is not between " + format_duration(min) + " and " +
           format_duration(max));
  }
  return value;
}

double Node::percentage() const { return parse(parse_percentage); }

uint64_t Node::bytes(uint64_t min, uint64_t max) const {
  const uint64_t value = parse(parse_bytes);
  if (value < min || value > max) {
    reject(quote(text()) + " is not between " + format_bytes(min) + " and " + format_bytes(max));
  }
  return value;
}

size_t Node::choice(const Words& words) const {
  const auto found = std::find(words.begin(), words.end(), lower(text()));
  if (found == words.end()) reject("unknown value " + quote(text()) + suggest(text(), words));
  return static_cast<size_t>(found - words.begin());
}

std::vector<Node> Node::list() const {
  if (!is_list()) expected("a list (each item starts with \"- \")");
  std::vector<Node> items;
  items.reserve(tree_->children.size());
  for (const Tree::Pointer& child : tree_->children) {
    items.emplace_back(child, path_ + "[" + std::to_string(items.size()) + "]");
  }
  return items;
}

std::vector<Node> Node::one_or_list() const { return is_list() ? list() : std::vector{*this}; }

std::vector<Entry> Node::entries() const {
  if (is_scalar() && tree_->text.find_first_of(":=") != std::string::npos) {
    expected("\"key: value\", with a space after the colon");
  }
  if (!is_map() && !is_empty()) expected("keys and values");
  std::vector<Entry> entries;
  entries.reserve(tree_->children.size() / 2);
  for (size_t i = 0; i + 1 < tree_->children.size(); i += 2) {
    const std::string& key = tree_->children[i]->text;
    entries.push_back({Node(tree_->children[i], path_),
                       Node(tree_->children[i + 1], path_.empty() ? key : path_ + "." + key)});
  }
  return entries;
}

Map Node::map(const Words& known, const std::vector<MisplacedKeys>& elsewhere) const {
  std::vector<Entry> found = entries();
  for (const Entry& entry : found) {
    const std::string& key = entry.key.text();
    if (std::find(known.begin(), known.end(), key) != known.end()) continue;
    const bool bare = entry.value.is_empty() && !key.empty();
    std::string hint = suggest(key, known);
    for (const MisplacedKeys& other : elsewhere) {
      if (std::find(other.keys.begin(), other.keys.end(), key) == other.keys.end()) continue;
      hint = "; it belongs " + std::string(other.place);
    }
    if (bare && key.find(':') != key.npos) {
      hint = "; put a space after the colon";
    } else if (bare && key[0] >= '0' && key[0] <= '9') {
      hint = "; a comma ends a value, so write decimals with a point";
    }
    entry.key.fail("unknown key " + quote(key) + in_path(path_) + hint);
  }
  return {*this, std::move(found)};
}

void Node::forbid_value_without(std::string_view key) const {
  // One that starts with the key lacks the space after its colon, which entries() reports.
  if (!is_scalar() || text().starts_with(key)) return;
  reject("the value needs its key; write {" + std::string(key) + ": " + quote(text()) + "}");
}

Map::Map(Node node, std::vector<Entry> entries)
    : node_(std::move(node)), entries_(std::move(entries)) {}

std::optional<Node> Map::find(std::string_view key) const {
  for (const Entry& entry : entries_) {
    if (entry.key.text() == key) return entry.value;
  }
  return std::nullopt;
}

Node Map::require(std::string_view key) const {
  std::optional<Node> value = find(key);
  if (!value) node_.fail("missing key " + quote(key) + in_path(node_.path()));
  return *std::move(value);
}

void Map::forbid(std::string_view key, const std::string& cause) const {
  for (const Entry& entry : entries_) {
    if (entry.key.text() == key) entry.key.fail(quote(key) + " " + cause);
  }
}

}  // namespace snaprelay::config::yaml
