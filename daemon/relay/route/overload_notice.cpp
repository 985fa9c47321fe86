#include "relay/route/overload_notice.hpp"

namespace snaprelay::relay {
namespace {

/// Spells of overload with less than this between them are one in the log.
constexpr Duration kCalmBeforeAllClear = std::chrono::seconds(5);

}  // namespace

uint64_t OverloadNotice::count_shed() const {
  return route_.metrics().relay_drops[static_cast<size_t>(metrics::DropReason::overload)].value();
}

void OverloadNotice::attach() { seen_ = count_shed(); }

void OverloadNotice::update(Instant now) {
  const uint64_t total = count_shed();
  const uint64_t lately = total - std::exchange(seen_, total);
  const size_t worker = route_.worker().index;
  route_.metrics().overloaded.set(lately > 0 ? 1 : 0);
  if (lately > 0) {
    if (shed_ == 0) {
      began_at_ = now;
      route_.log().print(log::Level::warning,
                         "worker {} is overloaded, and leaves out old datagrams to stay current; "
                         "give the relay more CPU or workers, or fewer players",
                         worker);
    }
    shed_ += lately;
    last_shed_at_ = now;
  } else if (shed_ > 0 && now - last_shed_at_ >= kCalmBeforeAllClear) {
    route_.log().print(log::Level::info,
                       "worker {} keeps up again; it left out {} datagrams in {:.1f} s", worker,
                       std::exchange(shed_, 0), to_seconds(last_shed_at_ - began_at_));
  }
}

}  // namespace snaprelay::relay
