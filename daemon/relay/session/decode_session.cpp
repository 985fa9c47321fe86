#include "relay/session/decode_session.hpp"

#include "relay/route/route.hpp"

namespace snaprelay::relay {

DecodeSession::DecodeSession(Route& route, Opening opening, link::Endpoint link, Instant now)
    : CodedSession(route, std::move(opening), std::move(link), now) {
  set_dejitter();
}

void DecodeSession::handle_packet(Bytes packet, Instant now) {
  const link::Received received = open_packet(packet, now);
  if (received.frames.empty()) return report_refusal(now);
  for (const link::Frame& frame : received.frames) {
    dejitter_ ? pace(frame, now) : transmit(Direction::to_client, {frame.bytes, now});
  }
}

void DecodeSession::advance(Instant now) {
  constexpr std::chrono::seconds kPatience{2};
  CodedSession::advance(now);
  if (link().status() != link::Status::connecting || refusal_) return;
  const SessionInfo own = info(now);
  if (own.age < kPatience || !route().log().allows(RouteLog::no_handshake)) return;
  route().log().print(log::Level::warning,
                      "upstream {} does not answer the handshake; it must be an encode route, with "
                      "its UDP port open",
                      own.upstream.text());
}

void DecodeSession::pace(const link::Frame& frame, Instant now) {
  if (std::exchange(generation_, link().generation()) != link().generation()) dejitter_->reset();
  const playout::Dejitter::Release release = dejitter_->schedule(frame.sent_at, now, frame.number);
  route().metrics().dejitter_delay.observe(release.at - now);
  if (release.underrun) route().metrics().dejitter_underruns.add();
  // Even one that is due goes through the queue, behind those that were due before it.
  if (!transmit_at(release.at, Direction::to_client, {frame.bytes, now})) {
    drop(metrics::DropReason::dejitter_queue_full);
  }
}

void DecodeSession::set_dejitter() {
  using Kind = config::Dejitter::Kind;
  const config::Dejitter& setting = route().settings().dejitter;
  if (setting.kind == Kind::off) return dejitter_.reset();
  if (!dejitter_) dejitter_ = std::make_unique<playout::Dejitter>();
  dejitter_->set_delay(setting.kind == Kind::fixed ? std::optional(setting.delay) : std::nullopt);
}

void DecodeSession::report_refusal(Instant now) {
  const std::optional<link::Refusal> refusal = link().refusal();
  if (std::exchange(refusal_, refusal) == refusal || !refusal) return;
  if (!route().log().allows(RouteLog::upstreams, now)) return;
  route().log().print(log::Level::warning, "the upstream turns {} away: {}", path().client.text(),
                      link::describe(*refusal));
}

void DecodeSession::reconfigure(const config::Route& before, Instant now) {
  set_dejitter();
  CodedSession::reconfigure(before, now);
}

SessionInfo DecodeSession::info(Instant now) const {
  SessionInfo info = CodedSession::info(now);
  if (dejitter_) info.dejitter_delay = dejitter_->delay();
  return info;
}

}  // namespace snaprelay::relay
