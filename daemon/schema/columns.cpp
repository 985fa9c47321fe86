// Gives each node of a serialisation its columns. A record's values come first, in the tree's
// order, so that a vector's components are neighbours; bookkeeping follows them.
#include <algorithm>

#include "schema/expanded.hpp"
#include "schema/protobuf.hpp"
#include "schema/variables.hpp"

namespace snaprelay::schema {
namespace {

bool column_holds(const Place& place, uint64_t value) {
  if (place.size_bytes == 8) return true;
  return value + (place.is_signed ? uint64_t{1} << 31 : 0) <= low_mask(8 * place.size_bytes);
}

unsigned marks_needed(const Node& node, const Node* parent, Format format) {
  if (format == Format::stream) return node.op == Op::optional ? 1 : 0;
  if (format == Format::msgpack) return node.op == Op::number ? 5 : 7;
  if (node.op == Op::group) return 3;
  return parent->op == Op::group && parent->encoding != Encoding::packed ? 2 : 0;
}

class ColumnAllocator {
 public:
  explicit ColumnAllocator(Serialisation& serialisation) : result_(serialisation) {}

  std::string_view run() {
    add_table("", std::nullopt, Count::fixed);
    add_values(result_.root, nullptr, {});
    VariableLinker linker;
    if (fault_.empty()) fault_ = linker.check(result_.root);
    if (!fault_.empty()) return fault_;
    add_bookkeeping(result_.root, nullptr, Format::stream);
    linker.place_counts();
    for (size_t table = 0, described = tables.size(); table < described; ++table) {
      if (spills_[table]) add_spill(table);
      if (tables[table].fields.empty()) add_word(table, "(nothing)");
    }
    for (size_t table = 0; table < tables.size(); ++table) {
      result_.tables[table].record_bytes = tables[table].record_bytes;
    }
    return fault_;
  }

  std::vector<Table> tables;

 private:
  struct Context {
    Format format = Format::stream;
    uint16_t table = 0;
    size_t depth = 0;
    std::string name;
  };

  void add_values(Node& node, const Node* parent, Context context) {
    if (++result_.nodes > kMaxNodes || ++context.depth > kMaxNodeDepth) {
      fault_ = "it has too many fields, or they are nested too deep";
    }
    if (fault_.empty()) fault_ = node_fault(node, parent, context.format);
    if (!fault_.empty()) return;
    node.place = {.table = context.table};
    ++result_.tables[context.table].steps;
    if (node.op == Op::number || node.op == Op::offsets) set_range(node);
    if (node.op == Op::text || (node.op == Op::number && !node.implied))
      add_value(node, context.name);
    if (node.op == Op::array) {
      const bool nested = context.table != 0;
      const std::string outer = nested ? tables[context.table].name + "[]." : "";
      node.place.records =
          add_table(outer + context.name, nested ? std::optional(context.table) : std::nullopt,
                    nested ? Count::counted : Count::rest);
      context.table = node.place.records;
      context.name.clear();
    }
    const std::string outer = context.name;
    context.format = format_inside(node, context.format);
    for (size_t index = 0; index < node.children.size(); ++index) {
      Node& child = node.children[index];
      const bool is_named = node.op == Op::group ? child.op <= Op::array : child.op != Op::group;
      const std::string name = is_named ? default_name(node, index, context.format) : "";
      context.name = outer;
      if (!outer.empty() && !name.empty()) context.name += '.';
      context.name += name;
      context.name.resize(std::min(context.name.size(), kMaxNameBytes));
      add_values(child, &node, context);
    }
  }

  void add_value(Node& node, const std::string& name) {
    Place& place = node.place;
    Field field{name, Type::bytes, 0, node.capacity};
    if (node.op == Op::number) {
      field.half = node.type == Type::floating && node.bits == 16;
      field.type = node.type == Type::floating && !field.half ? Type::floating
                   : place.is_signed                          ? Type::signed_integer
                                                              : Type::unsigned_integer;
      field.size_bytes = place.size_bytes;
      if (!column_holds(place, node.constant)) fault_ = "a default lies outside its type";
    }
    if (node.tag.size() > field.size_bytes) fault_ = "a tag is longer than its field";
    place.field = static_cast<uint16_t>(tables[place.table].fields.size());
    place.offset_bytes = add_column(place.table, std::move(field));
    if (node.is_key && node.op == Op::number) tables[place.table].key = place.field;
  }

