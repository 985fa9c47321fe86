#include "codec/format/records/record_match.hpp"

#include <tuple>

// A decoder makes these choices too, for a frame that was stored, so they are part of the format.
namespace snaprelay::codec::records {
namespace {

/// Bounds the work that colliding or repeated keys cause; past it, a record counts as new.
constexpr size_t kMaxProbes = 32;
/// How far a record without a key is looked for, either way.
constexpr size_t kMaxShift = 8;

class Matcher {
 public:
  Matcher(const TablePlan& plan, const History& old, Bytes records, RecordMatch& match)
      : plan_(plan), old_(old), records_(records), match_(match) {}

  void match_by_key() {
    const Column& key = plan_.columns[plan_.key];
    size_t same = 0;
    while (same < std::min(match_.count, old_count_) && key.load(now(same)) == key.load(old(same)))
      ++same;
    if (same == match_.count && same == old_count_) return;
    start();
    size_t next = 0;
    for (size_t index = 0; index < match_.count; ++index) {
      const uint64_t own = key.load(now(index));
      const bool follows =
          next < old_count_ && match_.stays[next] == 0 && key.load(old(next)) == own;
      const size_t source = follows ? next : look_up(own);
      take(index, source);
      if (source == kNone) match_.new_keys.push_back(own);
      if (source != kNone) next = source + 1;
    }
  }

  /// Records stay in step unless one is far more like an old record nearby, or like the last one,
  /// which is how arrays often fill a gap.
  void match_by_place() {
    if (match_.count == old_count_ &&
        (plan_.fixed_count != 0 || plan_.keeps_order || old_count_ < 2))
      return;
    start();
    size_t next = 0;
    bool moved = match_.count != old_count_;
    for (size_t index = 0; index < match_.count; ++index) {
      const size_t source = find_alike(index, next);
      take(index, source);
      moved |= source != index;
      if (source != kNone) next = source <= next + kMaxShift ? source + 1 : next + 1;
    }
    match_.same = !moved;
  }

 private:
  const uint8_t* now(size_t index) const { return records_.data() + index * plan_.record_bytes; }
  const uint8_t* old(size_t index) const { return old_.records + index * plan_.record_bytes; }

  void start() {
    match_.same = false;
    match_.sources.resize(match_.count);
    match_.stays.assign(old_count_, 0);
    match_.new_keys.clear();
    match_.slots.clear();
  }

  void take(size_t index, size_t source) {
    match_.sources[index] = static_cast<uint16_t>(source);
    if (source != kNone) match_.stays[source] = 1;
  }

  size_t find_alike(size_t index, size_t next) const {
    const auto cost = [&](size_t source) {
      if (source >= old_count_ || match_.stays[source] != 0) return UINT32_MAX;
      return count_differences(now(index), old(source), plan_.record_bytes);
    };
    uint32_t least = cost(next);
    size_t best = least == UINT32_MAX ? kNone : next;
    if (least < 4) return best;
    least = least == UINT32_MAX ? plan_.record_bytes / 4 + 1 : least - least / 4 - 2;
    const auto consider = [&](size_t source) {
      const uint32_t own = cost(source);
      if (own < least) std::tie(least, best) = std::pair(own, source);
    };
    for (size_t shift = 1; shift <= kMaxShift; ++shift) {
      consider(next + shift);
      consider(next - shift);
    }
    consider(old_count_ - 1);
    return best;
  }

  size_t look_up(uint64_t wanted) {
    const Column& key = plan_.columns[plan_.key];
    std::vector<uint16_t>& slots = match_.slots;
    const size_t mask = std::bit_ceil(2 * old_count_ + 1) - 1;
    const auto probe = [&](uint64_t value, auto is_hit) -> uint16_t* {
      for (size_t step = 0; step < kMaxProbes; ++step) {
        uint16_t& slot = slots[((value * 0x9e3779b97f4a7c15 >> 40) + step) & mask];
        if (slot == kNone || is_hit(slot)) return &slot;
      }
      return nullptr;
    };
    if (slots.empty()) {
      slots.assign(mask + 1, kNone);
      for (size_t source = 0; source < old_count_; ++source) {
        if (match_.stays[source] != 0) continue;
        uint16_t* slot = probe(key.load(old(source)), [](uint16_t) { return false; });
        if (slot != nullptr) *slot = static_cast<uint16_t>(source);
      }
    }
    const uint16_t* slot = probe(wanted, [&](uint16_t source) {
      return match_.stays[source] == 0 && key.load(old(source)) == wanted;
    });
    return slot == nullptr ? kNone : *slot;
  }

  const TablePlan& plan_;
  const History& old_;
  const size_t old_count_ = old_.sizes.records;
  Bytes records_;
  RecordMatch& match_;
};

}  // namespace

void match_records(const TablePlan& plan, const History& old, Bytes records, RecordMatch& match) {
  match.count = records.size() / plan.record_bytes;
  match.same = true;
  Matcher matcher(plan, old, records, match);
  if (plan.key != kNone) {
    matcher.match_by_key();
  } else {
    matcher.match_by_place();
  }
}

bool is_sorted_match(const TablePlan& plan, Bytes records, const RecordMatch& match) {
  const Column& key = plan.columns[plan.key];
  auto survivor = match.survivors.begin();
  for (size_t index = 0; index < match.count; ++index) {
    const uint8_t* record = &records[index * plan.record_bytes];
    if (index > 0 && key.load(record) <= key.load(record - plan.record_bytes)) return false;
    if (match.sources[index] != kNone && match.sources[index] != *survivor++) return false;
  }
  return true;
}

BaseRecord find_base_record(const BaseCandidates& choices, Bytes record, size_t& budget_bytes) {
  BaseRecord best;
  uint32_t least = UINT32_MAX;
  // Naming a record by its index costs about as much as a byte that differs.
  const auto consider = [&](const uint8_t* other, BaseRecord likeness, uint32_t handicap) {
    if (other == nullptr) return;
    const uint32_t cost = count_differences(other, record.data(), record.size()) + handicap;
    if (cost < least) std::tie(least, best) = std::pair(cost, likeness);
  };
  const auto search = [&](Bytes records, BaseRecord::Source source) {
    for (uint32_t index = 0; index * record.size() < records.size(); ++index) {
      if (least <= choices.near_enough_bytes || budget_bytes < record.size() + 16) return;
      budget_bytes -= record.size() + 16;
      consider(&records[index * record.size()], {source, index}, 1);
    }
  };
  consider(choices.same_key, {BaseRecord::same_key}, 0);
  consider(choices.previous, {BaseRecord::previous}, 0);
  consider(choices.blank, {BaseRecord::blank}, 0);
  search(choices.departed, BaseRecord::departed);
  search(choices.old, BaseRecord::old);
  return best;
}

size_t find_key(const TablePlan& plan, Bytes records, uint64_t key) {
  for (size_t index = 0; index * plan.record_bytes < records.size(); ++index) {
    if (plan.columns[plan.key].load(&records[index * plan.record_bytes]) == key) return index;
  }
  return kNone;
}

}  // namespace snaprelay::codec::records
