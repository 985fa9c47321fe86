// Profiles. The input is a sized script and then a profile, less the check that is added here. A
// profile that is accepted must be safe to code under.
#include "base/hash.hpp"
#include "codec_script.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace snaprelay;
  Reader in(Bytes(data, size));
  Reader script(in.sized());
  const Bytes unchecked = in.rest();
  Buffer bytes(unchecked.begin(), unchecked.end());
  Writer(bytes).u32(hash_bytes(unchecked));

  std::string fault;
  const auto profile = codec::Profile::parse(bytes, fault);
  if (!profile == fault.empty()) std::abort();
  if (profile) codec::CodecScript(profile.get(), Buffer(64)).play(script);
  return 0;
}
