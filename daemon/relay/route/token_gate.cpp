#include "relay/route/token_gate.hpp"

#include "token/check.hpp"
#include "token/ticket.hpp"

namespace snaprelay::relay {

std::variant<TokenGate::Pass, link::Refusal> TokenGate::check(const link::Credentials& credentials,
                                                              const link::Key& secret_key) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const auto verdict = token::check(credentials, route_.settings(), now);
  if (const auto* rejection = std::get_if<token::Rejection>(&verdict)) {
    route_.token_fault = rejection->cause;
    return rejection->refusal;
  }
  const auto& grant = std::get<token::Grant>(verdict);
  if (route_.worker().shared.kicks.refuses(grant.player, net::read_clock()))
    return link::Refusal::kicked;
  // Under the key that the session uses, so that a key without sessions has no tickets in play.
  return Pass{token::write_grant(grant), token::seal_ticket(grant, route_.settings(), secret_key)};
}

}  // namespace snaprelay::relay
