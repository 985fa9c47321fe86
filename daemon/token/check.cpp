#include "token/check.hpp"

#include "token/jwt.hpp"
#include "token/ticket.hpp"

namespace snaprelay::token {

std::variant<Grant, Rejection> check(const link::Credentials& credentials,
                                     const config::Route& route, WallTime now) {
  if (!route.tokens || credentials.token.empty())
    return Rejection{link::Refusal::token_required, ""};
  // A ticket keeps its first deadline, so that coming back does not prolong it.
  const std::optional<Grant> ticket = open_ticket(credentials.ticket, route);
  auto verdict = ticket && now < ticket->ticket_expires
                     ? *ticket
                     : read_jwt(as_text(credentials.token), *route.tokens, now);
  const Grant* grant = std::get_if<Grant>(&verdict);
  if (grant != nullptr && !contains(route.tokens->upstreams, grant->upstream.ip)) {
    return Rejection{link::Refusal::token_invalid, "its upstream is outside tokens.upstreams"};
  }
  return verdict;
}

}  // namespace snaprelay::token
