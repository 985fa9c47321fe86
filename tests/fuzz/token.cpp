// The input as a token, as a ticket, as a signed token's payload and as a saved grant.
#include <cstdlib>

#include "token/check.hpp"
#include "token/jwt.hpp"
#include "token/ticket.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace snaprelay;
  const Buffer input(data, data + size);
  const config::Tokens tokens{.keys = {"a secret that no seed has"},
                              .upstreams = {Cidr::parse("0.0.0.0/0")}};
  const config::Route route{.tokens = tokens, .secret_keys = {link::Key{1}}};
  const token::WallTime now{std::chrono::seconds(1000)};
  if (std::holds_alternative<token::Grant>(token::check({input, input}, route, now))) std::abort();

  const auto verdict = token::read_claims(as_text(input), tokens, now);
  if (const auto* grant = std::get_if<token::Grant>(&verdict)) {
    const Buffer ticket = token::seal_ticket(*grant, route, route.secret_keys[0]);
    if (token::open_ticket(ticket, route) != *grant) std::abort();
  }
  token::read_grant(input);
  return 0;
}
