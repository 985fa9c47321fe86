#include "relay/route/player_identity.hpp"

#include "base/text.hpp"
#include "relay/route/reasons.hpp"
#include "token/grant.hpp"

namespace snaprelay::relay {

bool PlayerIdentity::changes_player(const link::Endpoint& link) const {
  const std::optional<token::Grant> grant = token::read_grant(link.grant());
  return grant && grant->player != player_;
}

void PlayerIdentity::follow(const link::Endpoint& link, Instant opened_at, Instant now) {
  generation_ = link.generation();
  key_id_ = link.key_id();
  if (link.encrypted()) slot_.use_key(key_id_);
  const std::optional<token::Grant> grant = token::read_grant(link.grant());
  if (!grant) {
    // A reload has taken `tokens` away between two hellos of a session that has no server yet.
    if (!upstream_.is_open()) give_up(metrics::CloseReason::unreachable);
    return;
  }
  player_ = grant->player;
  WorkerContext& worker = route_.worker();
  if (worker.shared.kicks.refuses(player_, now)) return give_up(metrics::CloseReason::kicked);
  if (!connect_to(grant->upstream, now)) return give_up(metrics::CloseReason::unreachable);
  // A token is better proof of a player than any amount of traffic.
  slot_.settle();
  const auto& tokens = route_.settings().tokens;
  const size_t limit = tokens && worker.started ? tokens->max_sessions : SIZE_MAX;
  if (const auto evicted_from = slot_.count_against(grant->token_id, limit, opened_at)) {
    worker.shared.wake(*evicted_from);
  }
}

bool PlayerIdentity::connect_to(const net::Address& server, Instant now) {
  const net::Dialled failed = upstream_.pin_to(server);
  if (!upstream_.is_open()) {
    turn_away(route_, {.client = client_}, failed.failure, now, failed.error);
    return false;
  }
  return true;
}

void PlayerIdentity::give_up(metrics::CloseReason reason) {
  upstream_.close();
  slot_.evict(reason);
  route_.worker().shared.wake(route_.worker().index);
}

}  // namespace snaprelay::relay
