#include "schema/protobuf.hpp"

namespace snaprelay::schema::protobuf {
namespace {

class MessageJoiner {
 public:
  MessageJoiner(RecordReader& tables, Buffer& out) : tables_(tables), out_(out), writer_(out) {}

  void message(const Node& node, const uint8_t* record) {
    for (const Node& child : node.children) {
      const unsigned marks = load_marks(child.place, record);
      if ((marks & kAfterUnknown) != 0) writer_.raw(tables_.unknown(node).bytes);
      if (child.op == Op::array && child.encoding != Encoding::packed) {
        elements(child, record);
      } else if (is_written(child, marks, record)) {
        writer_.varint(child.place.wire_tag);
        content(child, record);
      }
    }
    if ((load_marks(node.place, record) & kEndsWithUnknown) != 0) {
      writer_.raw(tables_.unknown(node).bytes);
    }
  }

 private:
  bool is_written(const Node& node, unsigned marks, const uint8_t* record) const {
    if (node.op == Op::group) return (marks & kPresent) != 0;
    const uint64_t value = node.op == Op::number ? load_column(node.place, record)
                                                 : tables_.length(node.place, record);
    return value != 0 || node.writes_zero != ((marks & kUnusualZero) != 0);
  }

  void elements(const Node& array, const uint8_t* parent) {
    for (size_t count = tables_.length(array.place, parent); count > 0; --count) {
      const uint8_t* record = tables_.next(array.place.records);
      if (record == nullptr) return;
      if (array.encoding != Encoding::packed) writer_.varint(array.place.wire_tag);
      content(array.children[0], record);
    }
  }

  void content(const Node& node, const uint8_t* record) {
    if (node.op == Op::number) {
      const uint64_t raw = encode_number(node, load_saturated(node.place, record));
      return is_varint(node) ? writer_.varint(raw) : writer_.fixed(raw, node.bits / 8);
    }
    const size_t size_at = out_.size();
    writer_.u8(0);
    if (node.op == Op::text) {
      for (const Bytes part : tables_.text(node, record)) writer_.raw(part);
    } else if (node.op == Op::array) {
      elements(node, record);
    } else if (node.encoding == Encoding::packed) {
      for (const Node& child : node.children) content(child, record);
    } else {
      message(node, record);
    }
    fill_reserved(out_, size_at, Varint(out_.size() - size_at - 1).bytes());
  }

  RecordReader& tables_;
  Buffer& out_;
  Writer writer_;
};

}  // namespace

bool join(const Node& message, const uint8_t* record, RecordReader& tables, Buffer& out) {
  MessageJoiner(tables, out).message(message, record);
  return tables.ok();
}

}  // namespace snaprelay::schema::protobuf
