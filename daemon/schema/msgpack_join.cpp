#include "schema/msgpack.hpp"

namespace snaprelay::schema::msgpack {
namespace {

class Joiner {
 public:
  Joiner(RecordReader& tables, Buffer& out) : tables_(tables), out_(out), writer_(out) {}

  void value(const Node& node, const uint8_t* record) {
    const unsigned form = load_form(node, record);
    if (form == kIsNil) return writer_.u8(kNil);
    if (node.op == Op::number) {
      const Encoded number = encode(node, form, load_saturated(node.place, record));
      for (const uint8_t byte : number.bytes()) out_.push_back(byte);
      return;
    }
    const unsigned width = form >> kWidthShift & 3;
    const bool second = (form & kSecondFamily) != 0;
    if (node.op == Op::text)
      return text(node, second ? Family::binary : Family::string, width, record);
    if (node.op == Op::array) return elements(node, width, record);
    const size_t header_at = out_.size();
    writer_.u8(0);
    size_t count = members(node, second, record);
    if ((form & kEndsWithUnknown) != 0) count += unknown(node);
    fill_reserved(out_, header_at,
                  Encoded::header(second ? Family::map : Family::array, count, width).bytes());
  }

 private:
  void text(const Node& node, Family family, unsigned width, const uint8_t* record) {
    const auto [kept, spilled] = tables_.text(node, record);
    if (node.encoding != Encoding::any) {
      writer_.raw(Encoded::header(family, kept.size() + spilled.size(), width).bytes());
    }
    writer_.raw(kept);
    writer_.raw(spilled);
  }

  void elements(const Node& array, unsigned width, const uint8_t* parent) {
    size_t count = tables_.length(array.place, parent);
    const Family family = array.children.size() == 2 ? Family::map : Family::array;
    writer_.raw(Encoded::header(family, count, width).bytes());
    for (; count > 0; --count) {
      const uint8_t* record = tables_.next(array.place.records);
      if (record == nullptr) return;
      for (const Node& child : array.children) value(child, record);
    }
  }

  size_t unknown(const Node& group) {
    const UnknownRun run = tables_.unknown(group);
    writer_.raw(run.bytes);
    return run.count;
  }

  size_t members(const Node& group, bool is_map, const uint8_t* record) {
    size_t count = 0;
    for (const Node& child : group.children) {
      if ((load_marks(child.place, record) & kAfterUnknown) != 0) count += unknown(group);
      if (load_form(child, record) == kAbsent) continue;
      if (is_map) writer_.raw(child.key);
      value(child, record);
      ++count;
    }
    return count;
  }

  RecordReader& tables_;
  Buffer& out_;
  Writer writer_;
};

}  // namespace

bool join(const Node& value, const uint8_t* record, RecordReader& tables, Buffer& out) {
  Joiner(tables, out).value(value, record);
  return tables.ok();
}

}  // namespace snaprelay::schema::msgpack
