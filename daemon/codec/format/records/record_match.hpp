#pragma once

#include "codec/format/records/history.hpp"

// Which old record each record of a table continues, and which are new.
namespace snaprelay::codec::records {

struct RecordMatch {
  /// Each record continues the old one of its index; the vectors are then unused.
  bool same = true;
  size_t count = 0;
  /// For each record, the old one that it continues, or kNone.
  std::vector<uint16_t> sources;
  /// For each old record, whether one continues it.
  std::vector<uint8_t> stays;
  /// The keys of the new records, in order.
  std::vector<uint64_t> new_keys;
  /// Scratch memory.
  std::vector<uint16_t> slots;
  std::vector<uint16_t> survivors;

  size_t source(size_t index) const { return same ? index : sources[index]; }
};

/// Matches by key if the table has one, else by place and likeness.
void match_records(const TablePlan& plan, const History& old, Bytes records, RecordMatch& match);

/// Whether the records that stay keep their order and the keys rise, so that keys give places.
bool is_sorted_match(const TablePlan& plan, Bytes records, const RecordMatch& match);

/// What a new record is coded against.
struct BaseRecord {
  enum Source : uint8_t { blank, previous, same_key, old, departed } source = blank;
  uint32_t index = 0;
};

/// The records that may serve as a BaseRecord. Null or empty where there are none.
struct BaseCandidates {
  const uint8_t* blank;
  const uint8_t* previous;
  /// The departed record with the same key.
  const uint8_t* same_key;
  Bytes old;
  Bytes departed;
  /// The search ends at one that differs in no more bytes.
  uint32_t near_enough_bytes;
};

/// The most similar candidate. It compares no more than `budget_bytes` of old and departed records.
BaseRecord find_base_record(const BaseCandidates& choices, Bytes record, size_t& budget_bytes);

/// The index of the first of `records` with that key, or kNone.
size_t find_key(const TablePlan& plan, Bytes records, uint64_t key);

template <typename Coder>
class MatchCoder {
 public:
  MatchCoder(Coder& coder, const TablePlan& plan, TableStats& table, const History& old,
             RecordMatch& match)
      : coder_(coder), plan_(plan), table_(table), old_(old), match_(match) {}

  /// `records` is empty for the decoder. False if there would be more than `limit` records.
  bool code(Bytes records, uint32_t distance, size_t limit) {
    if constexpr (Coder::kEncodes) match_records(plan_, old_, records, match_);
    match_.same = coder_.bit(table_.same_match[table_.match_changes & 3], match_.same);
    table_.match_changes = static_cast<uint16_t>(table_.match_changes * 2 + !match_.same);
    if (match_.same) {
      match_.count = old_.sizes.records;
      return match_.count <= limit;
    }
    code_departures(distance);
    const size_t staying = match_.survivors.size();
    const uint64_t arrivals = code_number(coder_, table_.counts, match_.count - staying);
    if (arrivals > limit || arrivals + staying > limit) return false;
    match_.count = staying + arrivals;
    match_.sources.resize(match_.count);
    if (plan_.key != kNone) code_keys(arrivals);
    if (plan_.key == kNone ||
        !coder_.bit(table_.sorted, Coder::kEncodes && is_sorted_match(plan_, records, match_))) {
      return code_order(arrivals);
    }
    if constexpr (!Coder::kEncodes) merge_by_key();
    return true;
  }

 private:
  void code_departures(uint32_t distance) {
    match_.stays.resize(old_.sizes.records);
    match_.survivors.clear();
    size_t next_active = 0;
    bool last_gone = false;
    for (size_t index = 0; index < old_.sizes.records; ++index) {
      ActiveRecord active;
      if (next_active < old_.sizes.active && old_.active_at(next_active).index == index) {
        active = old_.active_at(next_active++);
      }
      const size_t age = active.age == kYoungFrames
                             ? kYoungFrames
                             : std::min(active.age + distance, kYoungFrames) - 1;
      const size_t context =
          age == kYoungFrames && last_gone ? 2 * kYoungFrames + 1 : 2 * age + (active.changes & 1);
      last_gone = coder_.bit(table_.gone[context], match_.stays[index] == 0);
      match_.stays[index] = !last_gone;
      if (!last_gone) match_.survivors.push_back(static_cast<uint16_t>(index));
    }
  }

  void code_keys(size_t arrivals) {
    const Column& column = plan_.columns[plan_.key];
    const Bytes departed(old_.departed, size_t{old_.sizes.departed} * plan_.record_bytes);
    match_.new_keys.resize(arrivals);
    uint64_t last = table_.last_key;
    for (uint64_t& key : match_.new_keys) {
      const size_t known =
          Coder::kEncodes && key != last + 1 ? find_key(plan_, departed, key) : kNone;
      if (!departed.empty() && coder_.bit(table_.returns, known != kNone)) {
        const uint64_t index = code_number(coder_, table_.returners, known) % old_.sizes.departed;
        key = column.load(&departed[index * plan_.record_bytes]);
      } else {
        const uint64_t gap =
            code_number(coder_, table_.key_gaps, fold_sign(sign_extend(key - last, column.width)));
        key = (last + unfold_sign(gap)) & low_bits(column.width);
      }
      last = key;
    }
    table_.last_key = static_cast<uint32_t>(last);
  }

  void merge_by_key() {
    const Column& column = plan_.columns[plan_.key];
    auto key = match_.new_keys.begin();
    auto source = match_.sources.begin();
    for (const uint16_t survivor : match_.survivors) {
      const uint64_t own = column.load(old_.records + size_t{survivor} * plan_.record_bytes);
      for (; key != match_.new_keys.end() && *key < own; ++key) *source++ = kNone;
      *source++ = survivor;
    }
    std::fill(source, match_.sources.end(), kNone);
  }

  /// Each record is new, the first unused survivor after the one before, or a named survivor.
  bool code_order(size_t arrivals) {
    const std::vector<uint16_t>& survivors = match_.survivors;
    // For each survivor, itself while it is unused, or else a later one to try.
    std::vector<uint16_t>& skip = match_.slots;
    skip.resize(survivors.size() + 1);
    for (size_t rank = 0; rank < skip.size(); ++rank) skip[rank] = static_cast<uint16_t>(rank);
    const auto unused_from = [&](size_t rank) {
      while (skip[rank] != rank) rank = skip[rank] = skip[skip[rank]];
      return rank;
    };
    size_t rank = 0;
    size_t left = survivors.size();
    bool was_new = false;
    bool was_in_order = true;
    for (uint16_t& source : match_.sources) {
      was_new = left == 0 || (arrivals != 0 && coder_.bit(table_.is_new[was_new], source == kNone));
      if (was_new) {
        source = kNone;
        --arrivals;
        continue;
      }
      rank = unused_from(rank);
      if (rank == survivors.size()) rank = unused_from(0);
      was_in_order = coder_.bit(table_.in_order[was_in_order], source == survivors[rank]);
      if (!was_in_order) {
        const auto found = std::lower_bound(survivors.begin(), survivors.end(), source);
        rank = coder_.uniform(found - survivors.begin(), survivors.size());
        if (skip[rank] != rank) return false;
      }
      source = survivors[rank];
      ++skip[rank];
      --left;
    }
    return true;
  }

  Coder& coder_;
  const TablePlan& plan_;
  TableStats& table_;
  const History& old_;
  RecordMatch& match_;
};

}  // namespace snaprelay::codec::records
