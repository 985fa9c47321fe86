#include "client/client.hpp"

namespace snaprelay::client {
namespace {

/// A schema takes a few round trips to arrive.
constexpr Duration kSchemaPatience = std::chrono::seconds(5);

}  // namespace

Client::Client(const link::Settings& settings, const link::Seed& seed,
               std::function<void(Bytes)> send_packet)
    : send_packet_(std::move(send_packet)),
      endpoint_(link::Endpoint::client(settings, seed, workspace_, observer_)) {}

void Client::send_frame(Bytes frame, Instant now) {
  endpoint_.send_frame(frame, now);
  flush(now);
}

void Client::handle_packet(Bytes packet, Instant now) {
  const link::Received received = endpoint_.handle_packet(packet, now);
  follow_link();
  if (received.frame) take(*received.frame, now);
}

void Client::flush(Instant now) {
  while (const std::optional<Bytes> packet = endpoint_.poll_packet(now)) send_packet_(*packet);
}

void Client::close(Instant now) {
  endpoint_.close();
  flush(now);
}

void Client::follow_link() {
  if (generation_ != endpoint_.generation()) {
    generation_ = endpoint_.generation();
    playout_.restart();
    held_back_ = {};
  }
  std::shared_ptr<const codec::Profile> profile = endpoint_.profile();
  if (!profile || (profile_ && profile->hash() == profile_->hash())) return;
  profile_ = std::move(profile);
  playout_.set_schema({profile_, profile_->schema()});
  play_held_back();
}

void Client::take(const link::Frame& frame, Instant now) {
  first_frame_at_ = first_frame_at_.value_or(now);
  last_frame_at_ = now;
  while (unread_.size() == kMaxUnreadFrames ||
         unread_bytes_ + frame.bytes.size() > kMaxUnreadBytes) {
    unread_bytes_ -= unread_.front().frame.size();
    unread_.pop_front();
    ++frames_unread_;
  }
  unread_bytes_ += frame.bytes.size();
  unread_.push_back(
      {Buffer(frame.bytes.begin(), frame.bytes.end()), frame.sent_at, now, frame.late});
  if (drawing_ && playout_.push(frame.bytes, frame.sent_at, now)) return;
  if (!frame.late) held_back_.at(frame.lane) = unread_.back();
}

void Client::play_held_back() {
  for (std::optional<Arrival>& held : held_back_) {
    if (drawing_ && held && playout_.push(held->frame, held->sent_at, held->at)) held.reset();
  }
}

const Arrival* Client::receive() {
  if (unread_.empty()) return nullptr;
  received_ = std::move(unread_.front());
  unread_.pop_front();
  unread_bytes_ -= received_.frame.size();
  return &received_;
}

std::optional<playout::Sample> Client::sample(Instant now) {
  if (!drawing_) {
    drawing_ = true;
    play_held_back();
  }
  return playout_.sample(now);
}

bool Client::lacks_schema() const {
  return !playout_.layout() && first_frame_at_ &&
         last_frame_at_ - *first_frame_at_ > kSchemaPatience;
}

}  // namespace snaprelay::client
