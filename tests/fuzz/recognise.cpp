// Frames with no schema, each after its length. What is found in them must cross the link, give
// every frame back that it fits, and load again once it is written as a schema.
#include "schema/recognise/recognise.hpp"

#include "config/schema/file.hpp"
#include "config/schema/text.hpp"
#include "transform.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace snaprelay;
  constexpr size_t kMaxFrames = 8;
  std::vector<Bytes> frames;
  for (Reader in({data, size}); in.remaining() > 0 && frames.size() < kMaxFrames;) {
    const uint64_t length = in.varint();
    frames.push_back(in.raw(std::min<uint64_t>({length, in.remaining(), kMaxFrameBytes})));
  }
  const std::optional<schema::Kind> found = schema::recognise(frames);
  if (!found) return 0;
  Buffer wire;
  Writer out(wire);
  schema::write_kind(*found, out);
  Reader in(wire);
  const std::optional<schema::Kind> received = schema::read_kind(in);
  if (!received || in.remaining() != 0) std::abort();
  const schema::Schema written = config::parse_schema(config::schema_text({"", {*found}}), "f");
  for (const Bytes frame : frames) {
    if (fuzz::round_trip(*found, frame) != fuzz::round_trip(*received, frame)) std::abort();
    fuzz::round_trip(written.kinds[0], frame);
  }
  return 0;
}
