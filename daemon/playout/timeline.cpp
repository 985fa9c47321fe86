#include "playout/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/assert.hpp"
#include "playout/motion.hpp"
#include "playout/pieces.hpp"

namespace snaprelay::playout {
namespace {

using std::chrono::milliseconds;

/// Without a game clock, the pieces of a snapshot leave within this, or a quarter of a tick.
constexpr Duration kPieceSpread = milliseconds(2);
/// A snapshot's size hovers about the limit of one datagram for seconds at a time.
constexpr int kSplitMemorySnapshots = 256;
/// An entity is carried on for this long, or three ticks. Bursts of loss are rarely longer.
constexpr Duration kLongestCarry = milliseconds(250);
/// An overloaded relay or a full line leaves no frame out for longer than this, or three ticks.
constexpr Duration kLongestShedding = milliseconds(250);

}  // namespace

Timeline::Placed Timeline::add(Snapshot piece, const Delivery& delivery, Duration interval) {
  interval_ = interval;
  Placed placed;
  if (const std::optional<size_t> same = find_same_tick(piece, delivery)) {
    add_piece(*same, std::move(piece), delivery, placed);
  } else if (split_for_ > 0 && past_ && delivery.sent_before(entries_[0].deliveries[0])) {
    // Most likely a piece of what has left the screen, and then no step of the cadence.
    placed.moment = std::min(delivery.sent_at, past_->snapshot().moment);
    return placed;
  } else {
    placed.moment = piece.moment = cadence_.place(delivery, piece.tick, losses_);
    if (!empty() && placed.moment < (*this)[0].moment) return placed;
    size_t index = size();
    while (index > 0 && (*this)[index - 1].moment > placed.moment) --index;
    piece.scale_declared_rates(cadence_.game_speed());
    Entry& entry = *entries_.emplace(entries_.begin() + static_cast<ptrdiff_t>(index));
    entry.pieces.push_back(std::move(piece));
    entry.deliveries.push_back(delivery);
    placed.index = index;
    split_for_ -= split_for_ > 0;
  }

  // The snapshot before may now be known to be whole, or what jumped in it to have moved.
  size_t index = placed.index.value();
  index -= index > 0 && (split_for_ > 0 || (*this)[index - 1].has_doubtful_jumps);
  // Rates and the signs of rotations pass from each snapshot to the next.
  for (; index < size(); ++index) {
    join(index, placed);
    link(index);
  }
  return placed;
}

void Timeline::drop_front() {
  SNAPRELAY_ASSERT(size() > 1);
  past_ = std::move(entries_.front());
  entries_.pop_front();
}

size_t Timeline::memory_bytes() const {
  size_t bytes = 0;
  for (const Entry& entry : entries_) {
    for (const Snapshot& piece : entry.pieces) bytes += piece.memory_bytes();
    if (entry.joined) bytes += entry.joined->memory_bytes();
  }
  return bytes;
}

double Timeline::tick_at(Duration age) const {
  double speed = cadence_.game_speed();
  if (const auto game = size() > 1 ? game_time(entries_[0], entries_[1]) : std::nullopt) {
    const Duration gap = std::max((*this)[1].moment - (*this)[0].moment, Duration(1));
    speed = to_seconds(*game) / to_seconds(gap);
  }
  return fields_.clock.value().after((*this)[0].tick, speed * to_seconds(age));
}

const Timeline::Entry* Timeline::before(size_t index) const {
  return index > 0 ? &entries_[index - 1] : past_ ? &*past_ : nullptr;
}

std::optional<size_t> Timeline::find_same_tick(const Snapshot& piece,
                                               const Delivery& delivery) const {
  const auto is_same = [&](const Entry& entry) {
    if (fields_.clock) return entry.snapshot().tick == piece.tick;
    const Duration apart = std::chrono::abs(delivery.sent_at - entry.deliveries[0].sent_at);
    return apart <= std::max(kPieceSpread, interval_ / 4) &&
           overlap(fields_, entry.snapshot(), piece).mostly_new();
  };
  // The pieces of one tick leave in a row, so only the snapshots on either side can be its own.
  size_t next = size();
  while (next > 0 && delivery.sent_before(entries_[next - 1].deliveries[0])) --next;
  if (next > 0 && is_same(entries_[next - 1])) return next - 1;
  if (next < size() && is_same(entries_[next])) return next;
  return std::nullopt;
}

void Timeline::add_piece(size_t index, Snapshot piece, const Delivery& delivery, Placed& placed) {
  Entry& entry = entries_[index];
  placed.index = index;
  placed.first = false;
  placed.moment = piece.moment = entry.snapshot().moment;
  if (index == 0) placed.old_front = entry.snapshot();
  piece.scale_declared_rates(cadence_.game_speed());

  const Overlap shared = overlap(fields_, entry.snapshot(), piece);
  const Duration apart = delivery.sent_at - entry.deliveries.back().sent_at;
  const bool belongs = shared.entities > 0 ? shared.mostly_new() : apart <= kPieceSpread;
  if (!belongs) {
    placed.stands_still = true;
    if (delivery.sent_before(entry.deliveries.back())) return;
    // The other pieces stay until their own new states come.
    size_t i = entry.pieces.size();
    while (i-- > 0) {
      if (overlap(fields_, entry.pieces[i], piece).mostly_new()) continue;
      entry.pieces.erase(entry.pieces.begin() + static_cast<ptrdiff_t>(i));
      entry.deliveries.erase(entry.deliveries.begin() + static_cast<ptrdiff_t>(i));
    }
  }
  if (entry.pieces.size() == kMaxPieces) return;
  ptrdiff_t place = std::ssize(entry.pieces);
  while (place > 0 && delivery.sent_before(entry.deliveries[place - 1])) --place;
  entry.pieces.insert(entry.pieces.begin() + place, std::move(piece));
  entry.deliveries.insert(entry.deliveries.begin() + place, delivery);
  entry.joined_pieces = 0;
  if (entry.pieces.size() > 1) split_for_ = kSplitMemorySnapshots;
}

bool Timeline::may_lack_a_piece(size_t index) const {
  const Entry& entry = entries_[index];
  const Entry* previous = before(index);
  if (split_for_ == 0 || !previous) return false;
  const bool is_last = index + 1 == size();
  const Delivery& until = is_last ? entry.deliveries.back() : entries_[index + 1].deliveries[0];
  // Numbers of this snapshot's own pieces are not missing.
  uint64_t after = previous->deliveries.back().number;
  uint64_t lost = 0;
  for (const Delivery& delivery : entry.deliveries) {
    lost = std::max(lost, losses_.between(std::exchange(after, delivery.number), delivery.number));
  }
  if (!is_last) lost = std::max(lost, losses_.between(after, until.number));
  if (lost != Losses::kUnknown && (lost > 0 || !is_last)) return lost > 0;
  return entry.pieces.size() < previous->pieces.size() + previous->carries;
}

void Timeline::join(size_t index, Placed& placed) {
  Entry& entry = entries_[index];
  const bool carries = may_lack_a_piece(index);
  if (!carries && !entry.carries && entry.joined_pieces == entry.pieces.size()) return;
  if (index == 0 && !placed.old_front) placed.old_front = entry.snapshot();
  const Duration moment = entry.pieces[0].moment;
  Carry carry;
  Buffer moved;
  if (carries) {
    const Snapshot& previous = before(index)->snapshot();
    carry = {&previous, {}, moment - previous.moment, std::max(kLongestCarry, 3 * interval_)};
    std::vector<double> numbers;
    project(fields_, previous, carry.gap, numbers);
    previous.write(fields_, numbers, moved);
    carry.moved = moved;
  }
  entry.carries = carries;
  entry.joined_pieces = entry.pieces.size();
  entry.joined.reset();
  if (carries || entry.pieces.size() > 1) entry.joined = join_pieces(fields_, entry.pieces, carry);
  if (!entry.joined) return;
  entry.joined->moment = moment;
  entry.joined->scale_declared_rates(cadence_.game_speed());
}

std::optional<Duration> Timeline::game_time(const Entry& from, const Entry& to) const {
  if (!fields_.clock) return std::nullopt;
  return fields_.clock->elapsed(from.snapshot().tick, to.snapshot().tick,
                                to.deliveries[0].sent_at - from.deliveries[0].sent_at);
}

Gap Timeline::gap_between(const Entry& from, const Entry& to) const {
  Gap gap{.length = to.snapshot().moment - from.snapshot().moment};
  if (const std::optional<Duration> game = game_time(from, to)) {
    gap.length = from_seconds(to_seconds(*game) / cadence_.game_speed());
  }
  gap.tick = std::max(interval_ > Duration{} ? interval_ : gap.length, Duration(1));
  const double unseen =
      std::max(std::round(to_seconds(gap.length) / to_seconds(gap.tick)) - 1, 0.0);
  if (unseen == 0) return gap;
  const uint64_t lost = losses_.between(from.deliveries.back().number, to.deliveries[0].number);
  const bool is_short = gap.length <= std::max(kLongestShedding, 3 * gap.tick);
  if (is_short || lost != Losses::kUnknown) gap.lost = std::min(unseen, static_cast<double>(lost));
  if (is_short) gap.left_out = unseen - gap.lost;
  return gap;
}

void Timeline::link(size_t index) {
  Entry& entry = entries_[index];
  Entry* previous = index > 0 ? &entries_[index - 1] : past_ ? &*past_ : nullptr;
  if (!previous) return;
  const Gap gap = gap_between(*previous, entry);
  if (fields_.clock && !game_time(*previous, entry)) {
    // Another map has begun, and nothing of the last one goes on.
    for (Record& record : entry.snapshot().records) record.previous = kNoRecord;
  } else {
    Following following;
    if (index + 1 < size()) {
      following = {&(*this)[index + 1], gap_between(entry, entries_[index + 1])};
    }
    follow_records(fields_, previous->snapshot(), entry.snapshot(), gap, following);
  }
  link_channels(fields_, previous->snapshot(), entry.snapshot(), gap);
}

}  // namespace snaprelay::playout
