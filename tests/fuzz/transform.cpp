// A serialisation's tree as it comes over the link, then bytes to use as a frame and as tables.
#include "transform.hpp"

#include "schema/serialisation.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace snaprelay;
  Reader in({data, size});
  const std::optional<schema::Kind> kind = schema::read_kind(in);
  if (!kind) return 0;
  fuzz::round_trip(*kind, Reader(in).rest());

  // Each in memory of its own, so that reading past one is caught.
  std::vector<Buffer> tables;
  for (const schema::Table& table : kind->tables) {
    const Bytes records = in.raw(size_t{table.record_bytes} * (tables.empty() ? 1 : in.u8()));
    tables.emplace_back(records.begin(), records.end());
  }
  Buffer frame;
  if (schema::join_frame(*kind, std::vector<Bytes>(tables.begin(), tables.end()), frame)) {
    fuzz::round_trip(*kind, frame);
  }
  return 0;
}
