#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

#include "base/token_bucket.hpp"

/// Lines go to standard error through a bounded queue and a thread of their own, so no caller ever
/// waits for whoever reads the log. Any thread may call these.
namespace snaprelay::log {

enum class Level : uint8_t { debug, info, warning, error, off };
/// `automatic` is `journal` if standard error is the journal, else `text`.
enum class Format : uint8_t { automatic, text, journal, json };

/// May be called at any time. Until then it is `automatic`, from `info` up.
void configure(Level level, Format format);
bool enabled(Level level);
void write(Level level, std::string_view message);
/// Waits for queued lines to be written, but no longer than `limit`. Also happens at exit.
void flush(Duration limit = std::chrono::milliseconds(500));
/// Lines lost so far because the queue was full.
uint64_t dropped_lines();

template <typename... Args>
void print(Level level, fmt::format_string<Args...> format, Args&&... args) {
  if (enabled(level)) write(level, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  print(Level::debug, format, std::forward<Args>(args)...);
}
template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  print(Level::info, format, std::forward<Args>(args)...);
}
template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  print(Level::warning, format, std::forward<Args>(args)...);
}
template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  print(Level::error, format, std::forward<Args>(args)...);
}

/// Guards one kind of line that traffic can cause. It belongs to one thread.
///
///     if (limiter.allow(now)) log::info("{} connected", text(address));
class Limiter {
 public:
  /// `topic` completes "suppressed 12 lines about ...".
  Limiter(std::string topic, Level level, double per_second = 5, double burst = 50)
      : topic_(std::move(topic)), level_(level), bucket_(per_second, burst) {}

  /// Whether to write the line. If not, it is counted.
  bool allow(Instant now);
  /// Says how many lines were suppressed, at most every 5 s. Call it now and then, so that the
  /// count does not wait for the next line.
  void report(Instant now);

 private:
  std::string topic_;
  Level level_;
  TokenBucket bucket_;
  uint64_t suppressed_ = 0;
  Instant report_at_{};
};

}  // namespace snaprelay::log
