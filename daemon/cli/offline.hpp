#pragma once

#include "analyze/recording.hpp"
#include "cli/command.hpp"
#include "codec/format/profile.hpp"

// What `analyze` and `train` share.
namespace snaprelay::cli {

/// Shows on stderr how far a long job has come: in place on a terminal, else a line now and then.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  /// Options that take --port from the arguments and report here on `file`.
  analyze::Recording::Options options_for(const std::string& file, const Arguments& arguments);
  /// Call before printing anything else.
  void clear();

 private:
  void show(const std::string& file, std::string_view activity, double done);

  bool terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point due_;
};

/// The untrained profile of the schema file that --schema names; null without one.
std::shared_ptr<const codec::Profile> schema_argument(const Arguments& arguments);

/// Throws if stdout did not take it all.
void print_result(const std::string& text);

}  // namespace snaprelay::cli
