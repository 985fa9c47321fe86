#include "link/endpoint.hpp"

#include "link/acceptor.hpp"
#include "link/endpoint_parts.hpp"

namespace snaprelay::link {
namespace {

constexpr size_t kMaxQueuedFrames = 256;
constexpr size_t kMaxQueuedBytes = 256 << 10;
/// Two round trips on the slowest link. Anything older is stale for a game.
constexpr std::chrono::seconds kLongestQueueWait{5};
/// Several probes' time. At a new address, a hello would open a second session, with another source
/// port at the game server, so the old session gets the first chance to follow.
constexpr std::chrono::seconds kHelloHold{1};

}  // namespace

Endpoint::Endpoint(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Endpoint::Endpoint(Endpoint&& other) noexcept = default;
Endpoint& Endpoint::operator=(Endpoint&& other) noexcept = default;
Endpoint::~Endpoint() = default;

Endpoint Endpoint::client(const Settings& settings, const Seed& seed, Workspace& workspace,
                          Observer& observer) {
  auto parts = std::make_unique<Parts>(false, settings, workspace, observer);
  parts->seed = seed;
  parts->start_handshake();
  return Endpoint(std::move(parts));
}

Endpoint Endpoint::server(const Settings& settings, ConnectionId id, Workspace& workspace,
                          Observer& observer) {
  auto parts = std::make_unique<Parts>(true, settings, workspace, observer);
  parts->id = id;
  return Endpoint(std::move(parts));
}

std::unique_ptr<Connection> Endpoint::Parts::connect(const Agreement& agreement,
                                                     const std::optional<Counters>& resumed) {
  return std::make_unique<Connection>(server ? Direction::to_client : Direction::to_server,
                                      agreement, resumed, settings, workspace, reporter);
}

void Endpoint::Parts::switch_to(std::unique_ptr<Connection> next, Instant now) {
  if (connection) connection->abandon();
  connection = std::move(next);
  ++generation;
  handshake.reset();
  refusal.reset();
  profile_epoch = 0;
  while (!queue.empty()) {
    Queued& queued = queue[queue.first()];
    if (now - queued.at > kLongestQueueWait) {
      reporter.drop(DropReason::handshake_queue);
    } else {
      connection->send_frame(queued.frame, now);
    }
    queue.pop();
  }
  queue = Ring<Queued>();
  queued_bytes = 0;
}

void Endpoint::Parts::start_handshake() {
  if (connection) {
    id = static_cast<ConnectionId>(connection->agreement().terms.id);
    doubted_from = connection->sent().newest_acked();
  }
  was_reset = false;
  handshake.emplace(settings, seed, id);
}

#ifdef SNAPRELAY_SODIUM
std::optional<Refusal> Endpoint::accept(Acceptor& acceptor, Bytes packet, Instant now) {
  Parts& p = *parts_;
  const std::optional<Hello> hello = read_hello(packet);
  if (!hello) return Refusal::version;
  for (const Parts::Answer* answer : {&p.current_answer, &p.candidate_answer}) {
    if (answer->welcome.empty() || answer->nonce != hello->nonce) continue;
    p.reporter.resend(ResendReason::handshake);
    p.owed_answer = answer;
    return std::nullopt;
  }
  if (!p.handshakes.take(now)) return Refusal::full;

  Parts::Answer answer{hello->nonce, {}};
  const auto outcome = acceptor.answer(*hello, p.settings, p.id, answer.welcome);
  if (const Refusal* refusal = std::get_if<Refusal>(&outcome)) return *refusal;
  p.reporter.stats.wire_bytes_received += packet.size();
  const bool first = !p.connection || p.connection->closed();
  Parts::Answer& slot = first ? p.current_answer : p.candidate_answer;
  slot = std::move(answer);
  p.owed_answer = &slot;
  if (first) {
    p.switch_to(p.connect(std::get<Agreement>(outcome)), now);
  } else {
    p.candidate = p.connect(std::get<Agreement>(outcome));
  }
  return std::nullopt;
}
#endif

void Endpoint::send_frame(Bytes frame, Instant now) {
  Parts& p = *parts_;
  if (frame.size() > kMaxFrameBytes) return p.reporter.drop(DropReason::oversize);
  if (!p.server && status() == Status::closed) {
    p.closed = false;
    p.start_handshake();
    p.connection.reset();
  }
  if (p.connection) return p.connection->send_frame(frame, now);
  p.enqueue(frame, now);
}

void Endpoint::Parts::enqueue(Bytes frame, Instant now) {
  while (queue.size() == kMaxQueuedFrames || queued_bytes + frame.size() > kMaxQueuedBytes) {
    queued_bytes -= std::exchange(queue[queue.first()].frame, {}).size();
    queue.pop();
    reporter.drop(DropReason::handshake_queue);
  }
  queued_bytes += frame.size();
  queue.push({now, Buffer(frame.begin(), frame.end())});
}

Received Endpoint::handle_packet(Bytes packet, Instant now) {
  Parts& p = *parts_;
  p.reporter.stats.wire_bytes_received += packet.size();
  if (packet.empty()) {
    p.reporter.drop(DropReason::malformed);
  } else if ((packet[0] & kHandshakeBit) == 0) {
    return p.handle_session_packet(packet, now);
  } else if (p.server) {
    p.reporter.drop(DropReason::bad_handshake);
  } else {
    p.handle_handshake_packet(packet, now);
  }
  return {};
}

Received Endpoint::Parts::handle_session_packet(Bytes packet, Instant now) {
  std::optional<Connection::Opened> opened = connection ? connection->open(packet) : std::nullopt;
  if (!opened && candidate && (opened = candidate->open(packet))) {
    switch_to(std::move(candidate), now);
    current_answer = std::exchange(candidate_answer, {});
    owed_answer = nullptr;
  }
  if (!opened) {
    reporter.drop(connection ? DropReason::bad_check : DropReason::unknown_session);
    return {};
  }
  Received received = connection->handle(*opened, now);
  if (server) return received;
  if (connection->closed() || connection->sent().newest_acked() > doubted_from) handshake.reset();
  const Epoch epoch = connection->profiles().active_epoch();
  if (epoch != 0 && epoch != profile_epoch) {
    profile_epoch = epoch;
    profile = connection->profiles().profile(epoch);
  }
  return received;
}

void Endpoint::Parts::handle_handshake_packet(Bytes packet, Instant now) {
  const std::optional<StatelessReply> reply = read_stateless_reply(packet);
  if (!reply) {
    const auto agreement = handshake ? handshake->handle_welcome(packet) : std::nullopt;
    if (!agreement) return reporter.drop(DropReason::bad_handshake);
    return switch_to(connect(*agreement), now);
  }
  if (handshake && handshake->handle_reply(*reply, now)) {
    if (reply->type == HandshakeType::refuse)
      refusal = static_cast<Refusal>(reply->value.value_or(0));
    if (connection && !was_reset) handshake->hold_until(now + kHelloHold);
    return;
  }
  const PacketNumber echoed = connection ? connection->sent().find_echo(reply->echo) : 0;
  if (echoed == 0 || connection->closed()) return reporter.drop(DropReason::bad_handshake);
  if (reply->type == HandshakeType::prove) {
    connection->prove_address(reply->value.value_or(0));
    if (handshake) handshake->hold_until(now + kHelloHold);
  } else if (reply->type == HandshakeType::reset && echoed > connection->sent().newest_acked()) {
    if (!handshake) start_handshake();
    was_reset = true;
    handshake->hold_until({});
    if (reply->value) handshake->offer_cookie(*reply->value);
    doubted_from = std::max(doubted_from, echoed);
  }
}

bool Endpoint::Parts::poll(Instant now) {
  if (const Answer* answer = std::exchange(owed_answer, nullptr)) {
    workspace.packet = answer->welcome;
    return true;
  }
  if (connection && connection->poll(now)) return true;
  // No reset comes if something between the ends eats it, or if our id is now another session's.
  if (!server && !handshake && connection && connection->silent() && !connection->closed()) {
    start_handshake();
  }
  return handshake && handshake->poll(now, workspace.packet, reporter);
}

std::optional<Bytes> Endpoint::poll_packet(Instant now) {
  Parts& p = *parts_;
  if (!p.poll(now)) return std::nullopt;
  p.reporter.stats.wire_bytes_sent += p.workspace.packet.size();
  return Bytes(p.workspace.packet);
}

Instant Endpoint::next_deadline() const {
  const Parts& p = *parts_;
  if (p.owed_answer) return Instant{};
  return std::min(p.connection ? p.connection->next_deadline() : kNever,
                  p.handshake ? p.handshake->next_deadline() : kNever);
}

void Endpoint::close() {
  Parts& p = *parts_;
  p.handshake.reset();
  p.closed = !p.connection;
  if (p.connection) p.connection->close();
}

void Endpoint::update(const Settings& settings) {
  Parts& p = *parts_;
  const bool new_key = settings.server_key != p.settings.server_key;
  p.settings = settings;
  if (p.connection) p.connection->update(settings);
  if (p.candidate) p.candidate->update(settings);
  if (p.handshake && new_key) p.start_handshake();
}

Status Endpoint::status() const {
  const Parts& p = *parts_;
  if (!p.connection) return p.closed ? Status::closed : Status::connecting;
  if (p.connection->closed()) return Status::closed;
  return p.connection->silent() ? Status::silent : Status::connected;
}

bool Endpoint::encrypted() const {
  return parts_->connection && parts_->connection->agreement().to_client.encrypted;
}

std::optional<Refusal> Endpoint::refusal() const { return parts_->refusal; }
uint32_t Endpoint::generation() const { return parts_->generation; }
ProfilePointer Endpoint::profile() const { return parts_->profile; }
const Stats& Endpoint::stats() const { return parts_->reporter.stats; }

size_t Endpoint::memory_bytes() const {
  const Parts& p = *parts_;
  return p.queued_bytes + (p.connection ? p.connection->memory_bytes() : 0) +
         (p.candidate ? p.candidate->memory_bytes() : 0);
}

}  // namespace snaprelay::link
