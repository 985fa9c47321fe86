#include "relay/route/plain_route.hpp"

#include "net/entropy.hpp"
#include "session/decode_session.hpp"
#include "session/forward_session.hpp"

namespace snaprelay::relay {

void PlainRoute::dispatch(const Arrival& arrival, Instant now) {
  Player* player = find(arrival.path);
  if (player == nullptr) {
    if (!intake().admits(arrival.path, now)) return;
    std::optional<Opening> opening = intake().reserve(arrival, now);
    if (!opening) return;
    player = &open_player(std::move(*opening), make_session({}, now), now);
  }
  give(*player, arrival, now);
}

std::unique_ptr<session::Session> PlainRoute::revive(const SavedSession& saved, Instant now) {
  return make_session(saved.link, now);
}

std::unique_ptr<session::Session> PlainRoute::make_session(Bytes saved_link, Instant now) {
  const session::Context& shared = context().for_sessions();
  if (settings().mode == config::Mode::forward) {
    return std::make_unique<session::ForwardSession>(shared, now);
  }
  return std::make_unique<session::DecodeSession>(shared, net::entropy<link::Seed>(), now,
                                                  saved_link);
}

}  // namespace snaprelay::relay
