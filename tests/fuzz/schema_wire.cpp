// A schema as it comes over the link, followed by a frame to take apart and put together by it.
#include <algorithm>
#include <cstdlib>

#include "codec/schema.hpp"

namespace {

using namespace snaprelay;

void copy_field_by_field(const codec::Table& table, Bytes records) {
  for (; !records.empty(); records = records.subspan(table.record_bytes)) {
    Buffer copy(table.record_bytes);
    for (const codec::Field& field : table.fields) {
      if (field.type == codec::Type::bytes) {
        std::copy_n(&records[field.offset_bytes], field.size_bytes, &copy[field.offset_bytes]);
      } else {
        codec::store_bits(field, copy.data(), codec::load_bits(field, records.data()));
      }
    }
    if (!std::equal(copy.begin(), copy.end(), records.begin())) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Reader in({data, size});
  const std::optional<codec::Schema> schema = codec::read_schema(in);
  if (!schema) return 0;
  const Bytes frame = in.rest();
  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    codec::Tables tables;
    if (!codec::split_frame(*schema, direction, frame, tables)) {
      if (codec::explain_misfit(*schema, direction, frame).empty()) std::abort();
      continue;
    }
    const codec::Kind& kind = schema->kinds[tables.kind];
    Buffer joined;
    if (!codec::join_frame(kind, tables.records, joined) ||
        !std::equal(joined.begin(), joined.end(), frame.begin(), frame.end())) {
      std::abort();
    }
    for (size_t i = 0; i < kind.tables.size(); ++i)
      copy_field_by_field(kind.tables[i], tables.records[i]);
  }
  return 0;
}
