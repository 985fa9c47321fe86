#pragma once

#include <algorithm>
#include <cstddef>

namespace snaprelay::codec {

/// Decides whether coding a lane is worth the CPU: it codes in trials, and rests after a bad one.
class CompressionBackoff {
 public:
  /// `repeats_itself`: the frame is much like the one before it.
  bool wants_coding(bool repeats_itself) {
    // Such traffic will shrink as soon as it has a reference, however late that is ACKed.
    if (repeats_itself) *this = {};
    if (rest_frames_ == 0) return true;
    --rest_frames_;
    return false;
  }

  void report(size_t frame_bytes, size_t payload_bytes) {
    if (rest_frames_ != 0) return;
    ++frames_;
    frame_bytes_ += frame_bytes;
    saved_bytes_ += frame_bytes - std::min(frame_bytes, payload_bytes);
    if (frames_ >= kTrialFrames || frame_bytes_ >= kTrialBytes) {
      end_trial(saved_bytes_ > frames_ * kCodedHeaderBytes + frame_bytes_ / 32);
    } else if (!paid_ && (frames_ >= kGlanceFrames || frame_bytes_ >= kGlanceBytes) &&
               saved_bytes_ <= frame_bytes_ / 128) {
      // Models take a whole trial to warm up, but only noise saves nothing at all meanwhile.
      end_trial(false);
    }
  }

 private:
  /// A trial is long enough for the byte codec's models to warm up.
  static constexpr size_t kTrialFrames = 128;
  static constexpr size_t kTrialBytes = 128 * 1024;
  /// Encrypted traffic shows itself far sooner.
  static constexpr size_t kGlanceFrames = 16;
  static constexpr size_t kGlanceBytes = 8 * 1024;
  /// Rests grow fourfold, up to about half a minute at 60 Hz.
  static constexpr size_t kFirstRestFrames = 128;
  static constexpr size_t kLongestRestFrames = 2048;
  /// About what a coded frame's header takes beyond a stored one's.
  static constexpr size_t kCodedHeaderBytes = 2;

  void end_trial(bool paid) {
    paid_ = paid;
    rest_frames_ = paid ? 0 : next_rest_frames_;
    next_rest_frames_ = paid ? kFirstRestFrames : std::min(4 * rest_frames_, kLongestRestFrames);
    frames_ = frame_bytes_ = saved_bytes_ = 0;
  }

  bool paid_ = false;
  size_t frames_ = 0;
  size_t frame_bytes_ = 0;
  size_t saved_bytes_ = 0;
  size_t rest_frames_ = 0;
  size_t next_rest_frames_ = kFirstRestFrames;
};

}  // namespace snaprelay::codec
