#include "analyze/training.hpp"

#include <algorithm>

namespace snaprelay::analyze {
namespace {

class TrainingSink final : public FrameSink {
 public:
  TrainingSink(link::Trainer& trainer, const schema::Schema* schema, TrainingCounts& counts)
      : trainer_(trainer), schema_(schema), counts_(counts) {
    trainer_.start_session();
  }

  void on_frame(const RecordedFrame& frame) override {
    trainer_.add(frame.direction, frame.bytes, frame.time);
    ++counts_.frames;
    counts_.schema_misses += describes(frame.direction) &&
                             !schema::split_frame(*schema_, frame.direction, frame.bytes, tables_);
  }

 private:
  bool describes(Direction direction) const {
    return schema_ != nullptr &&
           std::any_of(schema_->kinds.begin(), schema_->kinds.end(),
                       [&](const schema::Kind& kind) { return kind.direction == direction; });
  }

  link::Trainer& trainer_;
  const schema::Schema* schema_;
  TrainingCounts& counts_;
  schema::Tables tables_;
};

}  // namespace

TrainingCounts train_on(const Recording& recording, const schema::Schema* schema,
                        link::Trainer& trainer) {
  TrainingCounts counts;
  recording.play(1, "learning", [&](const Player&) {
    return std::make_unique<TrainingSink>(trainer, schema, counts);
  });
  return counts;
}

}  // namespace snaprelay::analyze
