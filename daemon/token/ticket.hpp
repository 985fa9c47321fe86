#pragma once

#include "config/settings.hpp"
#include "token/grant.hpp"

// A ticket is a grant that the client keeps for us. Its key comes from the route's secret key, so
// that it is good after a crash, and at any relay with the same route.
namespace snaprelay::token {

/// `secret_key` is one of the route's, which has `tokens`.
Buffer seal_ticket(const Grant& grant, const config::Route& route, const link::Key& secret_key);
/// Nothing unless this route sealed it, with a key that it still has. It may have expired.
std::optional<Grant> open_ticket(Bytes ticket, const config::Route& route);

}  // namespace snaprelay::token
