#pragma once

#include <memory>
#include <string>

#include "codec/format/profile.hpp"

namespace snaprelay::config {

/// A file that `snaprelay train` wrote. Throws an Error that starts with the path.
std::shared_ptr<const codec::Profile> load_profile(const std::string& path);

}  // namespace snaprelay::config
