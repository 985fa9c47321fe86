#include "link/transport/path_mtu.hpp"

#include <algorithm>
#include <utility>

namespace snaprelay::link {
namespace {

using namespace std::chrono_literals;

/// A last frame and its two resends, so that one frame in a black hole starts a search.
constexpr size_t kSuspectLosses = 3;
/// A size is out of reach after this many lost probes, as in RFC 8899.
constexpr ptrdiff_t kProbeTries = 3;
/// Lowering the MTU by mistake cuts frames up on a lossy path, so it takes one loss more.
constexpr ptrdiff_t kLossesToLower = 4;
/// Three probes quarter the range, which finds the exact size in five rounds.
constexpr size_t kRangeParts = 4;
/// Keeps a round from filling a slow line's queue.
constexpr Duration kProbeGap = 15ms;
/// The same while frames get through. A line that they nearly fill needs several times a large
/// packet's delay to make up for each probe.
constexpr Duration kLeastGentleGap = 45ms;
constexpr Duration kLongestGentleGap = 160ms;
constexpr int kDelaysPerGentleGap = 6;
/// A probe takes a slow line for as long as dozens of small frames. Unless this end's packets are
/// large too, it waits for such a pause in them, or until a frame needs it.
constexpr Duration kPause = 250ms;
/// A round without any answer for this many timeouts met an outage, and shows nothing.
constexpr int kRoundTimeouts = 4;
/// Leaves the line to the first frames, and spares a session that only asks one question.
constexpr Duration kFirstSearchDelay = 1s;
constexpr Duration kLeastSearchGap = 1s;
/// One probe this often notices that the path has grown: soon while frames are being cut up, and
/// otherwise seldom. A new limit may be due to chance or to a path in flux, so the gap starts short
/// and doubles.
constexpr Duration kEagerRaiseGap = 1500ms;
constexpr Duration kIdleRaiseGap = 120s;

}  // namespace

void PathMtu::set_ceiling(size_t ceiling) {
  if (ceiling == ceiling_) return;
  ceiling_ = ceiling;
  mtu_ = std::min(mtu_, ceiling);
  limit_ = 0;
  search_.reset();
  suspects_.clear();
}

void PathMtu::on_arrived(PacketNumber number, size_t bytes, bool probe, Instant now) {
  first_arrival_at_ = std::min(first_arrival_at_, now);
  proved_ = std::max(proved_, bytes);
  std::erase_if(suspects_, [&](size_t lost) { return lost <= bytes; });
  if (!search_ || number < search_->first) return;
  Search& search = *search_;
  if (probe && number >= search.round_first) --search.unanswered;
  search.passed = std::max(search.passed, std::min(bytes, ceiling_));
  if (std::erase_if(search.failed, [&](size_t failed) { return failed <= search.passed; }) > 0) {
    search.retries_goal = true;
  }
  mtu_ = std::max(mtu_, search.passed);
  // A limit that proved wrong is measured again, whatever the frames need.
  wants_more_ |= limit_ != 0 && mtu_ > limit_;
  if (search.passed >= search.goal) finish(now);
}

// It falls at once and rises slowly, which leaves most jitter out.
void PathMtu::on_delay(size_t bytes, Duration delay) {
  if (bytes > kMinMtu) large_delay_ = std::min(delay, large_delay_ + (delay - large_delay_) / 2);
}

size_t PathMtu::safe_size(Duration timeout, Instant now) const {
  return now - unproved_sent_at_ < timeout ? std::min(proved_, mtu_) : mtu_;
}

void PathMtu::on_probe_lost(PacketNumber number, size_t bytes) {
  if (!search_ || number < search_->round_first) return;
  --search_->unanswered;
  if (bytes > search_->passed) search_->failed.push_back(bytes);
}

void PathMtu::on_probe_unreported(PacketNumber number) {
  if (!search_ || number < search_->round_first) return;
  --search_->unanswered;
  search_->deciding = 0;
}

void PathMtu::on_large_packet_lost(size_t bytes) {
  if (bytes > kMinMtu && bytes <= mtu_ && suspects_.size() < kSuspectLosses) {
    suspects_.push_back(bytes);
  }
}

Instant PathMtu::start_deadline() const {
  if (suspects_.size() == kSuspectLosses) return last_search_at_ + kLeastSearchGap;
  if (mtu_ == ceiling_ || first_arrival_at_ == kNever) return kNever;
  if (wants_more_) return last_search_at_ + (limit_ == 0 ? kLeastSearchGap : kEagerRaiseGap);
  const Instant due = last_search_at_ == Instant{} ? first_arrival_at_ + kFirstSearchDelay
                                                   : last_search_at_ + raise_gap_;
  return sends_large_ ? due : std::max(due, last_sent_at_ + kPause);
}

Instant PathMtu::deadline() const {
  if (!search_) return start_deadline();
  if (!search_->unsent.empty()) return search_->next_probe_at;
  return search_->unanswered == 0 ? Instant{} : search_->give_up_at;
}

void PathMtu::start(PacketNumber first) {
  Search& search = search_.emplace(Search{.goal = ceiling_, .first = first, .passed = kMinMtu});
  if (suspects_.size() == kSuspectLosses) {
    search.goal = *std::ranges::max_element(suspects_);
    suspects_.clear();
    wants_more_ = true;
  } else if (limit_ == mtu_) {
    search.passed = mtu_;
    search.failed = {mtu_ + 1};
  }
}

bool PathMtu::plan_round(Search& search) {
  const auto too_small = [&](size_t failed) { return failed <= mtu_; };
  if (std::ranges::count_if(search.failed, too_small) >= kLossesToLower) {
    mtu_ = proved_ = search.passed;
    search.goal = ceiling_;
  }
  const bool retries_goal = std::exchange(search.retries_goal, false);
  if (search.failed.empty()) {
    search.unsent = {search.goal};
    return true;
  }
  const size_t low = search.passed;
  const size_t high = *std::ranges::min_element(search.failed);
  if (high == low + 1) {
    // Earlier losses may be of a path that has changed since, so the last round alone decides. One
    // loss is enough to bear out the limit that is known.
    if (std::exchange(search.deciding, high) == high) return false;
    search.unsent.assign(low == limit_ && low == mtu_ ? 1 : kProbeTries, high);
    return true;
  }
  if (low < mtu_ && mtu_ < high) {
    search.unsent.push_back(mtu_);
  } else {
    for (size_t part = 1; part < kRangeParts; ++part) {
      const size_t bytes = low + (high - low) * part / kRangeParts;
      if (bytes > (search.unsent.empty() ? low : search.unsent.back())) {
        search.unsent.push_back(bytes);
      }
    }
  }
  // One loss is more often chance than the path's limit.
  const bool few_tries = std::ranges::count(search.failed, high) < kProbeTries;
  if (few_tries && (high == search.goal || high <= mtu_)) search.unsent.push_back(high);
  if (retries_goal && search.unsent.back() != search.goal) search.unsent.push_back(search.goal);
  return true;
}

void PathMtu::finish(Instant now) {
  if (mtu_ == ceiling_) limit_ = 0;
  raise_gap_ = limit_ == 0 ? kIdleRaiseGap : std::min(2 * raise_gap_, kIdleRaiseGap);
  search_.reset();
  std::erase_if(suspects_, [&](size_t lost) { return lost > mtu_; });
  wants_more_ = false;
  last_search_at_ = now;
}

bool PathMtu::goes_on(Search& search, Instant now) {
  if (search.unanswered > 0) {
    // An outage cut it short, so what was wanted still is.
    const bool wanted = wants_more_;
    finish(now);
    wants_more_ = wanted;
  } else if (search.round_first && !search.failed.empty() && !wants_more_) {
    finish(now);
  } else if (!plan_round(search)) {
    const bool is_new = std::exchange(limit_, mtu_) != mtu_;
    finish(now);
    if (is_new) raise_gap_ = kEagerRaiseGap;
  }
  return search_.has_value();
}

std::optional<size_t> PathMtu::next_probe(PacketNumber number, Duration timeout, Instant now) {
  if (deadline() > now) return std::nullopt;
  if (!search_) start(number);
  Search& search = search_.value();
  if (search.unsent.empty()) {
    if (!goes_on(search, now)) return std::nullopt;
    search.round_first = number;
  }
  const size_t bytes = search.unsent.back();
  search.unsent.pop_back();
  ++search.unanswered;
  const Duration gentle_gap =
      std::clamp(kDelaysPerGentleGap * large_delay_, kLeastGentleGap, kLongestGentleGap);
  search.next_probe_at = now + (search.passed >= mtu_ ? gentle_gap : kProbeGap);
  search.give_up_at = now + kRoundTimeouts * timeout;
  return bytes;
}

}  // namespace snaprelay::link
