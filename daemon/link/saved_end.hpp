#pragma once

#include "link/connection.hpp"

namespace snaprelay::link {

/// What an end takes through a restart. Later versions may only append to its record.
struct SavedEnd {
  struct Session {
    Agreement agreement;
    Counters counters;
  };

  bool server = false;
  ConnectionId id = 0;
  std::optional<Session> session;
  /// A client's handshake was under way after a reset. The server may have a new session at this
  /// address by now, and then sends no second reset.
  bool was_reset = false;
  /// A client's ticket, and the token that it was given for.
  Buffer ticket;
  uint64_t token_hash = 0;
};

Buffer write_saved_end(const SavedEnd& saved);
/// Nothing if the bytes are not such a record, or its versions are not ours.
std::optional<SavedEnd> read_saved_end(Bytes bytes);

}  // namespace snaprelay::link
