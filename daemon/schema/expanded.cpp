#include "schema/expanded.hpp"

#include "schema/serialisation.hpp"

namespace snaprelay::schema {

Kind expanded_kind(const Kind& kind) {
  Kind expanded = kind;
  if (!kind.serialisation) return expanded;
  expanded.serialisation = nullptr;
  expanded.max_frame_bytes = kMaxTablesBytes + kMaxTablesPerKind * sizeof(uint32_t);
  Table& first = expanded.tables[0];
  for (Table& table : expanded.tables) {
    if (table.count != Count::rest) continue;
    table.count = Count::counted;
    table.count_table = 0;
    table.count_field = static_cast<uint16_t>(first.fields.size());
    first.fields.push_back(
        {.name = "(count)", .offset_bytes = first.record_bytes, .bookkeeping = true});
    first.record_bytes += sizeof(uint32_t);
  }
  return expanded;
}

Schema expanded_schema(const Schema& schema) {
  Schema expanded{schema.name};
  for (const Kind& kind : schema.kinds) expanded.kinds.push_back(expanded_kind(kind));
  return expanded;
}

bool expand_frame(const Schema& schema, Direction direction, Bytes frame, size_t& kind,
                  Buffer& out) {
  Tables tables;
  if (!split_frame(schema, direction, frame, tables)) return false;
  kind = tables.kind;
  const Kind& original = schema.kinds[kind];
  if (!original.serialisation) {
    out.assign(frame.begin(), frame.end());
    return true;
  }
  Buffer first(tables.records[0].begin(), tables.records[0].end());
  for (size_t index = 0; index < original.tables.size(); ++index) {
    const Table& table = original.tables[index];
    if (table.count == Count::rest)
      Writer(first).u32(tables.records[index].size() / table.record_bytes);
  }
  tables.records[0] = first;
  return join_frame(original.serialisation->expanded, tables.records, out);
}

bool contract_frame(const Kind& original, Bytes expanded, Buffer& frame) {
  if (!original.serialisation) {
    frame.assign(expanded.begin(), expanded.end());
    return true;
  }
  Tables tables;
  if (!split_as(original.serialisation->expanded, expanded, tables)) return false;
  tables.records[0] = tables.records[0].first(original.tables[0].record_bytes);
  return join_frame(original, tables.records, frame);
}

}  // namespace snaprelay::schema
