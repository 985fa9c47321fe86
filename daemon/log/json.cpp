#include "log/json.hpp"

#include <nlohmann/json.hpp>

namespace snaprelay::log {

// In ASCII, since some terminals obey control characters beyond it.
std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace snaprelay::log
