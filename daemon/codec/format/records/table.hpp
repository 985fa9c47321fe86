#pragma once

#include "codec/format/records/arrivals.hpp"
#include "codec/format/records/record.hpp"

// Codes one table of a frame against its history, and makes its next history.
namespace snaprelay::codec::records {

/// Neighbours are consulted once this many records of a table have tracks.
inline constexpr size_t kLeastNeighbours = 12;

template <typename Coder>
class TableCoder {
 public:
  TableCoder(Coder& coder, TableContext context, const History& old, TableScratch& scratch)
      : coder_(coder),
        context_(context),
        plan_(context.plan),
        table_(context.table),
        old_(old),
        scratch_(scratch),
        match_(scratch.match),
        arrivals_(coder, context, old, scratch) {}

  /// Appends the next history to `state`; the records follow its HistorySizes. The decoder passes
  /// no `records`, and fails if there are more than `limit_bytes`.
  bool code(Bytes records, uint32_t distance, size_t limit_bytes, Buffer& state) {
    distance_ = distance;
    MatchCoder<Coder> match(coder_, plan_, table_, old_, match_);
    if (!match.code(records, distance, std::min(limit_bytes / plan_.record_bytes, kMaxFrameBytes)))
      return false;
    const size_t start = state.size();
    if constexpr (Coder::kEncodes) {
      records_ = records.data();
    } else {
      state.resize(start + sizeof(HistorySizes));
      append_old_records(state);
      state.resize(padded(state.size()));
      records_ = state.data() + start + sizeof(HistorySizes);
    }
    list_watched();
    if (!code_woken()) return false;
    prepare_tracks();
    code_records();

    if constexpr (Coder::kEncodes) {
      // Only now, when the prefetcher has been over the state.
      state.resize(start + sizeof(HistorySizes));
      append_items(state, records.data(), records.size());
    }
    const Bytes departed = arrivals_.list_departed();
    const HistorySizes sizes{static_cast<uint16_t>(match_.count),
                             static_cast<uint16_t>(scratch_.active.size()),
                             static_cast<uint16_t>(tracks_), static_cast<uint8_t>(table_.motions),
                             static_cast<uint8_t>(departed.size() / plan_.record_bytes)};
    std::memcpy(&state[start], &sizes, sizeof sizes);
    append_items(state, scratch_.active.data(), scratch_.active.size());
    append_items(state, scratch_.tracks.data(), tracks_ * context_.shape.size_bytes);
    append_items(state, departed.data(), departed.size());
    return true;
  }

 private:
  /// The age that marks a record as new while it is watched.
  static constexpr uint8_t kNewRecord = 0xff;

  RecordPointer<Coder> now(size_t index) const { return records_ + index * plan_.record_bytes; }
  const uint8_t* old(size_t index) const { return old_.records + index * plan_.record_bytes; }

  void append_old_records(Buffer& state) const {
    for (size_t index = 0, end = 0; index < match_.count; index = end) {
      const size_t source = match_.source(index);
      end = match_.same ? match_.count : index + 1;
      if (source == kNone) {
        state.resize(state.size() + plan_.record_bytes);
        continue;
      }
      while (end < match_.count && match_.sources[end] == source + end - index) ++end;
      state.insert(state.end(), old(source), old(source + end - index));
    }
  }

  void list_watched() {
    std::vector<ActiveRecord>& watched = scratch_.watched;
    if (match_.same) {
      watched.resize(old_.sizes.active);
      if (!watched.empty())
        std::memcpy(watched.data(), old_.active, watched.size() * sizeof(ActiveRecord));
      return;
    }
    std::vector<ActiveRecord>& by_index = scratch_.by_old_index;
    by_index.assign(old_.sizes.records, {.index = kNone});
    for (size_t at = 0; at < old_.sizes.active; ++at)
      by_index[old_.active_at(at).index] = old_.active_at(at);
    watched.clear();
    for (size_t index = 0; index < match_.count; ++index) {
      const size_t source = match_.sources[index];
      ActiveRecord active = source == kNone ? ActiveRecord{.age = kNewRecord} : by_index[source];
      if (active.index == kNone) continue;
      active.index = static_cast<uint16_t>(index);
      watched.push_back(active);
    }
  }

