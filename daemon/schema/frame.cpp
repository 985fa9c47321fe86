// Finds a frame's kind, and hands the frame to its layout or serialisation.
#include "schema/fixed_layout.hpp"
#include "schema/stream.hpp"

namespace snaprelay::schema {
namespace {

bool carries_tag(const Kind& kind, Bytes frame) {
  if (kind.tag.empty()) return true;
  if (kind.tag_offset_bytes + kind.tag.size() > frame.size()) return false;
  for (size_t i = 0; i < kind.tag.size(); ++i) {
    const uint8_t mask = kind.tag_mask.empty() ? 0xff : kind.tag_mask[i];
    if (((frame[kind.tag_offset_bytes + i] ^ kind.tag[i]) & mask) != 0) return false;
  }
  return true;
}

bool split_within(const Kind& kind, Bytes frame, size_t& steps_left, Tables& out) {
  if (frame.size() > kind.max_frame_bytes) return false;
  if (!kind.serialisation)
    return carries_tag(kind, frame) && split_fixed(kind, frame, steps_left, out);
  Misfit ignored;
  return split_serialised(*kind.serialisation, frame, out, ignored);
}

/// The name of a node's column or table, or of the first that is inside it.
std::string name_of(const Kind& kind, const Node& node) {
  const Table& table = kind.tables[node.place.table];
  if (node.op == Op::array) return '"' + kind.tables[node.place.records].name + '"';
  const std::string outer = node.place.table == 0 ? "" : table.name + "[].";
  if (node.op == Op::text || (node.op == Op::number && !node.implied)) {
    return '"' + outer + table.fields[node.place.field].name + '"';
  }
  if (node.op == Op::number) return "a count or size";
  const Node* first = &node;
  while (first->op != Op::array && !first->children.empty()) first = first->children.data();
  return first == &node || first->implied ? "a part"
                                          : "the part that starts with " + name_of(kind, *first);
}

/// Empty if the frame has another message's tag.
std::string misfit_as(const Kind& kind, Bytes frame) {
  if (!kind.serialisation) return carries_tag(kind, frame) ? fixed_misfit(kind, frame) : "";
  Tables tables;
  Misfit misfit;
  if (split_serialised(*kind.serialisation, frame, tables, misfit) ||
      std::string_view(misfit.cause) == kOtherTag)
    return "";
  const bool is_whole = misfit.node == &kind.serialisation->root;
  return (is_whole ? "it" : name_of(kind, *misfit.node)) + " " + misfit.cause;
}

}  // namespace

bool split_as(const Kind& kind, Bytes frame, Tables& out) {
  size_t steps_left = steps_allowed(frame.size());
  return split_within(kind, frame, steps_left, out);
}

bool split_frame(const Schema& schema, Direction direction, Bytes frame, Tables& out) {
  size_t steps_left = steps_allowed(frame.size());
  // A kind that leaves fields unknown is taken only if none leaves fewer.
  size_t least_unknown_bytes = SIZE_MAX;
  bool holds_best = false;
  for (size_t index = 0; index < schema.kinds.size() && least_unknown_bytes > 0; ++index) {
    const Kind& kind = schema.kinds[index];
    if (kind.direction != direction) continue;
    holds_best =
        split_within(kind, frame, steps_left, out) && out.unknown_bytes < least_unknown_bytes;
    if (!holds_best) continue;
    out.kind = index;
    least_unknown_bytes = out.unknown_bytes;
  }
  return holds_best ||
         (least_unknown_bytes != SIZE_MAX && split_as(schema.kinds[out.kind], frame, out));
}

std::string explain_misfit(const Schema& schema, Direction direction, Bytes frame) {
  constexpr size_t kKindsExplained = 3;
  std::string text;
  size_t kinds = 0;
  for (const Kind& kind : schema.kinds) {
    const std::string misfit = kind.direction == direction ? misfit_as(kind, frame) : "";
    if (misfit.empty()) continue;
    text += (text.empty() ? "as \"" : "; as \"") + kind.name + "\", " + misfit;
    if (++kinds == kKindsExplained) break;
  }
  return text.empty() ? "it has no message's tag" : text;
}

bool join_frame(const Kind& kind, std::span<const Bytes> records, Buffer& frame) {
  if (records.size() != kind.tables.size()) return false;
  return kind.serialisation ? join_serialised(*kind.serialisation, records, frame)
                            : join_fixed(kind, records, frame);
}

}  // namespace snaprelay::schema
