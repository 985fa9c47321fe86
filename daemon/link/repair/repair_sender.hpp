#pragma once

#include <optional>

#include "link/repair/repair_policy.hpp"
#include "link/repair/source_log.hpp"
#include "link/transport/wire.hpp"

namespace snaprelay::link {

/// Follows each source until an ACK shows that the peer has it, and writes the rows that cover it:
/// some ahead of time, and one of its own whenever an ACK shows it missing.
class RepairSender {
 public:
  /// What the frame's fate means for its source.
  struct Role {
    /// A later frame is, or may be, chained to it.
    bool in_chain = false;
    /// The lane, if a later frame of it makes this one worthless.
    std::optional<uint8_t> superseded_in;
  };
  /// `stamp` is as in the packet's header, and `stamped` the time that it stands for.
  void add_source(PacketNumber number, uint64_t stamp, Instant stamped, Bytes frame_part, Role role,
                  Duration usual_ack_delay, Instant now);
  void on_ack(const Ack& ack, PacketNumber newest, Instant now);

  /// Appends the rows that are owed and fit. True if there were any.
  bool write_rows(PacketNumber carrier, size_t room_bytes, Buffer& packet, Instant now);
  /// What the next row that is owed would take; 0 if none is.
  size_t next_row_bytes(PacketNumber carrier, Instant now) const;
  /// Since when rows have been owed, or kNever.
  Instant owed_since() const { return owed_since_; }
  size_t rows_owed() const { return resends_owed_ + static_cast<size_t>(credit_); }
  bool owes_resend() const { return resends_owed_ > 0; }
  /// Gives up the rows that were earned ahead of time and found no room.
  void drop_credit(Instant now);
  /// The rows that are owed cannot be sent.
  void drop_owed();

  RepairPolicy& policy() { return policy_; }
  size_t memory_bytes() const { return sent_.capacity_bytes() + sources_.memory_bytes(); }

 private:
  using Place = Serial<struct SentSourceTag>;

  struct Sent {
    PacketNumber number;
    Instant stamped;
    Instant sent_at;
    /// The last packet with a row for it alone.
    PacketNumber resent_in;
    uint32_t size = 0;
    Role role;
    /// How many rows have covered it in full.
    uint8_t covers = 0;
    bool arrived = false;
    bool reported_missing = false;
    /// The peer has it, or has no use for it.
    bool done = false;
    bool owes_resend = false;
  };
  struct Plan {
    Coverage coverage;
    size_t sum_bytes = 0;
    bool resend = false;
  };

  /// The place of the oldest source that a row of that packet could cover.
  Place first_in_reach(PacketNumber carrier) const;
  Plan plan_row(PacketNumber carrier, Instant now) const;
  void write_row(const Plan& plan, size_t index, PacketNumber carrier, Buffer& packet);
  /// When the oldest source that no ACK has reached was sent; `now` if there is none.
  Instant unacked_since(Instant now) const;
  void judge(PacketNumber newest, size_t reach);
  void update_owed(Instant now);

  RepairPolicy policy_;
  Ring<Sent, Place> sent_;
  Place first_unjudged_;
  SourceLog sources_;
  Buffer source_;
  /// Rows earned and not yet sent.
  double credit_ = 0;
  size_t resends_owed_ = 0;
  Instant owed_since_ = kNever;
  PacketNumber newest_acked_;
};

}  // namespace snaprelay::link
