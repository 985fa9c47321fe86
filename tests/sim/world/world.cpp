#include "sim/world/world.hpp"

#include <stdexcept>

namespace snaprelay::sim {
namespace {

constexpr Direction kServer = Direction::to_client;
constexpr Direction kClient = Direction::to_server;
constexpr int kMostPacketsAtOnce = 100'000;

}  // namespace

Setup& Setup::encrypt() {
  secret_keys = {link::Key{1, 2, 3}};
  client.server_key = link::public_key_of(secret_keys[0]);
  return *this;
}

World::World(Setup setup) : setup_(std::move(setup)), random_(setup_.seed) {
  side(kClient).clock_offset = Duration(random_.below(1'000'000'000'000));
  set_transit(std::chrono::milliseconds(10));
  start(kServer);
  start(kClient);
}

void World::set_transit(Duration transit) {
  path = [this, transit](Direction direction, Bytes packet) { arrive(direction, packet, transit); };
}

void World::arrive(Direction direction, Bytes packet, Duration transit) {
  in_flight_.emplace(now_ + transit,
                     InFlight{direction, addressed_, Buffer(packet.begin(), packet.end())});
}

link::Seed World::draw_seed() {
  link::Seed seed;
  for (uint8_t& byte : seed) byte = static_cast<uint8_t>(random_.next());
  return seed;
}

void World::open_acceptor() {
  acceptor_.emplace(draw_seed());
  acceptor_->set_secret_keys(setup_.secret_keys);
}

void World::kill(Direction sender) {
  end(sender).reset();
  if (sender == kServer) acceptor_.reset();
}

void World::start(Direction sender) {
  if (sender == kServer) return open_acceptor();
  Side& client = side(kClient);
  client.end = link::Endpoint::client(setup_.client, draw_seed(), client.workspace, client.tally);
}

void World::hand_over(Direction sender) {
  Side& own = side(sender);
  if (sender == kServer && acceptor_) open_acceptor();
  if (!own.end) return;
  const Buffer saved = own.end->save();
  own.end = link::Endpoint::restore(saved, sender == kServer ? setup_.server : setup_.client,
                                    draw_seed(), own.workspace, own.tally, clock(sender));
  if (!own.end) throw std::logic_error("an end cannot read what it saved");
}

void World::update_server(const link::Settings& settings) {
  setup_.server = settings;
  if (auto& server = end(kServer)) server->update(settings);
}

void World::send(Direction direction, Bytes frame, Duration waited) {
  auto& sender = end(direction);
  if (!sender) return;
  sender->send_frame(frame, clock(direction), clock(direction) - waited);
  flush(direction);
}

Instant World::deadline(Direction sender) {
  const auto& own = end(sender);
  const Instant due = own ? own->next_deadline() : kNever;
  return due == kNever ? kNever : due - side(sender).clock_offset;
}

void World::run(Duration duration) {
  const Instant until = now_ + duration;
  for (;;) {
    const Instant arrival = in_flight_.empty() ? kNever : in_flight_.begin()->first;
    const Instant next = std::min({arrival, deadline(kServer), deadline(kClient)});
    if (next > until) break;
    now_ = std::max(now_, next);
    if (arrival <= now_) {
      deliver(in_flight_.extract(in_flight_.begin()).mapped());
    } else {
      flush(deadline(kServer) <= now_ ? kServer : kClient);
    }
  }
  now_ = until;
}

void World::transmit(Direction direction, uint8_t client_address, Bytes packet) {
  addressed_ = client_address;
  if (!packet.empty()) path(direction, packet);
  addressed_ = client_address_;
}

void World::flush(Direction sender) {
  auto& own = end(sender);
  if (!own) return;
  int packets = 0;
  while (const std::optional<Bytes> packet = own->poll_packet(clock(sender))) {
    if (++packets > kMostPacketsAtOnce) throw std::logic_error("an end never stops sending");
    transmit(sender, sender == kServer ? session_address_ : client_address_, *packet);
  }
  if (deadline(sender) <= now_) throw std::logic_error("an end is due and has nothing to send");
}

link::Received World::receive(Direction direction, Bytes packet) {
  auto& receiver = end(opposite(direction));
  if (!receiver) return {};
  const link::Received received = receiver->handle_packet(packet, clock(opposite(direction)));
  for (const link::Frame& frame : received.frames) {
    if (on_frame) on_frame(direction, frame);
  }
  return received;
}

void World::deliver(const InFlight& packet) {
  if (packet.direction == Direction::to_server) {
    serve(packet.packet, packet.client_address);
  } else if (packet.client_address == client_address_) {
    receive(Direction::to_client, packet.packet);
  }
  flush(opposite(packet.direction));
}

void World::serve(Bytes packet, uint8_t address) {
  if (!acceptor_) return;
  const Bytes from(&address, 1);
  const link::ConnectionId id = link::connection_id(packet);
  const bool has_session = end(kServer).has_value();
  const bool at_home = has_session && address == session_address_;
  if (has_session && id != 0 && (id == id_ || at_home)) {
    const link::Received received = receive(Direction::to_server, packet);
    if (at_home) return;
    if (received.authentic) {
      const link::Screened move = acceptor_->screen_move(packet, received, from, clock(kServer));
      if (move.admit) session_address_ = address;
      return transmit(kServer, address, move.reply);
    }
  }
  const link::Screened screened = acceptor_->screen(packet, from, clock(kServer));
  if (screened.reply.size() > packet.size()) throw std::logic_error("a reply amplifies");
  transmit(kServer, address, screened.reply);
  if (screened.admit) admit(packet, address);
}

void World::admit(Bytes packet, uint8_t address) {
  Side& server = side(kServer);
  // A route would keep a session for each address. Only the client's present one matters here.
  if (address != client_address_) return;
  const bool fresh = !server.end || address != session_address_;
  if (fresh) {
    id_ = id_ % 1000 + 1;
    session_address_ = address;
    server.end = link::Endpoint::server(setup_.server, id_, server.workspace, server.tally);
  }
  if (const auto refusal = server.end->accept(*acceptor_, packet, clock(kServer))) {
    if (fresh) server.end.reset();
    transmit(kServer, address, acceptor_->refuse(packet, *refusal));
  }
}

}  // namespace snaprelay::sim
