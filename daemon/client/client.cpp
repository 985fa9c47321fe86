#include "client/client.hpp"

#include "base/assert.hpp"

namespace snaprelay::client {
namespace {

/// A schema takes a few round trips to arrive.
constexpr Duration kSchemaTimeout = std::chrono::seconds(5);

}  // namespace

Client::Client(const link::Settings& settings, const link::Seed& seed,
               std::function<void(Bytes)> send_packet)
    : send_packet_(std::move(send_packet)),
      endpoint_(link::Endpoint::client(settings, seed, workspace_, observer_)),
      playout_({}, playout::Losses([this](uint64_t after, uint64_t before) {
                 return endpoint_.packets_missing_between(after, before);
               })) {}

void Client::send_frame(Bytes frame, Instant now) {
  endpoint_.send_frame(frame, now);
  flush(now);
}

void Client::handle_packet(Bytes packet, Instant now) {
  const link::Received received = endpoint_.handle_packet(packet, now);
  if (received.authentic) playout_.hear(now);
  track_generation_and_profile();
  for (const link::Frame& frame : received.frames) enqueue(frame, now);
}

void Client::flush(Instant now) {
  while (const std::optional<Bytes> packet = endpoint_.poll_packet(now)) send_packet_(*packet);
}

void Client::close(Instant now) {
  endpoint_.close();
  flush(now);
}

void Client::track_generation_and_profile() {
  if (generation_ != endpoint_.generation()) {
    generation_ = endpoint_.generation();
    playout_.restart();
    pending_by_lane_ = {};
  }
  std::shared_ptr<const codec::Profile> profile = endpoint_.profile();
  if (!profile || (profile_ && profile->hash() == profile_->hash())) return;
  profile_ = std::move(profile);
  playout_.set_schema({profile_, profile_->schema()});
  push_pending_to_playout();
}

void Client::enqueue(const link::Frame& frame, Instant now) {
  first_frame_at_ = first_frame_at_.value_or(now);
  last_frame_at_ = now;
  while (unread_.size() == kMaxUnreadFrames ||
         unread_bytes_ + frame.bytes.size() > kMaxUnreadBytes) {
    SNAPRELAY_ASSERT(!unread_.empty());
    unread_bytes_ -= unread_.front().frame.size();
    unread_.pop_front();
    ++frames_unread_;
  }
  unread_bytes_ += frame.bytes.size();
  const playout::Delivery delivery{frame.sent_at, frame.number, frame.rebuilt || frame.waited};
  unread_.push_back({Buffer(frame.bytes.begin(), frame.bytes.end()), delivery, now, frame.late});
  if (playout_in_use_ && playout_.push(frame.bytes, delivery, now)) return;
  if (!frame.late) pending_by_lane_.at(frame.lane) = unread_.back();
}

void Client::push_pending_to_playout() {
  for (std::optional<Arrival>& pending : pending_by_lane_) {
    if (playout_in_use_ && pending && playout_.push(pending->frame, pending->delivery, pending->at))
      pending.reset();
  }
}

const Arrival* Client::receive() {
  if (unread_.empty()) return nullptr;
  received_ = std::move(unread_.front());
  unread_.pop_front();
  SNAPRELAY_ASSERT(unread_bytes_ >= received_.frame.size());
  unread_bytes_ -= received_.frame.size();
  return &received_;
}

std::optional<playout::Sample> Client::sample(Instant now) {
  if (!playout_in_use_) {
    playout_in_use_ = true;
    push_pending_to_playout();
  }
  return playout_.sample(now);
}

bool Client::lacks_schema() const {
  return !playout_.fields() && first_frame_at_ &&
         last_frame_at_ - *first_frame_at_ > kSchemaTimeout;
}

}  // namespace snaprelay::client
