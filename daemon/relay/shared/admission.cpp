#include "relay/shared/admission.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "link/acceptor.hpp"

namespace snaprelay::relay {

net::Ip subscriber_network(net::Ip ip) {
  if (!ip.is_v4()) std::fill(ip.bytes.begin() + 8, ip.bytes.end(), 0);
  return ip;
}

std::string key_name(uint32_t key_id) {
  return key_id == 0 ? "unknown" : fmt::format("{:08x}", key_id);
}

Admission::Slot::~Slot() {
  if (admission_ == nullptr) return;
  const std::lock_guard lock(admission_->mutex_);
  const auto count = admission_->per_network_.find(entry_->network);
  if (--count->second == 0) admission_->per_network_.erase(count);
  admission_->forget_token(entry_);
  admission_->forget_key(*entry_);
  entry_->list->erase(entry_);
}

// Only the session's own worker reads the pointer.
void Admission::Slot::assign(Holder& holder) { entry_->holder = &holder; }

void Admission::Slot::settle() {
  const std::lock_guard lock(admission_->mutex_);
  if (entry_->list == &admission_->unsettled_) transfer(entry_, admission_->settled_);
}

std::optional<size_t> Admission::Slot::count_against(uint64_t token_id, size_t limit,
                                                     Instant opened_at) {
  const std::lock_guard lock(admission_->mutex_);
  admission_->forget_token(entry_);
  // One that is on its way out must not take another with it.
  if (entry_->list == &admission_->evicted_[entry_->worker]) return std::nullopt;
  std::optional<size_t> evicted_from;
  const auto [first, last] = admission_->by_token_.equal_range(token_id);
  if (static_cast<size_t>(std::distance(first, last)) >= limit) {
    const Entries::iterator oldest =
        std::min_element(first, last, [](const auto& a, const auto& b) {
          return a.second->opened_at < b.second->opened_at;
        })->second;
    admission_->evict(oldest, metrics::CloseReason::replaced);
    evicted_from = oldest->worker;
  }
  entry_->token_id = token_id;
  entry_->opened_at = opened_at;
  admission_->by_token_.emplace(token_id, entry_);
  return evicted_from;
}

void Admission::Slot::use_key(uint32_t key_id) {
  const std::lock_guard lock(admission_->mutex_);
  admission_->forget_key(*entry_);
  entry_->key_id = key_id;
  ++admission_->per_key_[key_id];
}

void Admission::Slot::evict(metrics::CloseReason reason) {
  const std::lock_guard lock(admission_->mutex_);
  admission_->evict(entry_, reason);
}

metrics::CloseReason Admission::Slot::eviction_reason() const {
  const std::lock_guard lock(admission_->mutex_);
  return entry_->eviction_reason;
}

void Admission::set_limits(const config::Route& route) {
  std::vector<uint32_t> keys;
  keys.reserve(2);
  for (const link::Key& key : route.secret_keys)
    keys.push_back(link::key_id_of(link::public_key_of(key)));
  for (const auto& key : {route.link.server_key, route.link.second_server_key}) {
    if (key) keys.push_back(link::key_id_of(*key));
  }
  const std::lock_guard lock(mutex_);
  configured_keys_ = std::move(keys);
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

std::map<std::string, size_t> Admission::sessions_by_key() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, size_t> counts;
  for (const uint32_t key_id : configured_keys_) counts[key_name(key_id)] = 0;
  for (const auto& [key_id, count] : per_key_) counts[key_name(key_id)] = count;
  return counts;
}

Admission::Slot Admission::add(const net::Ip& network, size_t worker) {
  ++per_network_[network];
  return {this, unsettled_.insert(unsettled_.end(), {network, worker, &unsettled_})};
}

size_t Admission::evict_oldest() {
  const size_t worker = unsettled_.front().worker;
  evict(unsettled_.begin(), metrics::CloseReason::evicted);
  return worker;
}

void Admission::evict(Entries::iterator entry, metrics::CloseReason reason) {
  forget_token(entry);
  entry->eviction_reason = reason;
  transfer(entry, evicted_[entry->worker]);
}

void Admission::forget_token(Entries::iterator entry) {
  const std::optional<uint64_t> token_id = std::exchange(entry->token_id, std::nullopt);
  if (!token_id) return;
  const auto [first, last] = by_token_.equal_range(*token_id);
  by_token_.erase(
      std::find_if(first, last, [&](const auto& each) { return each.second == entry; }));
}

void Admission::forget_key(Entry& entry) {
  const std::optional<uint32_t> key_id = std::exchange(entry.key_id, std::nullopt);
  if (key_id && --per_key_[*key_id] == 0) per_key_.erase(*key_id);
}

void Admission::transfer(Entries::iterator entry, Entries& to) {
  to.splice(to.end(), *entry->list, entry);
  entry->list = &to;
}

}  // namespace snaprelay::relay
