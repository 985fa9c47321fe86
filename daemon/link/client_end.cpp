#include "link/client_end.hpp"

#include <algorithm>
#include <utility>

#include "base/hash.hpp"
#include "link/token.hpp"

namespace snaprelay::link {
namespace {

/// A few seconds of a game's inputs, and its largest greeting.
constexpr size_t kMaxQueuedFrames = 256;
constexpr size_t kMaxQueuedBytes = 256 << 10;
/// Two round trips on the slowest link. Anything older is stale for a game.
constexpr std::chrono::seconds kLongestQueueWait{5};
/// Several probes' time. At a new address, a hello would open a second session, with another source
/// port at the game server, so the old session gets the first chance to follow.
constexpr std::chrono::seconds kHelloHold{1};
/// A server that restarts just after its welcome may hold another session at our address. It then
/// drops our packets as damaged, and sends no reset. On a slower path the first ACK still comes
/// before a new handshake can end, and calls it off.
constexpr std::chrono::seconds kFirstPacketWait{1};

}  // namespace

ClientEnd::ClientEnd(const Settings& settings, const Seed& seed, Workspace& workspace,
                     Observer& observer, const SavedEnd& saved)
    : End(Direction::to_server, settings, workspace, observer), seed_(seed), id_(saved.id) {
  if (settings.token && saved.token_hash == hash_bytes(as_bytes(settings.token->text()))) {
    settings.token->keep_ticket(saved.ticket);
  }
  if (saved.session) switch_to(connect(saved.session->agreement, saved.session->counters));
  if (!saved.session || saved.was_reset) start_handshake();
  was_reset_ = saved.was_reset;
}

void ClientEnd::start_handshake() {
  if (connection_) {
    id_ = static_cast<ConnectionId>(connection_->agreement().terms.id);
    doubted_from_ = connection_->sent().newest_acked();
  }
  was_reset_ = false;
  handshake_.emplace(settings_, seed_, id_);
}

void ClientEnd::on_welcome(const Agreement& agreement, Instant now) {
  if (settings_.token) settings_.token->keep_ticket(agreement.ticket);
  switch_to(connect(agreement));
  handshake_.reset();
  first_packet_by_ = kNever;
  refusal_.reset();
  profile_epoch_ = 0;
  for (; !queue_.empty(); queue_.pop()) {
    const Queued& queued = queue_[queue_.first()];
    if (now - queued.at > kLongestQueueWait) {
      reporter_.drop(DropReason::handshake_queue);
    } else {
      connection_->send_frame(queued.frame, now, now);
    }
  }
  queue_ = decltype(queue_)();
  queued_bytes_ = 0;
}

void ClientEnd::send_frame(Bytes frame, Instant sent_at, Instant now) {
  if (status() == Status::closed) {
    closed_ = false;
    start_handshake();
    connection_.reset();
  }
  if (connection_) return connection_->send_frame(frame, sent_at, now);
  enqueue(frame, now);
}

void ClientEnd::enqueue(Bytes frame, Instant now) {
  while (queue_.size() == kMaxQueuedFrames || queued_bytes_ + frame.size() > kMaxQueuedBytes) {
    queued_bytes_ -= std::exchange(queue_[queue_.first()].frame, {}).size();
    queue_.pop();
    reporter_.drop(DropReason::handshake_queue);
  }
  queued_bytes_ += frame.size();
  queue_.push({now, Buffer(frame.begin(), frame.end())});
}

Received ClientEnd::handle_session_packet(Bytes packet, Instant arrived_at, Instant now) {
  const std::optional<OpenedPacket> opened = open(packet);
  if (!opened) return reject();
  const Received received = connection_->handle(*opened, arrived_at, now);
  if (connection_->closed() || connection_->sent().newest_acked() > doubted_from_) {
    handshake_.reset();
  }
  const Epoch epoch = connection_->profiles().active_epoch();
  if (epoch != 0 && epoch != profile_epoch_) {
    profile_epoch_ = epoch;
    profile_ = connection_->profiles().profile(epoch);
  }
  return received;
}

void ClientEnd::handle_handshake_packet(Bytes packet, Instant now) {
  const std::optional<StatelessReply> reply = read_stateless_reply(packet);
  if (!reply) {
    const auto agreement = handshake_ ? handshake_->handle_welcome(packet) : std::nullopt;
    if (!agreement) return reporter_.drop(DropReason::bad_handshake);
    return on_welcome(*agreement, now);
  }
  if (!handshake_ || !handshake_->handle_reply(*reply, now)) {
    return handle_session_reply(*reply, now);
  }
  if (reply->type == HandshakeType::refuse) {
    on_refusal(static_cast<Refusal>(reply->value.value_or(0)), now);
  }
  const bool may_follow = connection_ && connection_->received().newest() && !was_reset_;
  if (may_follow) handshake_->hold_until(now + kHelloHold);
}

void ClientEnd::on_refusal(Refusal refusal, Instant now) {
  if (!handshake_ || refusal != Refusal::wrong_key || !settings_.second_server_key) {
    refusal_ = refusal;
    return;
  }
  const bool tried_both = handshake_->with_second_key();
  const uint64_t cookie = handshake_->cookie();
  handshake_.emplace(settings_, seed_, id_, !tried_both);
  handshake_->offer_cookie(cookie);
  if (!tried_both) return;
  refusal_ = refusal;
  handshake_->hold_until(now + kHelloGapAfterRefusal);
}

void ClientEnd::handle_session_reply(const StatelessReply& reply, Instant now) {
  const PacketNumber echoed =
      connection_ ? connection_->sent().find_echo(reply.echo) : PacketNumber{};
  if (!echoed || connection_->closed()) return reporter_.drop(DropReason::bad_handshake);
  if (reply.type == HandshakeType::prove) {
    connection_->prove_address(reply.value.value_or(0));
    if (handshake_) handshake_->hold_until(now + kHelloHold);
  } else if (reply.type == HandshakeType::reset && echoed > connection_->sent().newest_acked()) {
    if (!handshake_) start_handshake();
    was_reset_ = true;
    handshake_->hold_until({});
    if (reply.value) handshake_->offer_cookie(*reply.value);
    doubted_from_ = std::max(doubted_from_, echoed);
  }
}

bool ClientEnd::awaits_first_packet() const {
  return !handshake_ && connection_ && !connection_->closed() && !connection_->received().newest();
}

bool ClientEnd::poll(Instant now) {
  if (awaits_first_packet()) {
    first_packet_by_ = std::min(first_packet_by_, now + kFirstPacketWait);
    if (first_packet_by_ <= now) start_handshake();
  }
  if (connection_ && connection_->poll(now)) return true;
  // No reset comes if something between the ends eats it, or if our id is now another session's.
  if (!handshake_ && status() == Status::silent) start_handshake();
  return handshake_ && handshake_->poll(now, workspace_.packet, reporter_);
}

Instant ClientEnd::next_deadline() const {
  return std::min({connection_ ? connection_->next_deadline() : kNever,
                   handshake_ ? handshake_->next_deadline() : kNever,
                   awaits_first_packet() ? first_packet_by_ : kNever});
}

void ClientEnd::close() {
  handshake_.reset();
  End::close();
}

void ClientEnd::update(const Settings& settings) {
  const bool new_credentials = settings.server_key != settings_.server_key ||
                               settings.second_server_key != settings_.second_server_key ||
                               settings.token != settings_.token;
  settings_ = settings;
  if (connection_) connection_->update(settings);
  if (handshake_ && new_credentials) start_handshake();
}

SavedEnd ClientEnd::save() const {
  SavedEnd saved{.id = id_, .session = save_session(), .was_reset = handshake_ && was_reset_};
  if (settings_.token) {
    saved.token_hash = hash_bytes(as_bytes(settings_.token->text()));
    saved.ticket = settings_.token->credentials().ticket;
  }
  return saved;
}

size_t ClientEnd::memory_bytes() const {
  return queued_bytes_ + (connection_ ? connection_->memory_bytes() : 0);
}

}  // namespace snaprelay::link
