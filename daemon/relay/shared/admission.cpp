#include "relay/shared/admission.hpp"

namespace snaprelay::relay {
namespace {

/// An IPv6 subscriber has a whole /64 to pick addresses from.
net::Ip subscriber_network(net::Ip ip) {
  if (!ip.is_v4()) std::fill(ip.bytes.begin() + 8, ip.bytes.end(), 0);
  return ip;
}

}  // namespace

Admission::Slot::~Slot() {
  if (admission_ == nullptr) return;
  const std::lock_guard lock(admission_->mutex_);
  const auto count = admission_->per_network_.find(entry_->network);
  if (--count->second == 0) admission_->per_network_.erase(count);
  entry_->list->erase(entry_);
}

// Only the session's own worker reads the pointer.
void Admission::Slot::assign(Holder& holder) { entry_->holder = &holder; }

void Admission::Slot::settle() {
  const std::lock_guard lock(admission_->mutex_);
  if (entry_->list == &admission_->unsettled_) transfer(entry_, admission_->settled_);
}

void Admission::set_limits(const config::Route& route) {
  const std::lock_guard lock(mutex_);
  max_sessions_ = route.max_sessions;
  max_per_network_ = route.max_sessions_per_address;
  if (max_per_second_ != route.max_new_sessions_per_second) {
    max_per_second_ = route.max_new_sessions_per_second;
    newcomers_ = TokenBucket(max_per_second_, max_per_second_);
  }
}

Admission::Decision Admission::admit(const net::Ip& client, size_t worker, Instant now) {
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
  return {.slot = add(network, worker), .evicted_from = evicted_from};
}

Admission::Slot Admission::readmit(const net::Ip& client, size_t worker) {
  const std::lock_guard lock(mutex_);
  return add(subscriber_network(client), worker);
}

std::optional<size_t> Admission::evict_for(const Slot& keep) {
  const std::lock_guard lock(mutex_);
  if (unsettled_.empty() || &unsettled_.front() == &*keep.entry_) return std::nullopt;
  return evict_oldest();
}

Admission::Holder* Admission::next_evicted(size_t worker) {
  const std::lock_guard lock(mutex_);
  // A slot can be evicted while its session is still being opened.
  for (const Entry& entry : evicted_[worker]) {
    if (entry.holder != nullptr) return entry.holder;
  }
  return nullptr;
}

size_t Admission::size() const {
  const std::lock_guard lock(mutex_);
  return settled_.size() + unsettled_.size();
}

Admission::Slot Admission::add(const net::Ip& network, size_t worker) {
  ++per_network_[network];
  return {this, unsettled_.insert(unsettled_.end(), {network, worker, &unsettled_})};
}

size_t Admission::evict_oldest() {
  const size_t worker = unsettled_.front().worker;
  transfer(unsettled_.begin(), evicted_[worker]);
  return worker;
}

void Admission::transfer(Entries::iterator entry, Entries& to) {
  to.splice(to.end(), *entry->list, entry);
  entry->list = &to;
}

}  // namespace snaprelay::relay
