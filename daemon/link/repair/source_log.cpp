#include "link/repair/source_log.hpp"

namespace snaprelay::link {
namespace {

/// A row's reach, and more for a row that comes late.
constexpr size_t kMaxLoggedSources = 2 * kRowReach;

}  // namespace

void SourceLog::add(PacketNumber number, Bytes source, Instant now) {
  while (!entries_.empty() && (entries_.size() == kMaxLoggedSources ||
                               end_offset() - held_from() + source.size() > kMaxSourceBytes)) {
    entries_.pop();
  }
  // Moving the bytes only when half are dead keeps the cost per byte constant.
  if (const uint64_t dead = held_from() - first_offset_; 2 * dead >= bytes_.size()) {
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<ptrdiff_t>(dead));
    first_offset_ += dead;
  }
  entries_.push({number, now, end_offset(), source.size()});
  bytes_.insert(bytes_.end(), source.begin(), source.end());
}

std::optional<Bytes> SourceLog::find(PacketNumber number) const {
  for (Place place = entries_.end(); place != entries_.first(); place = place - 1) {
    const Entry& entry = entries_[place - 1];
    if (entry.number == number) {
      return Bytes(bytes_).subspan(entry.offset - first_offset_, entry.size);
    }
  }
  return std::nullopt;
}

void SourceLog::forget(PacketNumber below, Instant before) {
  for (; !entries_.empty(); entries_.pop()) {
    const Entry& oldest = entries_[entries_.first()];
    if (oldest.number >= below && oldest.added_at >= before) break;
  }
}

}  // namespace snaprelay::link
