#include "codec/format/records/plan.hpp"

#include <numeric>
#include <tuple>

#include "codec/format/records/body_plan.hpp"
#include "codec/format/records/hint_plan.hpp"

namespace snaprelay::codec::records {
namespace {

/// Past this, long strings would make the index of bytes far larger than the schema.
constexpr size_t kMaxIndexedBytesPerColumn = 64;

bool is_amount(const schema::Field& field) {
  return field.type != schema::Type::bytes && field.meaning != schema::Meaning::enumeration &&
         field.meaning != schema::Meaning::flags &&
         field.meaning != schema::Meaning::quaternion_largest;
}

/// The declared rate; else, for a position, the same component of the velocity that follows it or
/// of the table's only one. A wrong guess gets no weight.
uint16_t find_rate(const schema::Table& table, size_t index) {
  const schema::Field& field = table.fields[index];
  if (field.rate_field) return *field.rate_field;
  if (field.meaning != schema::Meaning::position) return kNone;
  uint16_t found = kNone;
  for (size_t other = 0; other < table.fields.size(); ++other) {
    const schema::Field& rate = table.fields[other];
    if (rate.meaning != schema::Meaning::velocity || rate.component != field.component) continue;
    found = static_cast<uint16_t>(other);
    if (other > index) break;
  }
  return found;
}

uint16_t find_clock(const schema::Table& table) {
  for (size_t index = 0; index < table.fields.size(); ++index) {
    const schema::Field& field = table.fields[index];
    if (field.meaning == schema::Meaning::time && schema::is_integer(field) && table.key != index) {
      return static_cast<uint16_t>(index);
    }
  }
  return kNone;
}

/// The clock, then the fields that are rates of others, then the rest. A quaternion stays whole.
std::vector<uint16_t> coding_order(const schema::Table& table, const std::vector<uint16_t>& rates) {
  std::vector<uint8_t> rank(table.fields.size(), 2);
  for (const uint16_t rate : rates) {
    if (rate == kNone) continue;
    const schema::Meaning meaning = table.fields[rate].meaning;
    if (meaning != schema::Meaning::quaternion && meaning != schema::Meaning::quaternion_largest)
      rank[rate] = 1;
  }
  const uint16_t clock = find_clock(table);
  if (clock != kNone) rank[clock] = 0;
  std::vector<uint16_t> order(table.fields.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return rank[a] < rank[b]; });
  return order;
}

Column make_column(const schema::Field& field, bool inferred) {
  Column column;
  column.offset_bytes = field.offset_bytes;
  column.size_bytes = field.size_bytes;
  column.discrete = !is_amount(field);
  if (field.type == schema::Type::bytes) {
    column.content = Content::bytes;
    return column;
  }
  column.shift = field.bit_shift;
  column.width = static_cast<uint8_t>(schema::width_bits(field));
  column.big_endian = field.big_endian;
  column.plain = field.size_bytes == 4 && column.width == 32 && !field.big_endian;
  column.is_signed = field.type == schema::Type::signed_integer;
  if (field.type == schema::Type::floating) column.content = Content::floating;
  if (inferred && column.width >= 32) column.content = Content::word;
  column.period = kFloat64.split(std::bit_cast<uint64_t>(field.period));
  return column;
}

void index_bytes(TablePlan& plan) {
  plan.by_offset.resize(plan.columns.size());
  std::iota(plan.by_offset.begin(), plan.by_offset.end(), 0);
  std::stable_sort(plan.by_offset.begin(), plan.by_offset.end(), [&](int a, int b) {
    return plan.columns[a].offset_bytes < plan.columns[b].offset_bytes;
  });
  if (plan.record_bytes > kMaxIndexedBytesPerColumn * plan.columns.size()) return;
  plan.first_at_byte.resize(plan.record_bytes);
  for (size_t at = plan.by_offset.size(); at-- > 0;) {
    const Column& column = plan.columns[plan.by_offset[at]];
    std::fill_n(&plan.first_at_byte[column.offset_bytes], column.size_bytes, at);
  }
}

void apply_hints(const schema::Table& table, const std::vector<uint16_t>& rates,
                 const std::vector<uint16_t>& column_of, TablePlan& plan) {
  size_t axes = 0;
  for (size_t index = 0; index < table.fields.size(); ++index) {
    const uint16_t at = column_of[index];
    if (rates[index] != kNone && column_of[rates[index]] < at) {
      plan.columns[at].rate = column_of[rates[index]];
    }
    const schema::Field& field = table.fields[index];
    if (field.meaning == schema::Meaning::position && field.type != schema::Type::bytes &&
        axes < 3) {
      plan.position[axes++] = at;
    }
  }
  if (table.key) plan.key = column_of[*table.key];
  if (find_clock(table) != kNone) plan.clock = 0;
}

void finish_single_columns(TablePlan& plan) {
  if (std::ranges::all_of(plan.columns, &Column::plain)) plan.single_words.resize(plan.words());
  for (size_t at = 0; at < plan.columns.size(); ++at) {
    Column& column = plan.columns[at];
    // Groups are coded last, so their columns are not known in time to be rates.
    if (column.rate != kNone && !plan.is_single(column.rate)) column.rate = kNone;
    if (plan.single_words.empty() || !plan.is_single(at)) continue;
    const size_t word = column.offset_bytes / 4;
    plan.single_words[word / 64] |= uint64_t{1} << word % 64;
  }
}

TablePlan make_table_plan(const schema::Table& table, bool inferred, const TableHints* hints) {
  std::vector<uint16_t> rates(table.fields.size());
  for (size_t index = 0; index < rates.size(); ++index) rates[index] = find_rate(table, index);

  TablePlan plan;
  std::vector<uint16_t> column_of(table.fields.size());
  for (const uint16_t field : coding_order(table, rates)) {
    column_of[field] = static_cast<uint16_t>(plan.columns.size());
    const bool is_open =
        inferred && (hints == nullptr || hints->fields[field].reading == Reading::declared);
    plan.columns.push_back(make_column(table.fields[field], is_open));
    plan.columns.back().field = field;
  }
  plan.record_bytes = table.record_bytes;
  plan.nested = table.parent.has_value();
  if (table.count == schema::Count::fixed && !plan.nested) plan.fixed_count = table.fixed_count;
  index_bytes(plan);
  apply_hints(table, rates, column_of, plan);
  plan.single.resize(plan.words());
  for (size_t at = 0; at < plan.columns.size(); ++at)
    plan.single[at / 64] |= uint64_t{1} << at % 64;
  if (hints == nullptr || !hints->rotation) plan_body(table, column_of, plan);
  finish_single_columns(plan);
  if (hints != nullptr) plan_hints(*hints, column_of, plan);
  return plan;
}

}  // namespace