  void find_woken(size_t from, size_t to) {
    const size_t size_bytes = plan_.record_bytes;
    // Up to `end`, the records continue old ones that lie in a row.
    for (size_t end = match_.same ? to : from; from < to;) {
      const size_t source = match_.source(from);
      while (end < to && match_.sources[end] == source + end - from) ++end;
      const size_t run_bytes = (end - from) * size_bytes;
      // The C library has the widest vectors, and most runs are unchanged.
      if (std::memcmp(old(source), now(from), run_bytes) == 0) {
        from = end;
        continue;
      }
      from += next_difference(old(source), now(from), 0, run_bytes) / size_bytes;
      scratch_.woken.push_back(static_cast<uint16_t>(from++));
    }
  }

  bool code_woken() {
    std::vector<uint16_t>& woken = scratch_.woken;
    woken.clear();
    if (scratch_.watched.size() == match_.count) return true;
    if constexpr (Coder::kEncodes) {
      size_t from = 0;
      for (const ActiveRecord& active : scratch_.watched) {
        find_woken(from, active.index);
        from = active.index + 1;
      }
      find_woken(from, match_.count);
    }
    for (size_t rank = 0, from = 0; coder_.bit(table_.wakes[rank != 0], rank < woken.size());
         ++rank) {
      if constexpr (!Coder::kEncodes) woken.push_back(0);
      const uint64_t gap = code_number(coder_, table_.wake_gaps, woken[rank] - from);
      if (gap >= match_.count - from) return false;
      woken[rank] = static_cast<uint16_t>(from + gap);
      from += gap + 1;
    }
    return true;
  }

  void prepare_tracks() {
    const size_t size_bytes = context_.shape.size_bytes;
    const size_t zero_bytes = std::max<size_t>(size_bytes, plan_.record_bytes);
    if (scratch_.zeros.size() < zero_bytes) scratch_.zeros.resize(zero_bytes);
    // Records past the limit share the one track after it, which is not kept.
    if (scratch_.tracks.size() < kMaxTrackBytes + size_bytes)
      scratch_.tracks.resize(kMaxTrackBytes + size_bytes);
    context_.blank_track = scratch_.zeros.data();
    scratch_.neighbours.clear();
    if (old_.sizes.tracks >= kLeastNeighbours) context_.neighbours = &scratch_.neighbours;
    old_tracks_ = old_.tracks;
    if (old_.sizes.motions == table_.motions) return;
    const size_t old_bytes = TrackShape(plan_, old_.sizes.motions).size_bytes;
    scratch_.old_tracks.assign(old_.sizes.tracks * size_bytes, 0);
    for (size_t track = 0; track < old_.sizes.tracks; ++track) {
      std::memcpy(&scratch_.old_tracks[track * size_bytes], old_.tracks + track * old_bytes,
                  old_bytes);
    }
    old_tracks_ = scratch_.old_tracks.data();
  }

  [[gnu::flatten]] void code_records() {
    RecordCoder<Coder> coder(coder_, context_);
    scratch_.active.resize(scratch_.watched.size() + scratch_.woken.size());
    next_active_ = scratch_.active.data();
    auto woken = scratch_.woken.begin();
    const auto wake_before = [&](size_t end) {
      for (; woken != scratch_.woken.end() && *woken <= end; ++woken) {
        if (*woken != end) keep(*woken, 1, kYoungFrames, code_change(coder, *woken, kNone, 1));
      }
    };
    bool changed = false;
    for (const ActiveRecord& active : scratch_.watched) {
      const size_t index = active.index;
      wake_before(index);
      if (active.age == kNewRecord) {
        code_arrival(coder, index);
        continue;
      }
      const size_t age_class = active.age == 0 ? 0 : active.age < kYoungFrames ? 1 : 2 + changed;
      changed = coder_.bit(table_.record_changed[age_class * 16 + (active.changes & 15)],
                           Coder::kEncodes && has_changed(index));
      keep(index, active.changes * 2 + changed, std::min(active.age + distance_, kYoungFrames),
           changed ? code_change(coder, index, active.track, steps_since_change(active))
                   : rest(active));
    }
    wake_before(kNone);
    scratch_.active.resize(next_active_ - scratch_.active.data());
  }

