#pragma once

#include "relay/route/route.hpp"

namespace snaprelay::relay {

/// A forward or decode route: it listens for a game's own datagrams, and any of them opens a
/// session.
class PlainRoute final : public Route {
 public:
  using Route::Route;

 private:
  void dispatch(const Arrival& arrival, Instant now) override;
  std::unique_ptr<session::Session> revive(const SavedSession& saved, Instant now) override;
  std::unique_ptr<session::Session> make_session(Bytes saved_link, Instant now);
};

}  // namespace snaprelay::relay
