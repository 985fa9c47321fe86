#include "relay/route/plain_route.hpp"

#include "net/entropy.hpp"
#include "relay/session/decode_session.hpp"
#include "relay/session/forward_session.hpp"

namespace snaprelay::relay {

void PlainRoute::dispatch(const Arrival& arrival, Instant now) {
  Session* session = find(arrival.path);
  if (session == nullptr) {
    if (!admits(arrival.path, now)) return;
    std::optional<Opening> opening = reserve(arrival, now);
    if (!opening) return;
    session = &adopt(make_session(std::move(*opening), {}, now), now);
  }
  session->from_client(arrival.datagram, now);
}

std::unique_ptr<Session> PlainRoute::revive(Opening opening, const SavedSession& saved,
                                            Instant now) {
  return make_session(std::move(opening), saved.link, now);
}

std::unique_ptr<Session> PlainRoute::make_session(Opening opening, Bytes saved_link, Instant now) {
  if (settings().mode == config::Mode::forward) {
    return std::make_unique<ForwardSession>(*this, std::move(opening), now);
  }
  const link::Settings& wanted = settings().link;
  std::optional<link::Endpoint> end;
  if (!saved_link.empty()) {
    end = link::Endpoint::restore(saved_link, wanted, net::entropy<link::Seed>(),
                                  worker().workspace, observer(), now);
  }
  // A new handshake from the same socket serves as well, only a little later.
  if (!end)
    end =
        link::Endpoint::client(wanted, net::entropy<link::Seed>(), worker().workspace, observer());
  return std::make_unique<DecodeSession>(*this, std::move(opening), std::move(*end), now);
}

}  // namespace snaprelay::relay
