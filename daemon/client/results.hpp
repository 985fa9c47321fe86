#pragma once

#include <optional>

#include "client/snaprelay.h"
#include "link/endpoint.hpp"

// What a link reports, in the C API's terms.
namespace snaprelay::client {

int64_t to_us(Duration duration);
int status_code(link::Status status);
/// The error that stands for the server's refusal, while that keeps the link from connecting.
std::optional<int> refusal_code(const link::Endpoint& endpoint);
/// Fills in the fields that come from the link's own statistics.
snaprelay_stats to_c_stats(const link::Stats& link);

}  // namespace snaprelay::client
