#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

// What the program asks of the operating system. Text is UTF-8 everywhere.
namespace snaprelay::connect {

/// The program's own command line.
std::vector<std::string> own_arguments(int count, char** words);
/// The width of the terminal that shows standard error; nothing if that is a file or a pipe.
std::optional<size_t> terminal_columns();
void write_to_stderr(const std::string& text);
/// Keeps a window that was opened for us alone until the player has read it.
void hold_own_window();

/// From now on, a request to stop, such as Ctrl-C, does not end the program by itself.
void catch_stop_requests();
bool stop_requested();

class StartError : public std::runtime_error {
 public:
  /// As a shell reports a program that it cannot find, and one that it cannot run.
  static constexpr int kNotFound = 127;
  static constexpr int kNotRunnable = 126;

  StartError(const std::string& cause, int status) : runtime_error(cause), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

/// The game, as a child process that shares our terminal. There is at most one.
class Game {
 public:
  /// No shell reads the words. Throws StartError.
  explicit Game(std::vector<std::string> command);

  /// Its exit status, if it ends within that time. A request to stop is passed on to it.
  std::optional<int> wait(std::chrono::milliseconds timeout) const;

 private:
  int64_t process_ = 0;
};

}  // namespace snaprelay::connect
