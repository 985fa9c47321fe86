#include "relay/session/session.hpp"

#include "relay/route/route.hpp"

namespace snaprelay::relay {
namespace {

TokenBucket packet_allowance(const config::Route& route) {
  const auto per_second = static_cast<double>(route.max_packets_per_second);
  return {per_second, per_second};
}

}  // namespace

Session::Session(Route& route, Opening opening, Instant now)
    : route_(route),
      path_(opening.path),
      origin_(opening.origin),
      slot_(std::move(opening.slot)),
      upstream_(route, origin_.source, std::move(opening.dialling), *this),
      packets_(packet_allowance(route.settings())),
      opened_at_(now),
      active_at_(now),
      inbound_(route.settings().mode == config::Mode::decode ? Direction::to_client
                                                             : Direction::to_server) {
  slot_.assign(*this);
  start_impairment(now);
}

Session::~Session() { route_.worker().loop.timers().cancel(*this); }

void Session::from_client(Bytes datagram, Instant now) {
  if (!within_packet_rate(now)) return;
  charge_packet(now);
  receive(Direction::to_server, datagram, now);
  conclude(now);
}

bool Session::within_packet_rate(Instant now) {
  if (route_.settings().max_packets_per_second == 0 || packets_.available(now) >= 1) return true;
  drop(metrics::DropReason::packet_rate);
  return false;
}

void Session::set_path(const net::Path& path, Instant now) {
  path_ = path;
  const bool impaired = route_.settings().impairment.applies_to(path.client.ip);
  if (impaired != (impaired_ != nullptr)) start_impairment(now);
}

void Session::on_readable() {
  WorkerContext& worker = route_.worker();
  const Instant now = worker.loop.tick();
  const size_t count = upstream_.read(now);
  route_.count_from_upstream(count);
  for (size_t i = 0; i < count; ++i)
    receive(Direction::to_client, worker.received.datagram(i), now);
  conclude(now);
  upstream_.adapt_share(count, now);
}

void Session::on_deadline(Instant now) {
  scheduled_for_ = kNever;
  while (delayed_.next_release() <= now) release_next(now);
  advance(now);
  conclude(now);
  const bool left = peer_has_left();
  if (!left && idle_deadline() > now) return;
  // Only what is waiting by now is waited for: a link's keep-alives may never let the queue empty.
  if (closing_at_ == kNever) closing_at_ = delayed_.last_release();
  if (delayed_.size() > 0 && now < closing_at_) return;
  route_.close(*this, left ? metrics::CloseReason::goodbye : metrics::CloseReason::idle, now);
}

void Session::receive(Direction direction, Bytes datagram, Instant now) {
  if (datagram.size() > kMaxFrameBytes) return route_.metrics().drop(link::DropReason::oversize);
  if (impaired_ && direction == inbound_) return impair(direction, {datagram}, now);
  handle(direction, datagram, now);
}

void Session::send(Direction direction, const net::Outgoing& datagram, Instant now) {
  if (impaired_ && direction != inbound_) return impair(direction, datagram, now);
  transmit(direction, datagram);
}

void Session::transmit(Direction direction, const net::Outgoing& datagram) {
  if (direction == Direction::to_client) return route_.send_to_client(datagram, path_);
  Buffer& header = route_.worker().proxy_header;
  header.clear();
  if (route_.settings().send_proxy_protocol) net::write_proxy_header(origin_, header);
  upstream_.send(datagram, header);
}

void Session::carry(Direction direction, Bytes frame, Instant now) {
  route_.metrics().payload_bytes[direction].add(frame.size());
  active_at_ = now;
  closing_at_ = kNever;
  count_frames(1);
}

void Session::count_frames(uint64_t frames) {
  const bool settled = frames_ >= kSettlingFrames;
  frames_ += frames;
  if (!settled && frames_ >= kSettlingFrames) slot_.settle();
}

void Session::conclude(Instant now) {
  upstream_.flush(now);
  schedule();
}

void Session::drop(metrics::DropReason reason) {
  ++drops_;
  route_.metrics().drop(reason);
}

void Session::schedule() {
  // The idle deadline moves with every frame, so its timer is left to ring early instead.
  Instant deadline = std::min(delayed_.next_release(), next_deadline());
  if (delayed_.size() == 0) {
    const Instant idle = peer_has_left() ? active_at_ : idle_deadline();
    if (deadline == kNever && scheduled_for_ <= idle) return;
    deadline = std::min(deadline, idle);
  }
  if (deadline == scheduled_for_) return;
  scheduled_for_ = deadline;
  route_.worker().loop.timers().set(*this, deadline);
}

Instant Session::idle_deadline() const {
  Duration timeout = route_.settings().idle_timeout;
  if (timeout == Duration::zero()) timeout = kNever - active_at_ - Duration(1);
  if (frames_ < kSettlingFrames) timeout = std::min(timeout, kUnsettledIdleTimeout);
  return active_at_ + timeout;
}

void Session::reconfigure(const config::Route& before, Instant now) {
  const config::Route& settings = route_.settings();
  if (settings.impairment != before.impairment) start_impairment(now);
  if (settings.max_packets_per_second != before.max_packets_per_second) {
    packets_ = packet_allowance(settings);
  }
  schedule();
}

void Session::finish(metrics::CloseReason /*reason*/, Instant now) {
  upstream_.flush(now);
  route_.metrics().drop(metrics::DropReason::session_closed, delayed_.size());
}

void Session::hurry(Instant now) {
  impaired_.reset();
  while (delayed_.size() > 0) release_next(now);
  conclude(now);
}

SavedSession Session::save(Instant now) const {
  return {.path = path_,
          .origin = origin_,
          .upstream = upstream_.upstream(),
          .upstream_answered = upstream_.answered(),
          .has_source = upstream_.has_own_source(),
          .frames = frames_,
          .age = now - opened_at_,
          .idle = now - active_at_};
}

void Session::resume(const SavedSession& saved, Instant now) {
  opened_at_ = now - saved.age;
  active_at_ = now - saved.idle;
  count_frames(saved.frames);
}

SessionInfo Session::info(Instant now) const {
  return {.route = route_.settings().name,
          .mode = route_.settings().mode,
          .worker = route_.worker().index,
          .client = path_.client,
          .source = upstream_.source(),
          .upstream = upstream_.upstream(),
          .age = now - opened_at_,
          .idle = now - active_at_,
          .impaired = impaired_ != nullptr,
          .stats = {.drops = drops_},
          .memory_bytes = delayed_.memory_bytes()};
}

}  // namespace snaprelay::relay