  bool has_changed(size_t index) const {
    const uint8_t* before = old(match_.source(index));
    const size_t size_bytes = plan_.record_bytes;
    // A short record takes less time than a call would.
    if (size_bytes < 16 || size_bytes > 32) return std::memcmp(before, now(index), size_bytes) != 0;
    return (differing_words(before, now(index)) |
            differing_words(before + size_bytes - 16, now(index) + size_bytes - 16)) != 0;
  }

  /// Lists a record as active, unless it has gone quiet.
  void keep(uint16_t index, uint8_t changes, uint8_t age, uint16_t track) {
    *next_active_ = {index, changes, age, track};
    next_active_ += (changes != 0) | (age < kYoungFrames);
  }

  /// A sporadic record makes up for the steps in which it rested.
  uint32_t steps_since_change(const ActiveRecord& active) const {
    return plan_.hints.is_sporadic && active.changes != 0 ? 1 + __builtin_ctz(active.changes) : 1;
  }

  /// The next track of a record that has not changed. Only a sporadic one keeps its own.
  uint16_t rest(const ActiveRecord& active) {
    const size_t size_bytes = context_.shape.size_bytes;
    if (!plan_.hints.is_sporadic || active.track == kNone || (active.changes & 0x7f) == 0 ||
        (tracks_ + 1) * size_bytes > kMaxTrackBytes) {
      return kNone;
    }
    std::memcpy(&scratch_.tracks[tracks_ * size_bytes], old_tracks_ + active.track * size_bytes,
                size_bytes);
    return static_cast<uint16_t>(tracks_++);
  }

  /// Returns the record's next track.
  [[gnu::noinline, gnu::flatten]] uint16_t code_change(RecordCoder<Coder>& coder, size_t index,
                                                       size_t old_track, uint32_t steps) {
    const size_t size_bytes = context_.shape.size_bytes;
    const uint8_t* track =
        old_track == kNone ? context_.blank_track : old_tracks_ + old_track * size_bytes;
    uint8_t* next_track = &scratch_.tracks[tracks_ * size_bytes];
    context_.prefetcher.step();
    std::memset(next_track, 0, size_bytes);
    const bool is_kept = (tracks_ + 1) * size_bytes <= kMaxTrackBytes;
    if (!is_kept) context_.neighbours = nullptr;
    coder.code_changed(old(match_.source(index)), now(index), track, next_track, steps);
    return is_kept ? static_cast<uint16_t>(tracks_++) : kNone;
  }

  [[gnu::noinline]] void code_arrival(RecordCoder<Coder>& coder, size_t index) {
    const uint8_t* like = arrivals_.code_base(index == 0 ? nullptr : now(index - 1), now(index));
    if constexpr (!Coder::kEncodes) std::memcpy(now(index), like, plan_.record_bytes);
    coder.code_new(like, now(index));
    // A first frame's records would all count as young, though most are not.
    if (old_.records != nullptr) keep(index, 0, 0, kNone);
  }

  Coder& coder_;
  TableContext context_;
  const TablePlan& plan_;
  TableStats& table_;
  const History& old_;
  TableScratch& scratch_;
  RecordMatch& match_;
  ArrivalCoder<Coder> arrivals_;
  uint32_t distance_ = 0;
  RecordPointer<Coder> records_ = nullptr;
  const uint8_t* old_tracks_ = nullptr;
  ActiveRecord* next_active_ = nullptr;
  size_t tracks_ = 0;
};

}  // namespace snaprelay::codec::records
