#pragma once

#include "codec/format/records/plan.hpp"

namespace snaprelay::codec::records {

struct Layout;

/// What the record codec asks its encoder in version 2. The answers are written in the payload.
class Choices {
 public:
  virtual ~Choices() = default;

  /// How many ticks lie between a record's two states. `before` is the cheapest answer.
  virtual uint32_t ticks(const TablePlan& plan, const uint8_t* old, const uint8_t* now,
                         uint32_t before) = 0;

  /// Cuts the reference's frame into the parts of a new layout of cells. False if it does not fit.
  virtual bool split_earlier(const Layout& layout, Bytes frame, std::vector<Bytes>& tables) = 0;
};

}  // namespace snaprelay::codec::records
