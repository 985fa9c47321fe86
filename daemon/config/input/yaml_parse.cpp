// The only file that sees yaml-cpp. It takes the parser's events rather than its nodes, so that
// limits apply before anything is expanded.
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "config/input/files.hpp"
#include "config/input/units.hpp"
#include "config/input/yaml_syntax.hpp"
#include "config/input/yaml_tree.hpp"

namespace snaprelay::config::yaml {
namespace {

/// The text, and the empty document that our end marker may start.
constexpr int kMaxDocuments = 2;

class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const std::string& source)
      : source_(std::make_shared<const std::string>(source)) {}

  Tree::Pointer root() {
    return root_ && root_->kind != Tree::Kind::empty ? root_ : start(Tree::Kind::empty, {});
  }
  Position latest_document() { return start(Tree::Kind::empty, document_)->position(); }

  void OnDocumentStart(const YAML::Mark& mark) override { document_ = mark; }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    auto tree = start(Tree::Kind::empty, mark);
    // The mark of a missing value is that of whatever follows, often on a later line.
    if (expects_value()) {
      tree->line = open_.back().tree->children.back()->line;
      tree->column = open_.back().tree->children.back()->column;
    } else if (!open_.empty() && open_.back().tree->kind == Tree::Kind::map) {
      throw Error(tree->position(), "a key is missing or is a word for null; put it in quotes");
    }
    add({tree, 1, 0, 0}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    auto tree = start(Tree::Kind::scalar, mark, tag);
    if (value.find('\0') != value.npos) throw Error(tree->position(), "a value has a zero byte");
    tree->text = value;
    tree->quoted = tag == "!";
    add({tree, 1, value.size(), 0}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Position position = start(Tree::Kind::empty, mark)->position();
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw Error(position, "an alias refers to a value that holds it");
    count_against_limits(found->second, position);
    attach(found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(start(Tree::Kind::list, mark, tag), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(start(Tree::Kind::map, mark, tag), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override {
    check_and_merge_keys(*open_.back().tree);
    close();
  }

 private:
  /// A finished value, and what it would cost written out in full.
  struct Value {
    Tree::Pointer tree;
    size_t nodes;
    size_t bytes;
    size_t depth;
  };
  struct Open {
    std::shared_ptr<Tree> tree;
    YAML::anchor_t anchor;
    size_t nodes_before;
    size_t bytes_before;
    size_t depth = 1;
  };

  std::shared_ptr<Tree> start(Tree::Kind kind, const YAML::Mark& mark,
                              const std::string& tag = "") {
    auto tree = std::make_shared<Tree>();
    tree->kind = kind;
    tree->source = source_;
    tree->line = std::max(mark.line, 0) + 1;
    tree->column = std::max(mark.column, 0) + 1;
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      throw Error(tree->position(), "YAML tags such as " + quote(tag) + " are not supported");
    }
    return tree;
  }

  bool expects_value() const {
    return !open_.empty() && open_.back().tree->kind == Tree::Kind::map &&
           open_.back().tree->children.size() % 2 == 1;
  }

  void count_against_limits(const Value& value, const Position& position) {
    nodes_ += value.nodes;
    bytes_ += value.bytes;
    if (open_.size() + value.depth > kMaxDepth) {
      throw Error(position,
                  "values are nested deeper than the limit of " + std::to_string(kMaxDepth));
    }
    if (nodes_ > kMaxNodes || bytes_ > kMaxExpandedBytes) {
      throw Error(position, "the file is over the limit of " + std::to_string(kMaxNodes) +
                                " values or " + format_bytes(kMaxExpandedBytes) +
                                " of text, with its aliases expanded");
    }
  }

  void add(const Value& value, YAML::anchor_t anchor) {
    count_against_limits(value, value.tree->position());
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    attach(value);
  }

  void attach(const Value& value) {
    if (!open_.empty()) {
      open_.back().tree->children.push_back(value.tree);
      open_.back().depth = std::max(open_.back().depth, value.depth + 1);
    } else if (!root_ || root_->kind == Tree::Kind::empty) {
      root_ = value.tree;
    } else if (value.tree->kind != Tree::Kind::empty) {
      throw Error(value.tree->position(),
                  "a second document starts here; check the indentation, and any \"---\" above");
    }
  }

  void open(const std::shared_ptr<Tree>& tree, YAML::anchor_t anchor) {
    const Open opened{tree, anchor, nodes_, bytes_};
    count_against_limits({tree, 1, 0, 1}, tree->position());
    open_.push_back(opened);
  }

  void close() {
    const Open last = std::move(open_.back());
    open_.pop_back();
    const Value value{last.tree, nodes_ - last.nodes_before, bytes_ - last.bytes_before,
                      last.depth};
    if (last.anchor != YAML::NullAnchor) anchors_[last.anchor] = value;
    attach(value);
  }

  /// Refuses repeated keys, and replaces "<<" by the keys that the map does not set itself.
  static void check_and_merge_keys(Tree& map) {
    std::map<std::string_view, int> lines;
    for (size_t i = 0; i < map.children.size(); i += 2) {
      const Tree& key = *map.children[i];
      if (key.kind != Tree::Kind::scalar) {
        throw Error(key.position(),
                    "a key must be a word; put a value that starts with [ or { "
                    "in quotes, as in \"[::]:7777\"");
      }
      if (const auto [first, added] = lines.emplace(key.text, key.line); !added) {
        throw Error(key.position(), "repeated key " + quote(key.text) + "; it is also on line " +
                                        std::to_string(first->second));
      }
    }
    if (!lines.contains("<<")) return;
    std::vector<Tree::Pointer> merged;
    for (size_t i = 0; i + 1 < map.children.size(); i += 2) {
      const Tree::Pointer& value = map.children[i + 1];
      if (map.children[i]->text != "<<") {
        merged.insert(merged.end(), {map.children[i], value});
        continue;
      }
      for (const auto& base :
           value->kind == Tree::Kind::list ? value->children : std::vector{value}) {
        if (base->kind != Tree::Kind::map) {
          throw Error(map.children[i]->position(), "\"<<\" takes a map or a list of maps");
        }
        for (size_t j = 0; j + 1 < base->children.size(); j += 2) {
          if (!lines.emplace(base->children[j]->text, 0).second) continue;
          merged.insert(merged.end(), {base->children[j], base->children[j + 1]});
        }
      }
    }
    map.children = std::move(merged);
  }

  YAML::Mark document_;
  std::shared_ptr<const std::string> source_;
  Tree::Pointer root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  size_t nodes_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

Node parse(std::string_view bytes, const std::string& source) {
  if (bytes.size() > kMaxFileBytes) {
    throw Error({source, 1, 1},
                "the text is larger than the limit of " + format_bytes(kMaxFileBytes));
  }
  const std::string text = normalise_text(bytes);
  refuse_control_characters(text, source);
  // yaml-cpp lets an unclosed quote run to the end of the file, but not past an end marker.
  std::istringstream stream(text + "\n...\n");
  TreeBuilder builder(source);
  try {
    YAML::Parser parser(stream);
    // At a stray comma yaml-cpp gives empty documents for ever.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == kMaxDocuments) {
        throw explain_syntax_error(text, builder.latest_document(),
                                   "stray \",\" or an extra document");
      }
    }
  } catch (const YAML::Exception& error) {
    const Position position{source, std::max(error.mark.line, 0) + 1,
                            std::max(error.mark.column, 0) + 1};
    throw explain_syntax_error(text, position, error.msg);
  }
  return {builder.root(), ""};
}

Node load(const std::string& path) { return parse(read_file(path, kMaxFileBytes), path); }

}  // namespace snaprelay::config::yaml
