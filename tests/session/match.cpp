#include "session/match.hpp"

#include "session/forward_session.hpp"

namespace snaprelay::history {
namespace {

constexpr Direction kToPlayer = Direction::to_client;
constexpr Direction kToGame = Direction::to_server;

Instant deadline_of(const std::unique_ptr<session::Session>& session) {
  return session ? session->next_deadline() : kNever;
}

}  // namespace

Match::Match(uint64_t seed, Watched watched) : dice_(seed), watched_(watched) {
  relay_.settings.link.mtu = player_.settings.link.mtu = link::kAutoMtu;
  if (watched == Watched::forward) {
    relay_.session = std::make_unique<session::ForwardSession>(relay_.context, now_);
  } else {
    player_.session =
        std::make_unique<session::DecodeSession>(player_.context, link::Seed{1}, now_);
  }
  for (Instant& first : next_tick_.values) first = now_ + Duration(dice_.below(20'000'000));
}

void Match::run(Duration length) {
  const Instant until = now_ + length;
  while (true) {
    const Instant flight = flights_.empty() ? kNever : flights_.top().due;
    const Instant relay = deadline_of(relay_.session);
    const Instant player = deadline_of(player_.session);
    const Instant next = std::min(
        {flight, relay, player, next_tick_[kToPlayer], next_tick_[kToGame], second_ends_at_});
    now_ = std::clamp(next, now_, until);
    if (next > until) return;
    if (next == flight) {
      const Flight landing = flights_.top();
      flights_.pop();
      land(landing);
    } else if (next == relay) {
      carry_out(relay_.session->handle_deadline(now_), kToPlayer);
    } else if (next == player) {
      carry_out(player_.session->handle_deadline(now_), kToGame);
    } else if (next == second_ends_at_) {
      close_second();
    } else {
      tick(next == next_tick_[kToPlayer] ? kToPlayer : kToGame);
    }
  }
}

void Match::tick(Direction direction) {
  const Sender& sender = direction == kToPlayer ? server : client;
  // A game's ticks wobble by a millisecond or so.
  next_tick_[direction] += Duration(1s) / sender.rate_hz - 1ms + Duration(dice_.below(2'000'000));
  if (!sender.sends(elapsed())) return;
  Buffer frame(sender.frame_bytes);
  for (uint8_t& byte : frame) byte = static_cast<uint8_t>(dice_.next());
  for (int i = 0; i < sender.datagrams_per_tick; ++i) {
    if (direction == kToPlayer) {
      reach_relay(direction, frame, now_);
    } else if (player_.session) {
      carry_out(player_.session->handle_datagram(direction, frame, now_, now_), kToGame);
    } else {
      cross(direction, frame);
    }
  }
}

void Match::reach_relay(Direction direction, Bytes bytes, Instant at) {
  flights_.push(
      {at + relay_wait, flights_begun_++, at, direction, true, {bytes.begin(), bytes.end()}});
}

void Match::cross(Direction direction, Bytes bytes) {
  const Line& line = lines[direction];
  if (dice_.chance(line.loss) || bytes.size() > line.mtu) return;
  Instant& free_at = line_free_at_[direction];
  free_at = std::max(free_at, now_);
  if (free_at > now_ + 100ms) return;
  if (line.bytes_per_second > 0) {
    free_at += from_seconds(static_cast<double>(bytes.size()) / line.bytes_per_second);
  }
  const Instant at = free_at + line.transit + from_seconds(dice_.unit() * to_seconds(line.spread));
  if (direction == kToGame) return reach_relay(direction, bytes, at);
  if (!player_.session) return;
  flights_.push({at, flights_begun_++, at, direction, false, {bytes.begin(), bytes.end()}});
}

void Match::land(const Flight& flight) {
  Side& side = flight.to_relay ? relay_ : player_;
  if (!side.session) {
    if (flight.direction == kToGame) greet(flight.bytes);
    return;
  }
  const bool shed = flight.to_relay && flight.direction == kToPlayer && dice_.chance(relay_sheds);
  carry_out(
      shed ? side.session->count_drop(session::DropReason::work_limit)
           : side.session->handle_datagram(flight.direction, flight.bytes, flight.arrived_at, now_),
      flight.to_relay ? kToPlayer : kToGame);

  if (recorder_ || watched() == nullptr || !watched()->settled()) return;
  recorder_.emplace(watched()->inbound(), watched()->coded());
  recorder_->start(watched()->report(now_).stats);
  watched()->record_to(&*recorder_);
  track_ = archive_.open({}, watched()->inbound(), now_, now_);
  second_ends_at_ = now_ + 1s;
}

void Match::greet(Bytes packet) {
  const Bytes address = as_bytes("home");
  const link::Screened screened = acceptor_.screen(packet, address, now_);
  if (!screened.reply.empty()) cross(kToPlayer, screened.reply);
  if (!screened.admit) return;
  auto end =
      link::Endpoint::server(relay_.settings.link, 7, relay_.workspace.link, relay_.observer);
  if (end.accept(acceptor_, packet, now_)) return;
  relay_.session = std::make_unique<session::EncodeSession>(relay_.context, acceptor_,
                                                            std::move(end), address, now_);
}

void Match::carry_out(const session::Outcome& outcome, Direction outbound) {
  for (const session::Datagram& datagram : outcome.datagrams) {
    if (datagram.direction == outbound) cross(outbound, datagram.bytes);
  }
}

void Match::close_second() {
  const session::Report report = watched()->report(now_);
  Second second = recorder_->close_second(report.stats, now_);
  second.impaired = report.impaired;
  archive_.append(track_, second, findings);
  second_ends_at_ += 1s;
}

session::Session* Match::watched() const {
  return (watched_ == Watched::decode ? player_ : relay_).session.get();
}

std::vector<Episode> Match::episodes() const {
  std::vector<Episode> episodes = archive_.trace(track_, {}).episodes;
  for (Episode& episode : episodes) episode.start -= kBegin.time_since_epoch();
  return episodes;
}

void Match::impair(const impair::Settings& settings) {
  relay_.settings.impairment = settings;
  relay_.session->set_impairment(dice_.next(), now_);
}

void Match::end_impairment() { relay_.session->set_impairment(std::nullopt, now_); }

}  // namespace snaprelay::history
