#pragma once

#include "link/transport/events.hpp"

namespace snaprelay::link {

/// Counts each event in the end's own statistics and passes it to the observer.
class Reporter {
 public:
  explicit Reporter(Observer& observer) : observer_(observer) {}

  void rtt(Duration sample, Duration smoothed) {
    stats.rtt = smoothed;
    if (stats.rtt_samples++ > 0) stats.rtt_change_sum += std::chrono::abs(sample - last_rtt_);
    stats.rtt_sum += sample;
    last_rtt_ = sample;
    observer_.on_rtt(sample);
  }
  void jitter(Duration change) {
    stats.jitter += (change - stats.jitter) / kJitterSmoothing;
    ++stats.jitter_samples;
    stats.jitter_sum += change;
    observer_.on_jitter(change);
  }
  void frame_sent(size_t bytes, uint32_t reference_age_frames) {
    ++stats.frames_sent;
    stats.payload_bytes_sent += bytes;
    stats.reference_age_frames = reference_age_frames;
    observer_.on_frame_sent(reference_age_frames);
  }
  void frame_lost() {
    ++stats.frames_lost;
    observer_.on_frame_lost();
  }
  void frame_repaired() {
    ++stats.frames_repaired;
    observer_.on_frame_repaired();
  }
  void frame_rebuilt() {
    ++stats.frames_rebuilt;
    observer_.on_frame_rebuilt();
  }
  void repair_sent(size_t bytes) {
    stats.repair_bytes_sent += bytes;
    observer_.on_repair_sent(bytes);
  }
  void repair_received(size_t bytes) {
    stats.repair_bytes_received += bytes;
    observer_.on_repair_received(bytes);
  }
  void schema_miss() { observer_.on_schema_miss(); }
  void resend(ResendReason reason) {
    ++stats.resends[static_cast<size_t>(reason)];
    observer_.on_resend(reason);
  }
  void drop(DropReason reason) {
    ++stats.drops;
    observer_.on_drop(reason);
  }

  Stats stats;

 private:
  /// As RTP smooths its jitter (RFC 3550).
  static constexpr int kJitterSmoothing = 16;

  Observer& observer_;
  Duration last_rtt_{};
};

}  // namespace snaprelay::link
