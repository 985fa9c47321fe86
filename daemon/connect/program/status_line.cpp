#include "connect/program/status_line.hpp"

#include <array>
#include <cstdio>
#include <utility>

namespace snaprelay::connect {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRedrawInterval = 500ms;
/// Five seconds: at 30 Hz, enough packets to show a loss of 1%.
constexpr size_t kWindowSamples = 11;
/// Keeps a launcher's log small.
constexpr Duration kLogInterval = 10s;

double percent(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

std::string figures(const snaprelay_stats& from, const snaprelay_stats& to) {
  using Stats = snaprelay_stats;
  // A count of missing packets falls again when one comes late.
  const auto rise = [&](uint64_t Stats::*field) {
    return to.*field > from.*field ? static_cast<double>(to.*field - from.*field) : 0;
  };
  const double missing = rise(&Stats::packets_missing);
  const double payload = rise(&Stats::payload_bytes_received) + rise(&Stats::payload_bytes_sent);
  const double wire = rise(&Stats::wire_bytes_received) + rise(&Stats::wire_bytes_sent);
  std::array<char, 128> line{};
  std::snprintf(line.data(), line.size(), "RTT %.0f ms, loss %.1f%%, saving %.0f%%, %s",
                static_cast<double>(to.rtt_us) / 1000,
                percent(missing, missing + rise(&Stats::packets_received)),
                percent(payload - wire, payload), to.encrypted ? "encrypted" : "not encrypted");
  return line.data();
}

}  // namespace

std::string StatusLine::update(const Sample& sample, std::optional<size_t> columns) {
  const bool connected = sample.status == SNAPRELAY_CONNECTED;
  const bool problem = sample.status < 0 || sample.status == SNAPRELAY_SILENT;
  std::string out;
  if (std::exchange(shown_text_, sample.text) != sample.text && (problem || !problems_only_)) {
    out = erase_live_line() + sample.text + "\n";
  }
  if (!connected || problems_only_) {
    window_.clear();
    return out;
  }
  if (!window_.empty() && sample.at < window_.back().at + kRedrawInterval) return out;
  window_.push_back(sample);
  if (window_.size() > kWindowSamples) window_.pop_front();
  if (window_.size() == 1) return out;

  std::string line = figures(window_.front().stats, sample.stats);
  if (columns) {
    // A line that reached the last column would wrap, and could not be drawn over.
    line.resize(std::min(std::max(line.size(), live_width_), *columns - 1), ' ');
    live_width_ = line.size();
    return out + "\r" + line;
  }
  const bool playing = sample.stats.frames_received > window_.front().stats.frames_received;
  if (!playing || sample.at < next_logged_at_) return out;
  next_logged_at_ = sample.at + kLogInterval;
  return out + line + "\n";
}

std::string StatusLine::finish(const Sample& sample) {
  if (problems_only_ || sample.stats.frames_received == 0) return erase_live_line();
  return erase_live_line() + "In all: " + figures({}, sample.stats) + "\n";
}

std::string StatusLine::erase_live_line() {
  if (live_width_ == 0) return "";
  return "\r" + std::string(std::exchange(live_width_, 0), ' ') + "\r";
}

}  // namespace snaprelay::connect
