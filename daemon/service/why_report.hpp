#pragma once

#include <string>

#include "relay/shared/shared_history.hpp"

namespace snaprelay::service {

/// The reply to the admin command "why", as docs/why.md describes it. Times become Unix times, by
/// the system's clock at `now`.
std::string why_report(const relay::PlayerStory& story, Instant since, Instant now);

}  // namespace snaprelay::service
