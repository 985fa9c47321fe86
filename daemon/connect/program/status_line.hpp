#pragma once

#include <deque>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "client/snaprelay.h"

namespace snaprelay::connect {

/// Turns a tunnel's status into what the player sees: a line for each change, and one live line of
/// figures. It only makes the text.
class StatusLine {
 public:
  struct Sample {
    Instant at;
    int status = SNAPRELAY_CONNECTING;
    std::string text;
    snaprelay_stats stats{};
  };

  explicit StatusLine(bool problems_only) : problems_only_(problems_only) {}

  /// What to write now, which is mostly nothing. Without `columns` there is no terminal, and the
  /// figures come as whole lines, and seldom.
  std::string update(const Sample& sample, std::optional<size_t> columns);
  /// Replaces the live line with the figures of the whole run.
  std::string finish(const Sample& sample);

 private:
  std::string erase_live_line();

  bool problems_only_;
  std::string shown_text_;
  size_t live_width_ = 0;
  /// The samples that the figures span, the oldest first.
  std::deque<Sample> window_;
  Instant next_logged_at_{};
};

}  // namespace snaprelay::connect
