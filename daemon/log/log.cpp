#include "log/log.hpp"

#include <poll.h>
#include <spdlog/async.h>
#include <spdlog/sinks/base_sink.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "log/json.hpp"

namespace snaprelay::log {
namespace {

constexpr size_t kQueueLines = 1024;
/// With the length of the queue, this bounds the memory that a blocked log holds.
constexpr size_t kMaxMessageBytes = 4096;
constexpr Duration kReportInterval = std::chrono::seconds(5);

struct LevelStyle {
  spdlog::level::level_enum level;
  std::string_view name;
  int syslog_priority;
};
/// In Level's order, which is also spdlog's from `debug` on.
constexpr std::array<LevelStyle, 4> kLevelStyles = {{{spdlog::level::debug, "debug", 7},
                                                     {spdlog::level::info, "info", 6},
                                                     {spdlog::level::warn, "warning", 4},
                                                     {spdlog::level::err, "error", 3}}};

std::atomic<Level> current_level{Level::info};
std::atomic<Format> current_format{Format::automatic};

/// systemd names the stream that it gave us; a child with its own stderr inherits the variable.
bool stderr_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat file {};
  return stream != nullptr && fstat(STDERR_FILENO, &file) == 0 &&
         fmt::format("{}:{}", file.st_dev, file.st_ino) == stream;
}

std::string timestamp(spdlog::log_clock::time_point time) {
  const std::tm utc = spdlog::details::os::gmtime(spdlog::log_clock::to_time_t(time));
  const auto milliseconds = time.time_since_epoch() / std::chrono::milliseconds(1) % 1000;
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", utc.tm_year + 1900, utc.tm_mon + 1,
                     utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, milliseconds);
}

/// A message can quote a file, which must not be able to forge a line or steer a terminal.
std::string on_one_line(std::string_view message) {
  std::string line(message);
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < 0x20 || c == 0x7f; }, ' ');
  return line;
}

class StderrSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  std::atomic<uint64_t> lines_done{0};

 private:
  void sink_it_(const spdlog::details::log_msg& entry) override {
    const LevelStyle& style = kLevelStyles.at(entry.level - spdlog::level::debug);
    const std::string message = on_one_line({entry.payload.data(), entry.payload.size()});
    const Format format = current_format;
    const bool prefixed = journal_ || format == Format::journal;
    std::string line = prefixed ? fmt::format("<{}>", style.syslog_priority) : "";
    if (format == Format::json) {
      line += fmt::format(R"({{"version":1,"time":"{}","level":"{}","message":{}}})",
                          timestamp(entry.time), style.name, json_string(message));
    } else if (prefixed && format != Format::text) {
      line += message;  // The journal keeps the time and the level itself.
    } else {
      line += fmt::format("{} {:7} {}", timestamp(entry.time), style.name, message);
    }
    put(line + '\n');
    ++lines_done;
  }
  void flush_() override {}

  static void put(std::string_view text) {
    while (!text.empty()) {
      const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
      if (written >= 0) {
        text.remove_prefix(static_cast<size_t>(written));
      } else if (errno == EAGAIN) {
        pollfd ready{STDERR_FILENO, POLLOUT, 0};
        poll(&ready, 1, -1);
      } else if (errno != EINTR) {
        return;
      }
    }
  }

  bool journal_ = stderr_is_journal();
};

void block_all_signals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

struct Backend {
  std::shared_ptr<StderrSink> sink = std::make_shared<StderrSink>();
  // With SIGPIPE blocked, a reader that has gone only makes the write fail.
  std::shared_ptr<spdlog::details::thread_pool> pool =
      std::make_shared<spdlog::details::thread_pool>(kQueueLines, 1, block_all_signals);
  std::shared_ptr<spdlog::async_logger> logger = std::make_shared<spdlog::async_logger>(
      "snaprelay", sink, pool, spdlog::async_overflow_policy::overrun_oldest);
  std::atomic<uint64_t> lines_queued{0};
};

Backend& backend() {
  // Never destroyed: that would join a thread which may be stuck writing to a full pipe.
  static Backend* const instance = [] {
    auto* made = new Backend;
    made->logger->set_level(spdlog::level::debug);
    std::atexit([] { flush(); });
    return made;
  }();
  return *instance;
}

}  // namespace

void configure(Level level, Format format) {
  current_level = level;
  current_format = format;
}

bool enabled(Level level) { return level != Level::off && level >= current_level; }

void write(Level level, std::string_view message) {
  if (!enabled(level)) return;
  ++backend().lines_queued;
  backend().logger->log(kLevelStyles.at(static_cast<size_t>(level)).level,
                        message.substr(0, kMaxMessageBytes));
}

void flush(Duration limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  const uint64_t queued = backend().lines_queued;
  while (backend().sink->lines_done + dropped_lines() < queued &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

uint64_t dropped_lines() { return backend().pool->overrun_counter(); }

bool Limiter::allow(Instant now) {
  if (!enabled(level_)) return false;
  report(now);
  if (bucket_.take(now)) return true;
  if (suppressed_++ == 0) report_at_ = now + kReportInterval;
  return false;
}

void Limiter::report(Instant now) {
  if (suppressed_ == 0 || now < report_at_) return;
  print(level_, "suppressed {} lines about {}", suppressed_, topic_);
  suppressed_ = 0;
}

}  // namespace snaprelay::log
