#include "relay/shared/ledger.hpp"

namespace snaprelay::relay {
namespace {

/// An IPv6 subscriber has a whole /64 to pick addresses from.
net::Ip subscriber_network(net::Ip ip) {
  if (!ip.is_v4()) std::fill(ip.bytes.begin() + 8, ip.bytes.end(), 0);
  return ip;
}

}  // namespace

Ledger::Seat::~Seat() {
  if (ledger_ == nullptr) return;
  const std::lock_guard lock(ledger_->mutex_);
  const auto count = ledger_->per_network_.find(entry_->network);
  if (--count->second == 0) ledger_->per_network_.erase(count);
  entry_->list->erase(entry_);
}

// Only the session's own worker reads the pointer.
void Ledger::Seat::assign(Session& session) { entry_->session = &session; }

void Ledger::Seat::settle() {
  const std::lock_guard lock(ledger_->mutex_);
  if (entry_->list == &ledger_->unsettled_) transfer(entry_, ledger_->settled_);
}

void Ledger::set_limits(const config::Route& route) {
  const std::lock_guard lock(mutex_);
  max_sessions_ = route.max_sessions;
  max_per_network_ = route.max_sessions_per_address;
  if (max_per_second_ != route.max_new_sessions_per_second) {
    max_per_second_ = route.max_new_sessions_per_second;
    newcomers_ = TokenBucket(max_per_second_, max_per_second_);
  }
}

Ledger::Admission Ledger::admit(const net::Ip& client, size_t worker, Instant now) {
  using metrics::DropReason;
  const net::Ip network = subscriber_network(client);
  const std::lock_guard lock(mutex_);
  // First, so that one address at its limit uses up nothing that others need.
  if (const auto count = per_network_.find(network);
      max_per_network_ != 0 && count != per_network_.end() && count->second >= max_per_network_) {
    return {.refusal = DropReason::source_session_limit};
  }
  if (max_sessions_ != 0 && settled_.size() >= max_sessions_) {
    return {.refusal = DropReason::session_limit};
  }
  if (max_per_second_ != 0 && !newcomers_.take(now)) return {.refusal = DropReason::session_rate};

  std::optional<size_t> evicted_from;
  if (max_sessions_ != 0 && settled_.size() + unsettled_.size() >= max_sessions_) {
    evicted_from = evict_oldest();
  }
  return {.seat = add(network, worker), .evicted_from = evicted_from};
}

Ledger::Seat Ledger::readmit(const net::Ip& client, size_t worker) {
  const std::lock_guard lock(mutex_);
  return add(subscriber_network(client), worker);
}

std::optional<size_t> Ledger::evict_for(const Seat& keep) {
  const std::lock_guard lock(mutex_);
  if (unsettled_.empty() || &unsettled_.front() == &*keep.entry_) return std::nullopt;
  return evict_oldest();
}

Session* Ledger::next_evicted(size_t worker) {
  const std::lock_guard lock(mutex_);
  // A seat can be evicted while its session is still being opened.
  for (const Entry& entry : evicted_[worker]) {
    if (entry.session != nullptr) return entry.session;
  }
  return nullptr;
}

size_t Ledger::size() const {
  const std::lock_guard lock(mutex_);
  return settled_.size() + unsettled_.size();
}

Ledger::Seat Ledger::add(const net::Ip& network, size_t worker) {
  ++per_network_[network];
  return {this, unsettled_.insert(unsettled_.end(), {network, worker, &unsettled_})};
}

size_t Ledger::evict_oldest() {
  const size_t worker = unsettled_.front().worker;
  transfer(unsettled_.begin(), evicted_[worker]);
  return worker;
}

void Ledger::transfer(Entries::iterator entry, Entries& to) {
  to.splice(to.end(), *entry->list, entry);
  entry->list = &to;
}

}  // namespace snaprelay::relay
