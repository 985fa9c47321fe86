#pragma once

#include <variant>

#include "config/settings.hpp"
#include "link/token.hpp"
#include "token/grant.hpp"

namespace snaprelay::token {

/// What a hello's ticket, or else its token, allows on a route that has `tokens`.
std::variant<Grant, Rejection> check(const link::Credentials& credentials,
                                     const config::Route& route, WallTime now);

}  // namespace snaprelay::token
