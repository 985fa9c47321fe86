#pragma once

#include <string>
#include <vector>

#include "base/time.hpp"

namespace snaprelay::cli {

struct ScreenSize {
  size_t rows = SIZE_MAX;
  size_t columns = SIZE_MAX;
};

/// The terminal on standard output, drawn over again and again. While it lives, keys are read as
/// they are pressed; a signal that ends the process puts the terminal back too. Make only one.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  /// Less the row that the cursor rests on.
  static ScreenSize size();
  /// Cuts off what does not fit.
  static void repaint(const std::vector<std::string>& lines);
  /// False as soon as the user presses q.
  bool wait(Duration time);

 private:
  void read_keys_at_once();

  bool reads_keys_ = false;
};

}  // namespace snaprelay::cli
