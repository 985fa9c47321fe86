#include "analyze/training.hpp"

namespace snaprelay::analyze {
namespace {

class Lesson final : public Audience {
 public:
  Lesson(codec::Trainer& trainer, uint64_t& frames) : trainer_(trainer), frames_(frames) {
    trainer_.start_session();
  }

  void on_frame(const RecordedFrame& frame) override {
    trainer_.add(frame.direction, frame.bytes, frame.time);
    ++frames_;
  }

 private:
  codec::Trainer& trainer_;
  uint64_t& frames_;
};

}  // namespace

uint64_t train_on(const Recording& recording, codec::Trainer& trainer) {
  uint64_t frames = 0;
  recording.play(1, "learning",
                 [&](const Player&) { return std::make_unique<Lesson>(trainer, frames); });
  return frames;
}

}  // namespace snaprelay::analyze
