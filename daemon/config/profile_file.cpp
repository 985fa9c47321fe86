#include "config/profile_file.hpp"

#include "config/input/error.hpp"
#include "config/input/files.hpp"

namespace snaprelay::config {

std::shared_ptr<const codec::Profile> load_profile(const std::string& path) {
  std::string fault;
  auto profile = codec::Profile::parse(as_bytes(read_file(path, codec::kMaxProfileBytes)), fault);
  if (!profile) throw Error({path}, fault);
  return profile;
}

}  // namespace snaprelay::config
