#pragma once

#include "base/bytes.hpp"
#include "cli/command.hpp"

namespace snaprelay::cli {

/// A file that a command writes when its work is done.
class OutputFile {
 public:
  /// Throws at once if the path is an input or cannot be written, so that a slip costs neither time
  /// nor a recording. `what` and `option` are for messages.
  OutputFile(std::string path, std::string what, const std::string& option,
             const Arguments& arguments);

  /// A relay that reloads meanwhile reads the old file or the new one, never a part.
  void write(Bytes bytes) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::string path_;
  std::string what_;
};

}  // namespace snaprelay::cli
