#include "link/repair/repair_sender.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <span>

#include "base/assert.hpp"
#include "link/repair/galois.hpp"

namespace snaprelay::link {
namespace {

/// Bounds memory while no ACK comes.
constexpr size_t kMaxFollowedSources = 1024;
/// A packet counts as lost once one this much later has arrived, as in TCP.
constexpr uint64_t kReorderPackets = 3;
/// More rows at once than the peer can hold are of no use.
constexpr double kMostCredit = 16;
/// An ACK brings no more resends than this, so that the end of an outage is not a flood.
constexpr size_t kMostResendsOwed = 32;

}  // namespace

void RepairSender::add_source(PacketNumber number, uint64_t stamp, Instant stamped,
                              Bytes frame_part, Role role, Duration usual_ack_delay, Instant now) {
  if (sent_.size() == kMaxFollowedSources) sent_.pop();
  write_source(stamp, frame_part, source_);
  sources_.add(number, source_, now);
  sent_.push({.number = number,
              .stamped = stamped,
              .sent_at = now,
              .size = static_cast<uint32_t>(source_.size()),
              .role = role});
  const Duration overdue_by = now - unacked_since(now) - usual_ack_delay;
  credit_ =
      std::min(credit_ + policy_.rows_for_source(source_.size(), role.in_chain, overdue_by, now),
               kMostCredit);
  if (credit_ >= 1) owed_since_ = std::min(owed_since_, now);
}

Instant RepairSender::unacked_since(Instant now) const {
  for (Place place = std::max(first_unjudged_, sent_.first()); place != sent_.end(); ++place) {
    if (sent_[place].number > newest_acked_) return sent_[place].sent_at;
  }
  return now;
}

void RepairSender::on_ack(const Ack& ack, PacketNumber newest, Instant now) {
  if (newest < newest_acked_) return;
  newest_acked_ = newest;
  std::bitset<256> lanes_moved_on;
  resends_owed_ = 0;
  for (Place place = sent_.end(); place != sent_.first(); place = place - 1) {
    Sent& sent = sent_[place - 1];
    if (sent.number > newest) continue;
    const std::optional<uint8_t> lane = sent.role.superseded_in;
    if (const uint64_t back = newest - sent.number; back <= ack.reach()) {
      sent.arrived |= ack.arrived(back);
      sent.reported_missing |= !sent.arrived;
      sent.done |= sent.arrived || ack.taken(back) || (lane && lanes_moved_on[*lane]);
      if (lane && ack.taken(back)) lanes_moved_on.set(*lane);
    }
    sent.done |= now - sent.stamped > kRepairHorizon;
    // On a congested line, only a stalled chain is worth a resend: it saves larger frames. Put off,
    // the others would fill the line again all at once.
    sent.done |= sent.reported_missing && !sent.role.in_chain && policy_.congested(now);
    sent.owes_resend = !sent.done && sent.reported_missing && sent.resent_in <= newest &&
                       resends_owed_ < kMostResendsOwed;
    resends_owed_ += sent.owes_resend ? 1 : 0;
  }
  judge(newest, ack.reach());
  while (sent_.first() < first_unjudged_ && sent_[sent_.first()].done) sent_.pop();
  sources_.forget(sent_.empty() ? newest + 1 : sent_[sent_.first()].number, {});
  update_owed(now);
}

void RepairSender::judge(PacketNumber newest, size_t reach) {
  first_unjudged_ = std::max(first_unjudged_, sent_.first());
  for (; first_unjudged_ != sent_.end(); ++first_unjudged_) {
    const Sent& sent = sent_[first_unjudged_];
    if (sent.number > newest) return;
    if (!sent.arrived && newest - sent.number < std::min<uint64_t>(kReorderPackets, reach)) return;
    // Of a packet that fell between two ACKs, nothing is known.
    if (sent.arrived || sent.reported_missing) policy_.on_packet_judged(!sent.arrived);
  }
}

void RepairSender::update_owed(Instant now) {
  if (policy_.yielding(now)) credit_ = 0;
  owed_since_ = credit_ >= 1 || resends_owed_ > 0 ? std::min(owed_since_, now) : kNever;
}

void RepairSender::drop_credit(Instant now) {
  credit_ -= std::floor(credit_);
  update_owed(now);
}

void RepairSender::drop_owed() {
  for (Place place = sent_.first(); resends_owed_ > 0 && place != sent_.end(); ++place) {
    sent_[place].owes_resend = false;
  }
  resends_owed_ = 0;
  credit_ = 0;
  owed_since_ = kNever;
}

RepairSender::Place RepairSender::first_in_reach(PacketNumber carrier) const {
  Place place = sent_.end();
  while (place != sent_.first() && carrier - sent_[place - 1].number <= kRowReach)
    place = place - 1;
  return place;
}

RepairSender::Plan RepairSender::plan_row(PacketNumber carrier, Instant now) const {
  Plan plan;
  if (owed_since_ == kNever) return plan;
  size_t longest_bytes = 0;
  for (Place place = first_in_reach(carrier); place != sent_.end(); ++place) {
    const Sent& sent = sent_[place];
    if (sent.done || now - sent.stamped > kRepairHorizon || !sources_.find(sent.number)) continue;
    const size_t bit = carrier - 1 - sent.number;
    if (sent.owes_resend) return {Coverage().set(bit), sent.size, true};
    plan.coverage.set(bit);
    if (sent.covers < policy_.covers_wanted(sent.role.in_chain))
      plan.sum_bytes = std::max<size_t>(plan.sum_bytes, sent.size);
    longest_bytes = std::max<size_t>(longest_bytes, sent.size);
  }
  if (credit_ < 1) return {};
  // Rows beyond the usual number are for several losses, which may be of any size.
  if (plan.sum_bytes == 0) plan.sum_bytes = longest_bytes;
  return plan;
}

size_t RepairSender::next_row_bytes(PacketNumber carrier, Instant now) const {
  const Plan plan = plan_row(carrier, now);
  return plan.sum_bytes == 0 ? 0 : row_bytes(plan.coverage, plan.sum_bytes);
}

bool RepairSender::write_rows(PacketNumber carrier, size_t room_bytes, Buffer& packet,
                              Instant now) {
  const size_t end = packet.size() + room_bytes;
  size_t index = 0;
  for (size_t previous_at = 0; owed_since_ != kNever && index < kMaxRowsPerPacket; ++index) {
    const Plan plan = plan_row(carrier, now);
    if (plan.sum_bytes == 0) drop_owed();
    if (plan.sum_bytes == 0 || packet.size() + row_bytes(plan.coverage, plan.sum_bytes) > end)
      break;
    if (index > 0) mark_more_rows(packet[previous_at]);
    previous_at = packet.size();
    write_row(plan, index, carrier, packet);
    update_owed(now);
  }
  return index > 0;
}

void RepairSender::write_row(const Plan& plan, size_t index, PacketNumber carrier, Buffer& packet) {
  Writer out(packet);
  write_row_head(plan.coverage, plan.sum_bytes, out);
  packet.resize(packet.size() + plan.sum_bytes);
  const std::span<uint8_t> sum = std::span(packet).last(plan.sum_bytes);
  for (Place place = first_in_reach(carrier); place != sent_.end(); ++place) {
    Sent& sent = sent_[place];
    const size_t bit = carrier - 1 - sent.number;
    if (!plan.coverage[bit]) continue;
    const std::optional<Bytes> source = sources_.find(sent.number);
    SNAPRELAY_ASSERT(source.has_value());
    galois::add_scaled(sum, *source, row_weight(carrier, index, bit));
    if (sent.size <= sum.size() && sent.covers < UINT8_MAX) ++sent.covers;
    if (plan.resend) {
      sent.resent_in = carrier;
      sent.owes_resend = false;
      --resends_owed_;
    }
  }
  if (!plan.resend) credit_ -= 1;
}

}  // namespace snaprelay::link