  void add_bookkeeping(Node& node, const Node* parent, Format format) {
    Place& place = node.place;
    if (format == Format::protobuf) {
      place.wire_tag = node.number << 3 | static_cast<unsigned>(protobuf::wire_type(node));
    }
    add_marks_for(place, marks_needed(node, parent, format));
    if (format != Format::stream && node.op == Op::group) spills_[place.table] = true;
    if (node.op == Op::text) {
      if (!is_whole_column(node)) place.length_offset_bytes = add_word(place.table, "(length)");
      if (!is_whole_column(node) || node.count > node.capacity) spills_[place.table] = true;
      if (node.is_key) place.hash_offset_bytes = add_key(place.table);
    } else if (node.op == Op::array && place.table != 0) {
      place.length_offset_bytes = add_count(place.table, place.records);
    } else if (node.op == Op::align || node.op == Op::key) {
      place.offset_bytes =
          node.op == Op::key ? add_key(place.table) : add_word(place.table, "(padding)");
      place.size_bytes = 4;
    }
    for (Node& child : node.children) add_bookkeeping(child, &node, format_inside(node, format));
  }

  void add_marks_for(Place& place, unsigned bits) {
    if (bits == 0) return;
    auto& [offset_bytes, free_bits] = marks_[place.table];
    if (free_bits < bits) {
      offset_bytes = add_word(place.table, "(marks)");
      tables[place.table].fields.back().meaning = Meaning::flags;
      free_bits = 32;
    }
    place.marks_offset_bytes = offset_bytes;
    place.marks_shift = 32 - free_bits;
    place.marks_bits = bits;
    free_bits -= bits;
  }

  void add_spill(size_t table) {
    const bool nested = table != 0;
    const uint16_t spill =
        add_table("(spill)", nested ? std::optional<uint16_t>(table) : std::nullopt,
                  nested ? Count::counted : Count::rest);
    if (!fault_.empty()) return;
    add_column(spill, {.name = "byte", .type = Type::bytes, .size_bytes = 1, .bookkeeping = true});
    result_.tables[table].spill = spill;
    if (nested) result_.tables[table].spill_count_offset_bytes = add_count(table, spill);
  }

  uint32_t add_count(size_t table, size_t counted) {
    tables[counted].count_table = static_cast<uint16_t>(table);
    tables[counted].count_field = static_cast<uint16_t>(tables[table].fields.size());
    return add_word(table, "(count)");
  }

  uint32_t add_key(size_t table) {
    tables[table].key = static_cast<uint16_t>(tables[table].fields.size());
    return add_word(table, "(key)");
  }

  uint32_t add_word(size_t table, const char* name) {
    return add_column(table, {.name = name, .bookkeeping = true});
  }

  uint32_t add_column(size_t index, Field field) {
    Table& table = tables[index];
    field.offset_bytes = table.record_bytes;
    table.record_bytes += field.size_bytes;
    if (table.record_bytes > kMaxFrameBytes) fault_ = "a record is larger than a datagram can be";
    return table.fields.emplace_back(std::move(field)).offset_bytes;
  }

  uint16_t add_table(const std::string& name, std::optional<uint16_t> parent, Count count) {
    if (tables.size() == kMaxTablesPerKind) {
      fault_ =
          "it needs more than 32 tables: one, one for each array, and one for each of those with "
          "strings or unknown fields";
      return 0;
    }
    tables.push_back({.name = name.substr(0, kMaxNameBytes), .parent = parent, .count = count});
    result_.tables.emplace_back();
    return static_cast<uint16_t>(tables.size() - 1);
  }

  Serialisation& result_;
  std::array<bool, kMaxTablesPerKind> spills_{};
  /// Each table's latest column of marks, and how many bits it has left.
  std::array<std::pair<uint32_t, unsigned>, kMaxTablesPerKind> marks_{};
  std::string_view fault_;
};

}  // namespace

void set_range(Node& node) {
  Place& place = node.place;
  const bool is_signed = node.type == Type::signed_integer;
  place.low = (is_signed ? 0 - (uint64_t{1} << (node.bits - 1)) : 0) + node.bias;
  place.high = place.low + low_mask(node.bits);
  place.is_signed = is_signed || static_cast<int64_t>(place.low) < 0;
  const uint64_t shift = place.is_signed ? uint64_t{1} << 31 : 0;
  const bool fits_word = place.low + shift <= UINT32_MAX && place.high + shift <= UINT32_MAX;
  place.size_bytes = node.type == Type::floating ? node.bits / 8 : fits_word ? 4 : 8;
}

std::optional<Kind> make_kind(Node root, bool msb_first, std::string& fault) {
  auto serialisation = std::make_shared<Serialisation>();
  serialisation->msb_first = msb_first;
  serialisation->root = std::move(root);
  ColumnAllocator allocator(*serialisation);
  fault = allocator.run();
  if (!fault.empty()) return std::nullopt;
  Kind kind{.tables = std::move(allocator.tables), .serialisation = serialisation};
  fault = find_fault({"", {kind}});
  if (!fault.empty()) return std::nullopt;
  serialisation->expanded = expanded_kind(kind);
  return kind;
}

}  // namespace snaprelay::schema
