#pragma once

#include <span>
#include <string_view>

#include "impair/settings.hpp"

namespace snaprelay::impair {

struct Preset {
  std::string_view name;
  Step conditions;
};

std::span<const Preset> presets();

}  // namespace snaprelay::impair
