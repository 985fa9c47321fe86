#pragma once

#include "link/token.hpp"
#include "relay/route/route_context.hpp"

namespace snaprelay::relay {

/// Checks the tokens and tickets in an encode route's hellos. It changes no session.
class TokenGate final : public link::TokenChecker {
 public:
  explicit TokenGate(RouteContext& route) : route_(route) {}

  std::variant<Pass, link::Refusal> check(const link::Credentials& credentials,
                                          const link::Key& secret_key) override;

 private:
  RouteContext& route_;
};

}  // namespace snaprelay::relay
