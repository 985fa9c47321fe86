#pragma once

#include "codec/encoder/records/splitter.hpp"
#include "codec/format/records/choices.hpp"

namespace snaprelay::codec::records {

/// Answers the record codec's questions about one frame.
class RecordChoices final : public Choices {
 public:
  explicit RecordChoices(const Counts& usual) : usual_(usual) {}

  /// Those that best explain how far the record's rates have taken it.
  uint32_t ticks(const TablePlan& plan, const uint8_t* old, const uint8_t* now,
                 uint32_t before) override;

  bool split_earlier(const Layout& layout, Bytes frame, std::vector<Bytes>& tables) override {
    return split_by_layout(layout, frame, usual_, tables);
  }

 private:
  const Counts& usual_;
};

}  // namespace snaprelay::codec::records
