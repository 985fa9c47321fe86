#include "link/connection.hpp"

namespace snaprelay::link {

Connection::Connection(Direction outbound, const Agreement& agreement,
                       const std::optional<Counters>& resumed, const Settings& settings,
                       Workspace& workspace, Reporter& reporter)
    : outbound_(outbound),
      agreement_(agreement),
      workspace_(workspace),
      reporter_(reporter),
      mtu_(agreement.terms.mtu),
      sent_(resumed.value_or(Counters{}).next_sent),
      received_(opposite(outbound)),
      profiles_(resumed.value_or(Counters{}).newest_epoch),
      encoder_(outbound, agreement.terms.reference_limit_bytes, workspace, reporter),
      sender_(encoder_, sent_, workspace, reporter),
      receiver_(opposite(outbound), settings, agreement.terms.reference_limit_bytes, workspace,
                reporter),
      first_number_(sent_.next_number()) {
  if (resumed) {
    received_.resume_after(resumed->newest_received);
    receiver_.resume_after(resumed->newest_received);
    announce_restart_at_ = {};
  }
  update(settings);
}

void Connection::update(const Settings& settings) {
  mtu_ = std::clamp<size_t>(settings.mtu, kMinMtu, agreement_.terms.mtu);
  sender_.set_tail_resend(settings.tail_resend);
  const bool told_to_drop = !is_server() && agreement_.terms.drop_late != 0;
  receiver_.set_late(told_to_drop ? Late::drop : settings.late);
  if (is_server()) profiles_.offer(settings.profile);
}

Counters Connection::counters() const {
  return {sent_.next_number(), received_.newest(), profiles_.newest_epoch()};
}

size_t Connection::memory_bytes() const {
  return sizeof(*this) + sent_.memory_bytes() + profiles_.memory_bytes() +
         encoder_.kept().memory_bytes() + sender_.memory_bytes() + receiver_.memory_bytes();
}

void Connection::Cadence::note(Instant now) {
  const Duration since = last == Instant{} ? gap : now - last;
  last = now;
  if (since >= std::chrono::milliseconds(1)) gap += (std::min(since, 2 * kMaxAckWait) - gap) / 8;
}

}  // namespace snaprelay::link