size_t TablePlan::search_rank(size_t byte) const {
  const auto ends_before = [&](uint16_t at) {
    return columns[at].offset_bytes + columns[at].size_bytes <= byte;
  };
  return std::ranges::partition_point(by_offset, ends_before) - by_offset.begin();
}

bool Plan::is_like(const Plan& other) const {
  const auto alike_columns = [](const Column& a, const Column& b) {
    return std::tie(a.offset_bytes, a.shift, a.width, a.big_endian, a.content, a.discrete) ==
           std::tie(b.offset_bytes, b.shift, b.width, b.big_endian, b.content, b.discrete);
  };
  return std::ranges::equal(tables, other.tables, [&](const TablePlan& a, const TablePlan& b) {
    return a.record_bytes == b.record_bytes && a.key == b.key && a.single == b.single &&
           a.recoded == b.recoded && a.unpacks_rotation() == b.unpacks_rotation() &&
           std::ranges::equal(a.columns, b.columns, alike_columns);
  });
}

Plan make_plan(const schema::Kind& kind, bool inferred, const Hints& hints) {
  Plan plan;
  for (const schema::Table& table : kind.tables) {
    const TableHints* own = hints.empty() ? nullptr : &hints[plan.tables.size()];
    TablePlan& added = plan.tables.emplace_back(
        own == nullptr ? make_table_plan(table, inferred, nullptr)
                       : make_table_plan(with_hints(table, *own), inferred, own));
    if (added.spin || !added.timed.empty()) added.hinted_index = plan.hinted_tables++;
    added.first_common = plan.common_columns;
    plan.common_columns += added.common_columns;
    added.first_column = plan.columns;
    added.first_word = plan.words;
    plan.columns += added.columns.size();
    plan.words += added.words();
    if (added.body) added.body->index = plan.bodies++;
    for (const schema::Field& field : table.fields)
      plan.has_strings |= field.type == schema::Type::bytes;
  }
  return plan;
}

}  // namespace snaprelay::codec::records
