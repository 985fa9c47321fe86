#include "connect/flow.hpp"

#include "client/results.hpp"
#include "client/system.hpp"

namespace snaprelay::connect {
namespace {

/// A flood on one socket must not hold up the others, or the deadlines.
constexpr int kMaxPacketsPerTurn = 64;

}  // namespace

Flow::Flow(const FlowContext& context, const Address& server, Instant now)
    : context_(context),
      session_(context.session, client::system_seed(), now),
      opened_at_(now),
      last_used_at_(now) {
  open_socket(server);
}

Flow::~Flow() { context_.poller.remove(*socket_); }

void Flow::open_socket(const Address& server) {
  auto socket = std::make_unique<client::UdpSocket>(server.ip);
  socket->bind_for(server);
  context_.poller.add(*socket);
  if (socket_) context_.poller.remove(*socket_);
  socket_ = std::move(socket);
  server_ = server;
  session_.set_ipv6(!server.ip.is_v4());
}

void Flow::move_to(const Address& server) {
  if (server != server_) open_socket(server);
}

void Flow::send(const client::UdpSocket::Datagram& from_game, Instant now) {
  game_ = from_game.sender;
  last_used_at_ = now;
  apply(session_.handle_datagram(Direction::to_server, from_game.bytes, now, now));
}

void Flow::advance(std::span<uint8_t> room) {
  for (int i = 0; i < kMaxPacketsPerTurn; ++i) {
    const std::optional<client::UdpSocket::Datagram> packet = socket_->receive(room);
    if (!packet) break;
    if (packet->sender != server_) continue;
    const Instant now = read_clock();
    apply(session_.handle_datagram(Direction::to_client, packet->bytes, now, now));
  }
  const Instant now = read_clock();
  if (session_.next_deadline() > now) return;
  const session::Outcome& outcome = session_.handle_deadline(now);
  apply(outcome);
  if (outcome.end) close(now);
}

void Flow::close(Instant now) {
  if (std::exchange(ended_, true)) return;
  apply(session_.close(session::Goodbye::send, now));
}

void Flow::apply(const session::Outcome& outcome) {
  for (const session::Datagram& datagram : outcome.datagrams) {
    if (datagram.probe) {
      socket_->send_unfragmented(datagram.bytes, server_);
    } else if (datagram.direction == Direction::to_server) {
      socket_->send(datagram.bytes, server_);
    } else if (game_) {
      context_.local.send(datagram.bytes, *game_);
    }
  }
}

int Flow::status(Instant now) const {
  const link::Endpoint& link = session_.link();
  if (const std::optional<int> refusal = client::refusal_code(link)) return *refusal;
  const bool unanswered = link.status() == link::Status::connecting &&
                          now - opened_at_ >= session::DecodeSession::kHandshakePatience;
  return unanswered ? SNAPRELAY_SILENT : client::status_code(link.status());
}

}  // namespace snaprelay::connect
