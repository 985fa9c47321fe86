#include "log/log.hpp"

#include <spdlog/async.h>
#include <spdlog/sinks/base_sink.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "log/output.hpp"

namespace snaprelay::log {
namespace {

constexpr size_t kQueueLines = 1024;
/// With the length of the queue, this bounds the memory that a blocked log holds.
constexpr size_t kMaxMessageBytes = 4096;
constexpr Duration kReportInterval = std::chrono::seconds(5);

/// Enough for the records of 16,384 sessions, a route's default limit, that end together.
constexpr size_t kMaxQueuedRecords = 20'000;

std::atomic<Level> current_level{Level::info};
std::atomic<Format> current_format{Format::automatic};

/// spdlog's queue carries text alone, so records wait here, and a flush sent through that queue
/// calls for them. It takes memory only while it holds some.
class RecordQueue {
 public:
  enum class Pushed : uint8_t { first, more, dropped };

  Pushed push(Entry entry) {
    const std::lock_guard lock(mutex_);
    if (entries_.size() == kMaxQueuedRecords) return Pushed::dropped;
    entries_.push_back(std::move(entry));
    return entries_.size() == 1 ? Pushed::first : Pushed::more;
  }
  std::optional<Entry> pop() {
    const std::lock_guard lock(mutex_);
    if (entries_.empty()) return std::nullopt;
    Entry entry = std::move(entries_.front());
    entries_.pop_front();
    return entry;
  }

 private:
  std::mutex mutex_;
  std::deque<Entry> entries_;
};

// Level's order is spdlog's, from `debug` on.
spdlog::level::level_enum spdlog_level(Level level) {
  return static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level));
}

class OutputSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  RecordQueue records;
  std::atomic<uint64_t> entries_done{0};

 private:
  void sink_it_(const spdlog::details::log_msg& line) override {
    put({line.time, static_cast<Level>(line.level - spdlog::level::debug),
         std::string(line.payload.data(), line.payload.size())});
    // If the queue overran, the flush may be lost.
    if (overran()) flush_();
  }
  void flush_() override {
    while (const std::optional<Entry> entry = records.pop()) put(*entry);
  }
  void put(const Entry& entry) {
    output(entry, current_format);
    ++entries_done;
  }
  bool overran() {
    const uint64_t dropped = dropped_lines();
    return std::exchange(dropped_, dropped) != dropped;
  }

  uint64_t dropped_ = 0;
};

void block_all_signals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

struct Backend {
  std::shared_ptr<OutputSink> sink = std::make_shared<OutputSink>();
  // With SIGPIPE blocked, a reader that has gone only makes the write fail.
  std::shared_ptr<spdlog::details::thread_pool> pool =
      std::make_shared<spdlog::details::thread_pool>(kQueueLines, 1, block_all_signals);
  std::shared_ptr<spdlog::async_logger> logger = std::make_shared<spdlog::async_logger>(
      "snaprelay", sink, pool, spdlog::async_overflow_policy::overrun_oldest);
  std::atomic<uint64_t> entries_queued{0};
  std::atomic<uint64_t> records_dropped{0};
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
  ++backend().entries_queued;
  backend().logger->log(spdlog_level(level), message.substr(0, kMaxMessageBytes));
}

void record(Level level, std::string message, std::vector<Field> fields) {
  if (!enabled(level)) return;
  ++backend().entries_queued;
  message.resize(std::min(message.size(), kMaxMessageBytes));
  const RecordQueue::Pushed pushed = backend().sink->records.push(
      {std::chrono::system_clock::now(), level, std::move(message), std::move(fields)});
  if (pushed == RecordQueue::Pushed::first) backend().logger->flush();
  if (pushed == RecordQueue::Pushed::dropped) ++backend().records_dropped;
}

void flush(Duration limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  const uint64_t queued = backend().entries_queued;
  while (backend().sink->entries_done + dropped_lines() < queued &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

uint64_t dropped_lines() { return backend().pool->overrun_counter() + backend().records_dropped; }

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
