#pragma once

#include <mutex>
#include <string>
#include <variant>

#include "link/transport/handshake_wire.hpp"
#include "link/transport/refusal.hpp"

// The link carries tokens and tickets, and looks inside neither.
namespace snaprelay::link {

/// A client's token, and the ticket that a server gave for it. Sessions share it, on any thread, so
/// that the ticket outlives the one that got it.
class Token {
 public:
  /// At most kMaxTokenBytes.
  explicit Token(std::string text) : text_(std::move(text)) {}

  const std::string& text() const { return text_; }
  Credentials credentials() const {
    const std::lock_guard lock(mutex_);
    return {Buffer(text_.begin(), text_.end()), ticket_};
  }
  void keep_ticket(Buffer ticket) {
    const std::lock_guard lock(mutex_);
    if (!ticket.empty()) ticket_ = std::move(ticket);
  }

 private:
  const std::string text_;
  mutable std::mutex mutex_;
  Buffer ticket_;
};

/// Decides for a server whom to let in.
class TokenChecker {
 public:
  struct Pass {
    /// Stays on the server: see Endpoint::grant().
    Buffer grant;
    /// Goes to the client. At most kMaxTicketBytes.
    Buffer ticket;
  };

  /// `secret_key` is the one that the client has addressed.
  virtual std::variant<Pass, Refusal> check(const Credentials& credentials,
                                            const Key& secret_key) = 0;

 protected:
  ~TokenChecker() = default;
};

}  // namespace snaprelay::link
