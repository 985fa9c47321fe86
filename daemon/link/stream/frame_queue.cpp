#include "link/stream/frame_queue.hpp"

namespace snaprelay::link {
namespace {

using namespace std::chrono_literals;

/// A game sends one tick's datagrams closer together than this, and within the second limit.
constexpr Duration kTickGap = 1500us;
constexpr Duration kLongestTick = 8ms;
/// Two ticks at 60 Hz: a single large frame then costs no other its place.
constexpr Duration kQueuePatience = 30ms;
/// Far more than a tick holds. They bound memory while the line is closed.
constexpr size_t kMaxWaitingFrames = 512;
constexpr size_t kMaxWaitingBytes = 256 << 10;

}  // namespace

void FrameQueue::push(Bytes frame, const codec::Profile* profile, Instant sent_at, Instant now) {
  if (sent_at - last_sent_at_ > kTickGap || sent_at - tick_began_at_ > kLongestTick) {
    ++tick_;
    tick_began_at_ = sent_at;
    tick_queued_at_ = now;
  }
  last_sent_at_ = sent_at;
  const uint8_t lane = sorter_.place(profile, direction_, frame, sent_at, workspace_.tables).lane;
  newest_in_lane_[lane] = tick_;
  shed_outdated(now);
  while (waiting_.size() == kMaxWaitingFrames || bytes_ + frame.size() > kMaxWaitingBytes) {
    remove_first();
    path_.on_frame_shed(now);
  }
  Buffer copy = workspace_.take_buffer(frame.size());
  copy.assign(frame.begin(), frame.end());
  bytes_ += copy.size();
  waiting_.push({std::move(copy), sent_at, tick_, tick_queued_at_, lane});
}

FrameQueue::Next FrameQueue::pop(Instant now) {
  shed_outdated(now);
  const Waiting& next = waiting_[waiting_.first()];
  const Instant sent_at = next.sent_at;
  begun_ = next.tick;
  popped_ = next.frame;
  remove_first();
  return {popped_, sent_at};
}

void FrameQueue::shed_outdated(Instant now) {
  while (!empty()) {
    const Waiting& first = waiting_[waiting_.first()];
    const bool replaced = newest_in_lane_[first.lane] > first.tick;
    if (!replaced || first.tick == begun_ || now - first.tick_queued_at <= kQueuePatience) return;
    remove_first();
    path_.on_frame_shed(now);
  }
}

void FrameQueue::remove_first() {
  Buffer& frame = waiting_[waiting_.first()].frame;
  bytes_ -= frame.size();
  workspace_.give_back(frame);
  waiting_.pop();
}

}  // namespace snaprelay::link
