#include "schema/recognise/recognise.hpp"

#include <algorithm>

#include "base/assert.hpp"
#include "schema/recognise/survey.hpp"

namespace snaprelay::schema {
namespace {

/// Enough for a type, a sequence number and ACKs.
constexpr size_t kMaxHeaderBytes = 16;
/// Shorter bodies pass for either format by chance, and leave little to gain.
constexpr size_t kMinBodyBytes = 8;
/// Every record has room for the longest sample, so one long text must not widen them all.
constexpr size_t kMaxSurveyedTextBytes = 64;

struct Candidate {
  Op format;
  bool (*accepts)(Bytes);
  Node (*survey)(const Samples&);
};

constexpr Candidate kCandidates[] = {{Op::msgpack, is_msgpack, survey_msgpack},
                                     {Op::protobuf, is_protobuf, survey_protobuf}};

/// Empty unless more than half of the frames have such a body.
Samples bodies_of(std::span<const Bytes> frames, size_t header_bytes, const Candidate& candidate) {
  Samples bodies;
  size_t misses = 0;
  for (const Bytes frame : frames) {
    if (frame.size() >= header_bytes + kMinBodyBytes &&
        candidate.accepts(frame.subspan(header_bytes))) {
      bodies.push_back(frame.subspan(header_bytes));
    } else if (2 * ++misses >= frames.size()) {
      return {};
    }
  }
  return bodies;
}

const Node* find_node(const Node& node, const auto& wanted) {
  if (wanted(node)) return &node;
  for (const Node& child : node.children) {
    if (const Node* found = find_node(child, wanted)) return found;
  }
  return nullptr;
}

const Node* find_format(const Kind& kind, Op format) {
  if (!kind.serialisation) return nullptr;
  return find_node(kind.serialisation->root, [&](const Node& node) { return node.op == format; });
}

bool is_plain_varint(const Node& node, size_t table, size_t field) {
  return node.op == Op::number && node.encoding == Encoding::varint && !node.implied &&
         node.place.table == table && node.place.field == field;
}

void set_zigzag(Node& node, size_t table, size_t field) {
  if (is_plain_varint(node, table, field)) {
    node.encoding = Encoding::zigzag;
    node.type = Type::signed_integer;
  }
  for (Node& child : node.children) set_zigzag(child, table, field);
}

}  // namespace

Node text_for(const Samples& texts) {
  size_t longest = 1;
  for (const Bytes text : texts) longest = std::max(longest, text.size());
  return {
      .op = Op::text,
      .capacity = static_cast<uint32_t>(std::min((longest + 7) / 8 * 8, kMaxSurveyedTextBytes))};
}

std::optional<Kind> recognise(std::span<const Bytes> frames) {
  for (size_t header_bytes = 0; header_bytes <= kMaxHeaderBytes; ++header_bytes) {
    for (const Candidate& candidate : kCandidates) {
      const Samples bodies = bodies_of(frames, header_bytes, candidate);
      if (bodies.empty()) continue;
      Node body = candidate.survey(bodies);
      if (body.children.empty()) continue;
      // Where a header's fields begin is not known, and single bytes cost little if they are wrong.
      Node root{.op = Op::group};
      root.children.assign(header_bytes, {.type = Type::unsigned_integer, .bits = 8});
      root.children.push_back({.op = candidate.format});
      root.children.back().children.push_back(std::move(body));
      std::string fault;
      std::optional<Kind> kind = make_kind(std::move(root), false, fault);
      if (kind && kind->serialisation->nodes <= kMaxRecognisedNodes) return kind;
      return std::nullopt;
    }
  }
  return std::nullopt;
}

std::string_view format_name(const Kind& kind) {
  if (find_format(kind, Op::protobuf) != nullptr) return "Protobuf";
  if (find_format(kind, Op::msgpack) != nullptr) return "MessagePack";
  return kind.serialisation ? "stream" : "fixed layout";
}

bool may_be_zigzag(const Kind& kind, size_t table, size_t field) {
  const Node* message = find_format(kind, Op::protobuf);
  return message != nullptr && find_node(*message, [&](const Node& node) {
                                 return is_plain_varint(node, table, field);
                               }) != nullptr;
}

void mark_zigzag(Kind& kind, size_t table, size_t field) {
  SNAPRELAY_ASSERT(may_be_zigzag(kind, table, field));
  Node root = kind.serialisation->root;
  set_zigzag(root, table, field);
  std::string fault;
  const std::optional<Kind> marked =
      make_kind(std::move(root), kind.serialisation->msb_first, fault);
  if (!marked) return;
  kind.serialisation = marked->serialisation;
  kind.tables[table].fields[field].type = Type::signed_integer;
}

}  // namespace snaprelay::schema
