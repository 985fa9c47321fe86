#include "log/json.hpp"

#include <nlohmann/json.hpp>

namespace snaprelay::log {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace snaprelay::log
