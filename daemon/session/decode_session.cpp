#include "session/decode_session.hpp"

#include <utility>

namespace snaprelay::session {
namespace {

link::Endpoint client_end(const Context& context, const link::Seed& seed, Bytes saved,
                          Instant now) {
  const link::Settings& settings = context.settings.link;
  link::Workspace& workspace = context.workspace.link;
  if (!saved.empty()) {
    auto restored =
        link::Endpoint::restore(saved, settings, seed, workspace, context.observer, now);
    if (restored) return std::move(*restored);
  }
  // A new handshake from the same socket serves as well, only a little later.
  return link::Endpoint::client(settings, seed, workspace, context.observer);
}

}  // namespace

DecodeSession::DecodeSession(const Context& context, const link::Seed& seed, Instant now,
                             Bytes saved_link)
    : CodedSession(context, Direction::to_client, client_end(context, seed, saved_link, now), now) {
  set_dejitter();
}

void DecodeSession::handle_packet(const Datagram& packet, Instant now) {
  open_packet(packet, now);
  const std::optional<link::Refusal> refusal = link().refusal();
  if (std::exchange(refusal_, refusal) != refusal) outcome().refusal = refusal;
}

void DecodeSession::deliver(const link::Frame& frame, Datagram datagram, Instant now) {
  if (!dejitter_) return CodedSession::deliver(frame, datagram, now);
  if (std::exchange(generation_, link().generation()) != link().generation()) dejitter_->reset();
  const playout::Dejitter::Release release =
      dejitter_->schedule({frame.sent_at, frame.number, frame.rebuilt || frame.waited}, now);
  outcome().paced.push_back({release.at - now, release.underrun});
  // Even one that is due goes through the queue, behind those that were due before it.
  if (!hold(datagram, release.at, DelayQueue::Next::transmit, now)) {
    drop(DropReason::dejitter_queue_full);
  }
}

void DecodeSession::advance(Instant now) {
  CodedSession::advance(now);
  outcome().unanswered =
      link().status() == link::Status::connecting && !refusal_ && age(now) >= kHandshakePatience;
}

void DecodeSession::set_dejitter() {
  const Dejitter& setting = settings().dejitter;
  if (setting.kind == Dejitter::Kind::off) return dejitter_.reset();
  if (!dejitter_) dejitter_ = std::make_unique<playout::Dejitter>();
  const bool fixed = setting.kind == Dejitter::Kind::fixed;
  dejitter_->set_delay(fixed ? std::optional(setting.delay) : std::nullopt);
}

void DecodeSession::reconfigure(const Settings& before) {
  set_dejitter();
  CodedSession::reconfigure(before);
}

Report DecodeSession::report(Instant now) const {
  Report report = CodedSession::report(now);
  if (dejitter_) report.dejitter_delay = dejitter_->delay();
  return report;
}

}  // namespace snaprelay::session
