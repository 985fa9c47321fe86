#include "schema/msgpack.hpp"
#include "schema/protobuf.hpp"
#include "schema/stream.hpp"

namespace snaprelay::schema {
namespace {

bool has_its_tag(const Node& node, const uint8_t* record) {
  return std::equal(node.tag.begin(), node.tag.end(), record + node.place.offset_bytes) &&
         (node.op != Op::text || node.tag.empty() || is_whole_column(node) ||
          load_word(record + node.place.length_offset_bytes) == node.tag.size());
}

/// The first node of the message's own record that shows the frame to be another message.
const Node* find_unmet(const Node& node, Format format, const uint8_t* record) {
  if (!has_its_tag(node, record)) return &node;
  if (node.required) {
    const bool present =
        format == Format::protobuf
            ? (load_marks(node.place, record) & protobuf::kPresent) != 0
            : (msgpack::load_form(node, record) & (msgpack::kAbsent | msgpack::kIsNil)) == 0;
    if (!present) return &node;
  }
  if (node.op == Op::array) return nullptr;
  for (const Node& child : node.children) {
    if (const Node* unmet = find_unmet(child, format_inside(node, format), record)) return unmet;
  }
  return nullptr;
}

class StreamSplitter : public StreamWalk<StreamSplitter, uint8_t*> {
 public:
  StreamSplitter(Bytes frame, bool msb_first, RecordWriter& tables, Buffer& scratch)
      : in_(frame, msb_first), tables_(tables), scratch_(scratch) {}

  size_t position() const { return in_.position(); }
  bool skip(const Node& node, uint64_t bits) { return in_.skip(bits) || cut_off(node); }

  bool number(const Node& node, uint8_t* record) {
    uint64_t raw = 0;
    if (!is_varint(node)) {
      if (!in_.code(raw, node.bits)) return cut_off(node);
    } else if (!in_.code_varint(raw)) {
      return tables_.fail(node, "is not a varint in its shortest form");
    }
    const uint64_t value = decode_number(node, raw);
    if (!in_range(node.place, value)) return tables_.fail(node, "has a value outside its type");
    set_variable(node, value);
    if (node.implied) return true;
    store_column(node.place, record, value);
    return node.tag.empty() || has_its_tag(node, record) || tables_.fail(node, kOtherTag);
  }

  bool text(const Node& node, uint8_t* record) {
    const bool terminated = node.length == Length::terminated;
    const uint64_t size = node.length == Length::fixed      ? node.count
                          : node.length == Length::variable ? variables_[node.source]
                          : terminated                      ? UINT64_MAX
                                                            : bytes_before_trailer(node);
    scratch_.clear();
    for (uint64_t byte = 0; scratch_.size() < size; scratch_.push_back(byte)) {
      if (!in_.code(byte, 8)) return cut_off(node);
      if (terminated && byte == 0) break;
    }
    return tables_.store_text(node, record, scratch_);
  }

  bool array(const Node& node, uint8_t* parent) {
    if (node.second_source != 0) return array_with_offsets(node, parent);
    for (uint64_t index = 0; has_element(node, index); ++index) {
      if (!element(node, parent)) return false;
    }
    return node.length != Length::terminated || skip(node, node.bits);
  }

  bool optional(const Node& node, uint8_t* record) {
    uint64_t present = 0;
    if (!in_.code(present, 1)) return cut_off(node);
    if (!visit_if(present != 0, node, record)) return false;
    // The values say whether they are there, but for this case.
    if (present != 0 && !differs_from_absent(node.children, record))
      add_marks(node.place, record, 1);
    return true;
  }

  bool sized(const Node& node, uint8_t* record) {
    uint64_t size_bytes = variables_[node.source];
    if (node.source == 0 && (position() % 8 != 0 || !in_.code_varint(size_bytes))) {
      return tables_.fail(node, "has no varint for its size, at a whole byte");
    }
    if (size_bytes > in_.left() / 8) return cut_off(node);
    const size_t outer_end = in_.end();
    in_.set_end(position() + 8 * size_bytes);
    if (!visit_children(node, record)) return false;
    if (in_.left() != 0) return tables_.fail(node, "is smaller than its size says");
    in_.set_end(outer_end);
    return true;
  }

  bool padding(const Node& node, unsigned bits, uint8_t* record) {
    uint64_t value = 0;
    if (!in_.code(value, bits)) return cut_off(node);
    store_column(node.place, record, value);
    return true;
  }

  bool embedded(const Node& node, uint8_t* record) {
    if (position() % 8 != 0) return tables_.fail(node, "does not start at a whole byte");
    const Bytes all = in_.bytes_left();
    if (node.op == Op::protobuf) {
      const Bytes message = all.first(bytes_before_trailer(node));
      return protobuf::split(node.children[0], message, record, tables_) &&
             in_.skip(8 * message.size());
    }
    Bytes rest = all;
    return msgpack::split(node.children[0], rest, record, tables_) &&
           in_.skip(8 * (all.size() - rest.size()));
  }

 private:
  bool cut_off(const Node& node) { return tables_.fail(node, "is cut off"); }

  size_t bytes_before_trailer(const Node& node) const {
    return (in_.left() - std::min<size_t>(in_.left(), node.count)) / 8;
  }

  bool has_element(const Node& array, uint64_t index) const {
    switch (array.length) {
      case Length::fixed:
        return index < array.count;
      case Length::variable:
        return index < variables_[array.source];
      case Length::rest:
        return bytes_before_trailer(array) > 0;
      default:
        return in_.left() >= array.bits &&
               in_.peek(position(), array.bits) != encode_number(array, array.constant);
    }
  }

  bool element(const Node& array, uint8_t* parent) {
    uint8_t* record = tables_.add_element(array, parent);
    return record != nullptr && visit_children(array, record);
  }

  /// Each record but the last ends where the next one's offset says.
  bool array_with_offsets(const Node& array, uint8_t* parent) {
    const Node& offsets = *definers_[array.second_source];
    const uint64_t count = variables_[array.source];
    const size_t start = position();
    const size_t outer_end = in_.end();
    const auto start_of = [&](uint64_t index) {
      const size_t at = variables_[array.second_source] + index * offsets.bits;
      return start + 8 * decode_number(offsets, in_.peek(at, offsets.bits));
    };
    for (uint64_t index = 0; index < count; ++index) {
      const uint64_t end = index + 1 < count ? start_of(index + 1) : outer_end;
      if (start_of(index) != position() || end < position() || end > outer_end) {
        return tables_.fail(array, "has a record that is not at its offset");
      }
      in_.set_end(end);
      if (!element(array, parent)) return false;
    }
    return true;
  }

  BitReader in_;
  RecordWriter& tables_;
  Buffer& scratch_;
};

}  // namespace

bool split_serialised(const Serialisation& serialisation, Bytes frame, Tables& out,
                      Misfit& misfit) {
  const Node& root = serialisation.root;
  RecordWriter tables(serialisation, out);
  StreamSplitter splitter(frame, serialisation.msb_first, tables, out.gathered);
  uint8_t* record = tables.add(root, 0);
  if (record != nullptr && splitter.visit(root, record)) {
    if (const Node* unmet = find_unmet(root, Format::stream, record)) {
      tables.fail(*unmet, unmet->required ? "is missing" : kOtherTag);
    } else if (splitter.position() != 8 * frame.size()) {
      tables.fail(root, "ends before the datagram does");
    }
  }
  misfit = tables.misfit();
  tables.finish();
  return misfit.node == nullptr;
}

}  // namespace snaprelay::schema
