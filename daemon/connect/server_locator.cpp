#include "connect/server_locator.hpp"

#include <algorithm>

#include "client/failure.hpp"

namespace snaprelay::connect {

ServerLocator::ServerLocator(std::vector<Address> addresses, Resolve resolve, HasRoute has_route)
    : addresses_(std::move(addresses)),
      resolve_(std::move(resolve)),
      has_route_(std::move(has_route)) {
  const auto first = std::find_if(addresses_.begin(), addresses_.end(), has_route_);
  client::require(first != addresses_.end(), SNAPRELAY_ERROR_SOCKET);
  current_ = *first;
}

void ServerLocator::on_silence(Instant now) {
  if (now < next_try_at_) return;
  next_try_at_ = now + kRetryInterval;
  take_lookup();
  choose_again();
  if (resolve_ && !lookup_.valid()) lookup_ = std::async(std::launch::async, resolve_);
}

void ServerLocator::take_lookup() {
  if (!lookup_.valid() || lookup_.wait_for(Duration::zero()) != std::future_status::ready) return;
  try {
    addresses_ = lookup_.get();
  } catch (const client::Failure&) {
    // Without a name server, the addresses that we know are the best guess.
  }
}

void ServerLocator::choose_again() {
  std::vector<Address> candidates = addresses_;
  const auto own = std::find(candidates.begin(), candidates.end(), current_);
  if (own != candidates.end()) {
    // Another address of the name may be another match, so one that has answered is waited for.
    if (answered_ && has_route_(current_)) return;
    std::rotate(candidates.begin(), own + 1, candidates.end());
  }
  const auto next = std::find_if(candidates.begin(), candidates.end(), has_route_);
  if (next == candidates.end() || *next == current_) return;
  current_ = *next;
  answered_ = false;
}

}  // namespace snaprelay::connect
