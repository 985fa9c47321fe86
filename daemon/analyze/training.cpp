#include "analyze/training.hpp"

#include <algorithm>

namespace snaprelay::analyze {
namespace {

class Pupil final : public Audience {
 public:
  Pupil(codec::Trainer& trainer, const schema::Schema* schema, Lessons& lessons)
      : trainer_(trainer), schema_(schema), lessons_(lessons) {
    trainer_.start_session();
  }

  void on_frame(const RecordedFrame& frame) override {
    trainer_.add(frame.direction, frame.bytes, frame.time);
    ++lessons_.frames;
    lessons_.schema_misses += describes(frame.direction) &&
                              !schema::split_frame(*schema_, frame.direction, frame.bytes, tables_);
  }

 private:
  bool describes(Direction direction) const {
    return schema_ != nullptr &&
           std::any_of(schema_->kinds.begin(), schema_->kinds.end(),
                       [&](const schema::Kind& kind) { return kind.direction == direction; });
  }

  codec::Trainer& trainer_;
  const schema::Schema* schema_;
  Lessons& lessons_;
  schema::Tables tables_;
};

}  // namespace

Lessons train_on(const Recording& recording, const schema::Schema* schema,
                 codec::Trainer& trainer) {
  Lessons lessons;
  recording.play(1, "learning",
                 [&](const Player&) { return std::make_unique<Pupil>(trainer, schema, lessons); });
  return lessons;
}

}  // namespace snaprelay::analyze
