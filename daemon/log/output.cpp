#include "log/output.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

// The fields would otherwise name this file as every record's source.
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>

#include "base/text.hpp"
#include "log/json.hpp"

namespace snaprelay::log {
namespace {

struct LevelStyle {
  std::string_view name;
  int syslog_priority;
};
/// In Level's order.
constexpr std::array<LevelStyle, 4> kLevelStyles = {
    {{"debug", 7}, {"info", 6}, {"warning", 4}, {"error", 3}}};

/// systemd names the stream that it gave us; a child with its own stderr inherits the variable.
bool stderr_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat file {};
  return stream != nullptr && fstat(STDERR_FILENO, &file) == 0 &&
         fmt::format("{}:{}", file.st_dev, file.st_ino) == stream;
}

/// A message can quote a file, which must not be able to forge a line or steer a terminal.
std::string on_one_line(std::string_view message) {
  std::string line(message);
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < 0x20 || c == 0x7f; }, ' ');
  return printable(line);
}

void put_on_stderr(std::string_view text) {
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

std::string field_text(const Field& field, bool as_json) {
  if (const auto* text = std::get_if<std::string>(&field.value)) {
    return as_json ? json_string(*text) : on_one_line(*text);
  }
  if (const auto* count = std::get_if<uint64_t>(&field.value)) return std::to_string(*count);
  const auto* number = std::get_if<double>(&field.value);
  return number != nullptr ? fmt::format("{:.3f}", *number) : "null";
}

std::string json_line(const Entry& entry, std::string_view level, std::string_view message) {
  std::string line = fmt::format(R"({{"version":1,"time":"{}","level":"{}","message":{})",
                                 timestamp(entry.time), level, json_string(message));
  for (const Field& field : entry.fields) {
    line += fmt::format(R"(,"{}":{})", field.name, field_text(field, true));
  }
  return line + '}';
}

/// The stream on standard error cannot carry fields, so a record takes the journal's own socket.
bool send_to_journal(const Entry& entry, const std::string& line, int priority) {
  std::vector<std::string> texts = {"MESSAGE=" + line, fmt::format("PRIORITY={}", priority)};
  for (const Field& field : entry.fields) {
    if (std::holds_alternative<std::monostate>(field.value)) continue;
    std::string name = field.name;
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    texts.push_back("SNAPRELAY_" + name + '=' + field_text(field, false));
  }
  std::vector<iovec> vectors;
  vectors.reserve(texts.size());
  for (std::string& text : texts) vectors.push_back({text.data(), text.size()});
  // Without the socket, as in some containers, the library drops the record and reports success.
  return access("/run/systemd/journal/socket", W_OK) == 0 &&
         sd_journal_sendv(vectors.data(), static_cast<int>(vectors.size())) >= 0;
}

}  // namespace

std::string timestamp(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  const auto milliseconds = time.time_since_epoch() / std::chrono::milliseconds(1) % 1000;
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", utc.tm_year + 1900, utc.tm_mon + 1,
                     utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, milliseconds);
}

void output(const Entry& entry, Format format) {
  static const bool journal = stderr_is_journal();
  const LevelStyle& style = kLevelStyles.at(static_cast<size_t>(entry.level));
  const bool prefixed = journal || format == Format::journal;
  // The journal keeps the time and the level itself.
  std::string line = on_one_line(entry.message);
  if (format == Format::json) {
    line = json_line(entry, style.name, line);
  } else if (!prefixed || format == Format::text) {
    line = fmt::format("{} {:7} {}", timestamp(entry.time), style.name, line);
  }
  if (journal && !entry.fields.empty() && send_to_journal(entry, line, style.syslog_priority))
    return;
  put_on_stderr((prefixed ? fmt::format("<{}>", style.syslog_priority) : "") + line + '\n');
}

}  // namespace snaprelay::log
