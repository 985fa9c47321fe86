#include "relay/control/json.hpp"

#include <nlohmann/json.hpp>

namespace snaprelay::relay {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace snaprelay::relay
