// A schema as it comes over the link, followed by a frame to take apart and put together by it.
#include <algorithm>
#include <cstdlib>

#include "schema/schema.hpp"

namespace {

using namespace snaprelay;

void copy_field_by_field(const schema::Table& table, Bytes records) {
  for (; !records.empty(); records = records.subspan(table.record_bytes)) {
    Buffer copy(table.record_bytes);
    for (const schema::Field& field : table.fields) {
      if (field.type == schema::Type::bytes) {
        std::copy_n(&records[field.offset_bytes], field.size_bytes, &copy[field.offset_bytes]);
      } else {
        schema::store_bits(field, copy.data(), schema::load_bits(field, records.data()));
      }
    }
    if (!std::equal(copy.begin(), copy.end(), records.begin())) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Reader in({data, size});
  const std::optional<schema::Schema> schema = schema::read_schema(in);
  if (!schema) return 0;
  const Bytes frame = in.rest();
  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    schema::Tables tables;
    if (!schema::split_frame(*schema, direction, frame, tables)) {
      if (schema::explain_misfit(*schema, direction, frame).empty()) std::abort();
      continue;
    }
    const schema::Kind& kind = schema->kinds[tables.kind];
    Buffer joined;
    if (!schema::join_frame(kind, tables.records, joined) ||
        !std::equal(joined.begin(), joined.end(), frame.begin(), frame.end())) {
      std::abort();
    }
    for (size_t i = 0; i < kind.tables.size(); ++i)
      copy_field_by_field(kind.tables[i], tables.records[i]);
  }
  return 0;
}
