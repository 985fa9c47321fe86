#include "session/session.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace snaprelay::session {
namespace {

using Next = DelayQueue::Next;

TokenBucket packet_allowance(const Settings& settings) {
  const auto per_second = static_cast<double>(settings.max_packets_per_second);
  return {per_second, per_second};
}

/// The relay's own choice, which must not be taken for loss on the network.
bool is_shed(DropReason reason) {
  return reason != DropReason::impairment && reason != DropReason::delay_queue_full &&
         reason != DropReason::session_closed;
}

}  // namespace

Session::Session(const Context& context, Direction inbound, Instant now)
    : context_(context),
      packets_(packet_allowance(context.settings)),
      opened_at_(now),
      active_at_(now),
      inbound_(inbound) {}

const Outcome& Session::handle_datagram(Direction direction, Bytes bytes, Instant arrived_at,
                                        Instant now) {
  SNAPRELAY_ASSERT(arrived_at <= now);
  workspace().reset_outcome();
  if (recorder_ != nullptr) recorder_->note_wait(now - arrived_at);
  if (direction == Direction::to_server) {
    if (!within_packet_rate(now)) return outcome();
    charge_packet(now);
  }
  receive({direction, bytes, arrived_at}, now);
  return outcome();
}

const Outcome& Session::handle_deadline(Instant now) {
  workspace().reset_outcome();
  while (delayed_.next_release() <= now) release_next(now);
  advance(now);
  outcome().end = check_end(now);
  return outcome();
}

Instant Session::next_deadline() const {
  if (!delayed_.empty()) return std::min(delayed_.next_release(), own_deadline());
  return std::min(peer_has_left() ? active_at_ : idle_deadline(), own_deadline());
}

const Outcome& Session::count_drop(DropReason reason, size_t count) {
  workspace().reset_outcome();
  for (size_t i = 0; i < count; ++i) drop(reason);
  return outcome();
}

const Outcome& Session::count_shed(std::span<const Shed> frames, Instant now) {
  count_drop(DropReason::overload, frames.size());
  for (const Shed& frame : frames) {
    record_frame(Direction::to_client, frame.size_bytes, frame.arrived_at);
  }
  keep_alive(now);
  return outcome();
}

const Outcome& Session::close(Goodbye goodbye, Instant now) {
  workspace().reset_outcome();
  if (goodbye == Goodbye::send && !peer_has_left()) say_goodbye(now);
  for (size_t i = 0; i < delayed_.size(); ++i) drop(DropReason::session_closed);
  return outcome();
}

void Session::receive(const Datagram& datagram, Instant now) {
  if (datagram.bytes.size() > kMaxFrameBytes) return observer().on_drop(link::DropReason::oversize);
  if (impairer_ && datagram.direction == inbound_) return impair(datagram, Next::handle, now);
  handle(datagram, now);
}

void Session::send(const Datagram& datagram, Instant now) {
  if (impairer_ && datagram.direction != inbound_) return impair(datagram, Next::transmit, now);
  transmit(datagram);
}

void Session::impair(const Datagram& datagram, Next next, Instant now) {
  const Impairer::Passed passed =
      impairer_->pass(datagram, settings().impairment, workspace(), now);
  if (passed.count == 0) {
    // A blackout of a forward session should look like one, and not end the session.
    if (!coded()) keep_alive(now);
    return drop(DropReason::impairment);
  }
  for (const Impairer::Copy& copy : passed) {
    // One that is due must still not overtake those that were due before it.
    if (copy.release <= now && delayed_.next_release() > now) {
      pass_on(copy.datagram, next, now);
    } else if (!hold(copy.datagram, copy.release, next, now)) {
      drop(DropReason::delay_queue_full);
    }
  }
}

bool Session::hold(Datagram datagram, Instant release, Next next, Instant now) {
  if (datagram.arrived_at != kNever) datagram.arrived_at += release - now;
  return delayed_.push(datagram, release, next, settings().delay_queue_bytes, workspace().link);
}

void Session::release_next(Instant now) {
  DelayQueue::Held held = delayed_.pop();
  workspace().keep(std::move(held.storage));
  // A flush releases it early.
  if (held.datagram.arrived_at != kNever) {
    held.datagram.arrived_at = std::min(held.datagram.arrived_at, now);
  }
  pass_on(held.datagram, held.next, now);
}

void Session::pass_on(const Datagram& datagram, Next next, Instant now) {
  if (next == Next::handle) return handle(datagram, now);
  transmit(datagram);
}

void Session::count_frame(const Datagram& frame, Instant now) {
  outcome().payload_bytes[frame.direction] += frame.bytes.size();
  if (coded()) outcome().frame_sizes.emplace_back(frame.direction, frame.bytes.size());
  record_frame(frame.direction, frame.bytes.size(), frame.arrived_at);
  keep_alive(now);
  if (++frames_ == kSettlingFrames) outcome().settled = true;
}

void Session::record_frame(Direction direction, size_t size_bytes, Instant arrived_at) {
  if (recorder_ == nullptr) return;
  const Duration gap = recorder_->note_frame(direction, size_bytes, arrived_at);
  if (direction == Direction::to_client) outcome().server_gap = std::max(outcome().server_gap, gap);
}

void Session::keep_alive(Instant now) {
  active_at_ = now;
  closing_at_ = kNever;
}

void Session::drop(DropReason reason) {
  ++drops_;
  if (recorder_ != nullptr && is_shed(reason)) recorder_->note_shed();
  outcome().drops.push_back(reason);
}

bool Session::within_packet_rate(Instant now) {
  if (settings().max_packets_per_second == 0 || packets_.available(now) >= 1) return true;
  drop(DropReason::packet_rate);
  return false;
}

std::optional<End> Session::check_end(Instant now) {
  const bool left = peer_has_left();
  if (!left && idle_deadline() > now) return std::nullopt;
  // Only what is waiting by now is waited for: a link's keep-alives may never let the queue empty.
  if (closing_at_ == kNever) closing_at_ = delayed_.last_release();
  if (!delayed_.empty() && now < closing_at_) return std::nullopt;
  return left ? End::goodbye : End::idle;
}

Instant Session::idle_deadline() const {
  const Duration timeout = settings().idle_timeout;
  const Instant deadline = timeout == Duration::zero() ? kNever : active_at_ + timeout;
  return settled() ? deadline : std::min(deadline, active_at_ + kUnsettledIdleTimeout);
}

void Session::set_impairment(std::optional<uint64_t> seed, Instant now) {
  impairer_ = seed ? std::make_unique<Impairer>(*seed, now) : nullptr;
}

void Session::reconfigure(const Settings& before) {
  if (settings().max_packets_per_second != before.max_packets_per_second) {
    packets_ = packet_allowance(settings());
  }
}

const Outcome& Session::flush(Instant now) {
  workspace().reset_outcome();
  impairer_.reset();
  while (!delayed_.empty()) release_next(now);
  return outcome();
}

State Session::export_state(Instant now) const {
  SNAPRELAY_ASSERT(delayed_.empty());
  return {.frames = frames_, .age = age(now), .idle = now - active_at_};
}

void Session::import_state(const State& state, Instant now) {
  opened_at_ = now - state.age;
  active_at_ = now - state.idle;
  frames_ = state.frames;
}

Report Session::report(Instant now) const {
  return {.age = age(now),
          .idle = now - active_at_,
          .impaired = impaired(),
          .stats = {.drops = drops_},
          .memory_bytes = delayed_.memory_bytes()};
}

}  // namespace snaprelay::session
