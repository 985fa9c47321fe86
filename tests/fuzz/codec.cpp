// Payloads and frames. The first byte picks a profile and a first frame; the rest is a script.
#include "codec/traffic.cpp"
#include "codec_script.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace snaprelay;
  using codec::testing::Fleet;
  static const auto profile = [] {
    std::string fault;
    return codec::Profile::from_schema(Fleet::schema(), fault);
  }();
  Reader in(Bytes(data, size));
  const uint8_t options = in.u8();
  const std::array formats = {&Fleet::as_records, &Fleet::as_structs, &Fleet::as_tagged,
                              &Fleet::as_bit_stream};
  const Fleet fleet((options & 2) != 0 ? 60 : 6, 1);
  codec::CodecScript((options & 1) != 0 ? profile.get() : nullptr,
                     (fleet.*formats[options >> 2 & 3])())
      .play(in);
  return 0;
}
