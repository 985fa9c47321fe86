// A descriptor set that a schema names: refused with a place, or a sound schema.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "config/input/error.hpp"
#include "config/schema/file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace snaprelay;
  static const int file = memfd_create("descriptors", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  const std::string text =
      "version: 2\nto_client: {m: World}\ndescriptor_set: /proc/self/fd/" + std::to_string(file);
  try {
    if (!schema::find_fault(config::parse_schema(text, "f")).empty()) std::abort();
  } catch (const config::Error& error) {
    if (!std::string_view(error.what()).starts_with("f:")) std::abort();
  }
  return 0;
}
