#include "link/endpoint.hpp"

#include <utility>

#include "base/assert.hpp"
#include "base/prefetch.hpp"
#include "link/client_end.hpp"
#include "link/server_end.hpp"

namespace snaprelay::link {
namespace {

void prefetch_state(const End& end) {
  prefetch(end);
  if (end.connection()) prefetch(*end.connection());
}

}  // namespace

Endpoint::Endpoint(std::unique_ptr<End> end) : end_(std::move(end)) {}
Endpoint::Endpoint(Endpoint&& other) noexcept = default;
Endpoint& Endpoint::operator=(Endpoint&& other) noexcept = default;
Endpoint::~Endpoint() = default;

Endpoint Endpoint::client(const Settings& settings, const Seed& seed, Workspace& workspace,
                          Observer& observer) {
  return Endpoint(std::make_unique<ClientEnd>(settings, seed, workspace, observer));
}

Endpoint Endpoint::server(const Settings& settings, ConnectionId id, Workspace& workspace,
                          Observer& observer) {
  return Endpoint(std::make_unique<ServerEnd>(settings, workspace, observer, SavedEnd{.id = id}));
}

std::optional<Endpoint> Endpoint::restore(Bytes saved, const Settings& settings, const Seed& seed,
                                          Workspace& workspace, Observer& observer,
                                          Instant /*now*/) {
  const std::optional<SavedEnd> end = read_saved_end(saved);
  if (!end) return std::nullopt;
  if (end->server)
    return Endpoint(std::make_unique<ServerEnd>(settings, workspace, observer, *end));
  return Endpoint(std::make_unique<ClientEnd>(settings, seed, workspace, observer, *end));
}

#ifdef SNAPRELAY_SODIUM
std::optional<Refusal> Endpoint::accept(Acceptor& acceptor, Bytes packet, Instant now) {
  auto* server = dynamic_cast<ServerEnd*>(end_.get());
  // A damaged restart record can put a client's end on a server's route.
  if (!server) return Refusal::version;
  return server->accept(acceptor, packet, now);
}
#endif

void Endpoint::send_frame(Bytes frame, Instant now, Instant sent_at) {
  prefetch_state(*end_);
  if (frame.size() > kMaxFrameBytes) return end_->reporter().drop(DropReason::oversize);
  end_->send_frame(frame, std::min(sent_at, now), now);
}

Received Endpoint::handle_packet(Bytes packet, Instant now, Instant arrived_at) {
  prefetch_state(*end_);
  end_->reporter().stats.wire_bytes_received += packet.size();
  if (packet.empty()) {
    end_->reporter().drop(DropReason::malformed);
  } else if ((packet[0] & kHandshakeBit) == 0) {
    return end_->handle_session_packet(packet, std::min(arrived_at, now), now);
  } else {
    end_->handle_handshake_packet(packet, now);
  }
  return {};
}

std::optional<Bytes> Endpoint::poll_packet(Instant now) {
  if (!end_->poll(now)) return std::nullopt;
  const Bytes packet = end_->workspace().packet;
  SNAPRELAY_ASSERT(!packet.empty());
  end_->reporter().stats.wire_bytes_sent += packet.size();
  return packet;
}

bool Endpoint::is_authentic(Bytes packet) const {
  return !packet.empty() && (packet[0] & kHandshakeBit) == 0 && end_->is_authentic(packet);
}

bool Endpoint::polled_probe() const {
  const bool handshake = (end_->workspace().packet.at(0) & kHandshakeBit) != 0;
  return !handshake && end_->connection()->wrote_probe();
}

bool Endpoint::encrypted() const {
  return end_->connection() && end_->connection()->agreement().to_client.encrypted;
}

uint32_t Endpoint::key_id() const {
  return end_->connection() ? end_->connection()->agreement().key_id : 0;
}

Bytes Endpoint::grant() const {
  return end_->connection() ? Bytes(end_->connection()->agreement().grant) : Bytes();
}

Instant Endpoint::next_deadline() const { return end_->next_deadline(); }
void Endpoint::set_ipv6(bool ipv6) { end_->set_ipv6(ipv6); }
void Endpoint::close() { end_->close(); }
void Endpoint::update(const Settings& settings) { end_->update(settings); }
Buffer Endpoint::save() const { return write_saved_end(end_->save()); }
Status Endpoint::status() const { return end_->status(); }
std::optional<Refusal> Endpoint::refusal() const { return end_->refusal(); }
uint32_t Endpoint::generation() const { return end_->generation(); }
ProfilePointer Endpoint::profile() const { return end_->profile(); }
const Stats& Endpoint::stats() const { return end_->reporter().stats; }
uint64_t Endpoint::packets_missing_between(uint64_t after, uint64_t before) const {
  const Connection* connection = end_->connection();
  if (!connection) return 0;
  return connection->received().missing_between(PacketNumber(after), PacketNumber(before));
}
size_t Endpoint::memory_bytes() const { return end_->memory_bytes(); }

}  // namespace snaprelay::link
