#pragma once

#include <variant>

#include "config/settings.hpp"
#include "token/grant.hpp"

namespace snaprelay::token {

/// Checks a JWT's signature and claims, all but whether its upstream is allowed. Any bytes are
/// safe.
std::variant<Grant, Rejection> read_jwt(std::string_view token, const config::Tokens& settings,
                                        WallTime now);
/// The same for a payload whose signature has been checked. It leaves `token_id` 0.
std::variant<Grant, Rejection> read_claims(std::string_view payload, const config::Tokens& settings,
                                           WallTime now);

}  // namespace snaprelay::token
