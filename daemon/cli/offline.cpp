#include "cli/offline.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "config/input/error.hpp"
#include "config/schema/file.hpp"

namespace snaprelay::cli {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval{200};
constexpr std::chrono::milliseconds kProgressLogInterval{5000};
constexpr size_t kProgressColumns = 24;
constexpr size_t kProgressNameColumns = 36;

}  // namespace

ProgressLine::ProgressLine()
    : terminal_(isatty(STDERR_FILENO) != 0),
      due_(std::chrono::steady_clock::now() +
           (terminal_ ? kRedrawInterval : kProgressLogInterval)) {}

analyze::Recording::Options ProgressLine::options_for(const std::string& file,
                                                      const Arguments& arguments) {
  analyze::Recording::Options options;
  if (const auto port = arguments.integer("port", 1, UINT16_MAX)) options.port = *port;
  options.progress = [this, name = printable(std::filesystem::path(file).filename().string())](
                         std::string_view activity, double done) { show(name, activity, done); };
  return options;
}

void ProgressLine::show(const std::string& file, std::string_view activity, double done) {
  const auto now = std::chrono::steady_clock::now();
  if (now < due_) return;
  due_ = now + (terminal_ ? kRedrawInterval : kProgressLogInterval);
  const std::string step = std::string(activity) + " " + std::to_string(int(100 * done)) + "%";
  if (!terminal_) {
    std::fprintf(stderr, "%s: %s\n", file.c_str(), step.c_str());
    return;
  }
  std::string bar(static_cast<size_t>(done * kProgressColumns), '#');
  bar.resize(kProgressColumns, '.');
  // A line that wrapped could not be drawn over.
  const char* name = file.size() <= kProgressNameColumns ? file.c_str() : "";
  std::fprintf(stderr, "\r[%s] %s %s\033[K", bar.c_str(), step.c_str(), name);
  drawn_ = true;
}

void ProgressLine::clear() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

std::shared_ptr<const codec::Profile> schema_argument(const Arguments& arguments) {
  if (!arguments.has("schema")) return nullptr;
  const std::string path = arguments.text("schema");
  std::string fault;
  auto profile = codec::Profile::from_schema(config::load_schema(path), fault);
  if (!profile) throw config::Error({path}, fault);
  return profile;
}

void print_result(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::runtime_error(std::string("cannot write to stdout: ") + std::strerror(errno));
  }
}

}  // namespace snaprelay::cli
