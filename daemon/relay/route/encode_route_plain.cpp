// What `plain_clients` adds to an encode route.
#include "relay/route/encode_route.hpp"
#include "session/coded_session.hpp"
#include "session/forward_session.hpp"

namespace snaprelay::relay {

void EncodeRoute::set_plain_clients(Instant now) {
  if (settings().plain_clients == (sorter_ != nullptr)) return;
  if (settings().plain_clients) {
    ClientSorter::Receiver& receiver = *this;
    sorter_ = std::make_unique<ClientSorter>(context(), receiver);
    for (const auto& [id, player] : by_id_) sorter_->add_link(*player);
    return;
  }
  sorter_.reset();
  for (Player* player : players()) {
    if (player->id() == 0) close(*player, metrics::CloseReason::denied, now);
  }
}

void EncodeRoute::read_inbox(Instant now) {
  if (sorter_) sorter_->read_inbox(now);
}

bool EncodeRoute::is_authentic(Bytes packet) const {
  const auto named = by_id_.find(link::connection_id(packet));
  if (named == by_id_.end()) return false;
  return static_cast<session::CodedSession&>(named->second->session()).link().is_authentic(packet);
}

void EncodeRoute::from_plain_client(const Arrival& arrival, Instant now) {
  Player* player = find(arrival.path);
  if (player == nullptr) {
    if (!intake().admits(arrival.path, now)) return;
    std::optional<Opening> opening = intake().reserve(arrival, now);
    if (!opening) return;
    auto session = std::make_unique<session::ForwardSession>(context().for_sessions(), now);
    player = &open_player(std::move(*opening), std::move(session), now);
    metrics().plain_sessions_opened.add();
  }
  give(*player, arrival, now);
}

void EncodeRoute::displace(Player& player, Instant now) {
  close(player, metrics::CloseReason::replaced, now);
}

}  // namespace snaprelay::relay
