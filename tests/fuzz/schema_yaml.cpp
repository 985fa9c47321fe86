// A schema file: refused with a place, or sound and able to cross the link.
#include <cstdlib>

#include "config/input/error.hpp"
#include "config/schema/file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace snaprelay;
  Buffer wire;
  try {
    Writer out(wire);
    schema::write_schema(config::parse_schema(as_text({data, size}), "f"), out);
  } catch (const config::Error& error) {
    if (!std::string_view(error.what()).starts_with("f:")) std::abort();
    return 0;
  }
  Reader in(wire);
  if (!schema::read_schema(in) || in.remaining() != 0) std::abort();
  return 0;
}
