#include "schema/msgpack.hpp"
#include "schema/protobuf.hpp"
#include "schema/stream.hpp"

namespace snaprelay::schema {
namespace {

class StreamJoiner : public StreamWalk<StreamJoiner, const uint8_t*> {
 public:
  StreamJoiner(Buffer& frame, bool msb_first, RecordReader& tables)
      : out_(frame, msb_first), tables_(tables) {}

  size_t position() const { return out_.position(); }
  bool skip(const Node& /*node*/, uint64_t bits) { return out_.skip(bits); }

  bool number(const Node& node, const uint8_t* record) {
    if (node.place.is_size) {
      set_variable(node, position());
      definers_[node.variable] = &node;
      return out_.skip(node.bits);
    }
    const uint64_t value =
        node.implied ? tables_.length(node.place, record) : load_saturated(node.place, record);
    set_variable(node, value);
    const uint64_t raw = encode_number(node, value);
    return in_range(node.place, value) &&
           (is_varint(node) ? out_.code_varint(raw) : out_.code(raw, node.bits));
  }

  bool text(const Node& node, const uint8_t* record) {
    const auto [kept, spilled] = tables_.text(node, record);
    return has_length(node, kept.size() + spilled.size()) && out_.code_bytes(kept) &&
           out_.code_bytes(spilled) && (node.length != Length::terminated || out_.skip(8));
  }

  bool array(const Node& node, const uint8_t* parent) {
    const size_t count = tables_.length(node.place, parent);
    if (!has_length(node, count)) return false;
    const size_t start = position();
    for (size_t index = 0; index < count; ++index) {
      const uint8_t* record = tables_.next(node.place.records);
      if (record == nullptr) return false;
      if (node.second_source != 0 && !fill_distance(node.second_source, index, start)) return false;
      if (!visit_children(node, record)) return false;
    }
    return node.length != Length::terminated ||
           out_.code(encode_number(node, node.constant), node.bits);
  }

  bool optional(const Node& node, const uint8_t* record) {
    const bool present =
        load_marks(node.place, record) != 0 || differs_from_absent(node.children, record);
    return out_.code(present ? 1 : 0, 1) && visit_if(present, node, record);
  }

  bool sized(const Node& node, const uint8_t* record) {
    if (node.source == 0 && (position() % 8 != 0 || !out_.skip(8))) return false;
    const size_t start = position();
    if (!visit_children(node, record)) return false;
    if (node.source != 0) return fill_distance(node.source, 0, start);
    if (position() % 8 != 0) return false;
    fill_reserved(out_.bytes(), start / 8 - 1, Varint((position() - start) / 8).bytes());
    return true;
  }

  bool padding(const Node& node, unsigned bits, const uint8_t* record) {
    return out_.code(load_column(node.place, record), bits);
  }

  bool embedded(const Node& node, const uint8_t* record) {
    const auto join = node.op == Op::protobuf ? protobuf::join : msgpack::join;
    return position() % 8 == 0 && join(node.children[0], record, tables_, out_.bytes());
  }

 private:
  bool has_length(const Node& node, size_t length) const {
    if (node.length == Length::variable) return length == variables_[node.source];
    return node.length != Length::fixed || length == node.count;
  }

  /// Writes the bytes since `start` into a size, or into one of a list of offsets.
  bool fill_distance(size_t variable, size_t index, size_t start) {
    const Node& field = *definers_[variable];
    const size_t bits = position() - start;
    if (bits % 8 != 0 || !in_range(field.place, bits / 8)) return false;
    out_.fill(variables_[variable] + index * field.bits, encode_number(field, bits / 8),
              field.bits);
    return true;
  }

  BitWriter out_;
  RecordReader& tables_;
};

}  // namespace

bool join_serialised(const Serialisation& serialisation, std::span<const Bytes> records,
                     Buffer& frame) {
  RecordReader tables(serialisation, records);
  StreamJoiner joiner(frame, serialisation.msb_first, tables);
  const uint8_t* record = tables.next(0);
  return record != nullptr && joiner.visit(serialisation.root, record) && tables.used_up() &&
         joiner.position() % 8 == 0 && frame.size() <= kMaxFrameBytes;
}

}  // namespace snaprelay::schema
