#pragma once

#include "codec/format/records/column_models.hpp"

// Codes one record that is new or has changed: which columns differ, and who codes their values.
namespace snaprelay::codec::records {

template <typename Coder>
class RecordCoder {
 public:
  RecordCoder(Coder& coder, const TableContext& context)
      : coder_(coder),
        context_(context),
        plan_(context.plan),
        stats_(context.stats),
        table_(context.table),
        entries_(&stats_.entries[plan_.first_column]),
        words_(plan_.words()),
        models_(coder, context, step_) {}

  void code_new(const uint8_t* like, RecordPointer<Coder> now) {
    step_ = {like, now, context_.blank_track};
    code_columns<true>();
  }

  /// `next_track` is all zeros, and receives the record's track. The change is that of so many
  /// `steps`.
  void code_changed(const uint8_t* old, RecordPointer<Coder> now, const uint8_t* track,
                    uint8_t* next_track, uint32_t steps) {
    const uint32_t duration = std::min(steps * context_.duration, 16 * kMaxTicks);
    step_ = {old, now, track, next_track, load_as<TrackHead>(track), duration, duration / 16};
    for (size_t at = sizeof(TrackHead); at < context_.shape.group_at; at += 16) {
      const auto aged = (load_as<UnsignedShorts>(track + at) << 1) & 0xfefe;
      std::memcpy(next_track + at, &aged, sizeof aged);
    }
    models_.start_record();
    code_columns<false>();
    store_as(next_track, models_.finish_record());
  }

 private:
  using Mask = std::array<uint64_t, schema::kMaxFieldsPerTable / 64>;

  /// A column turns hot if it changes twice within so many records, and cold after so many without.
  static constexpr uint16_t kWarmingRecords = 16;
  static constexpr uint16_t kCoolingRecords = 64;

  void note_change(size_t at) { changes_[at / 64] |= uint64_t{1} << at % 64; }

  /// The encoder's columns that differ. An old record's groups are left out.
  void find_changes(bool is_new) {
    changes_[0] = 0;
    for (size_t word = 1; word < words_; ++word) changes_[word] = 0;
    if (plan_.single_words.empty() || plan_.record_bytes < 16) return find_changed_fields(is_new);
    const size_t count = plan_.record_bytes / 4;
    for (size_t first = 0; first < count; first += 64) {
      uint64_t differing = 0;
      const size_t last = std::min(count, first + 64) - 4;
      // The last four may overlap those before them.
      for (size_t at = first; at < last; at += 4) {
        differing |= uint64_t{differing_words(step_.old + 4 * at, step_.now + 4 * at)} << at % 64;
      }
      const uint64_t tail = differing_words(step_.old + 4 * last, step_.now + 4 * last);
      differing |= last < first ? tail >> (first - last) : tail << last % 64;
      if (!is_new) differing &= plan_.single_words[first / 64];
      for (; differing != 0; differing &= differing - 1) {
        note_change(plan_.by_offset[first + __builtin_ctzll(differing)]);
      }
    }
  }

  void find_changed_fields(bool is_new) {
    const size_t size_bytes = plan_.record_bytes;
    for (size_t at = 0;
         (at = next_difference(step_.old, step_.now, at, size_bytes)) < size_bytes;) {
      size_t rank = plan_.rank_at(at);
      const uint32_t offset = plan_.columns[plan_.by_offset[rank]].offset_bytes;
      // Bit fields share their bytes, so only those need a second look.
      do {
        const Column& column = plan_.columns[plan_.by_offset[rank]];
        if (column.content == Content::bytes || column.load(step_.old) != column.load(step_.now)) {
          note_change(plan_.by_offset[rank]);
        }
        at = offset + column.size_bytes;
      } while (++rank < plan_.columns.size() &&
               plan_.columns[plan_.by_offset[rank]].offset_bytes == offset);
    }
    for (size_t word = 0; word < words_ && !is_new; ++word) changes_[word] &= plan_.single[word];
  }

  /// Names the cold columns that changed, in order. Returns how many.
  size_t code_cold(bool is_new, const uint64_t* hot, Mask& cold) {
    const size_t count = plan_.columns.size();
    for (size_t word = 0; word < words_; ++word) {
      cold[word] = Coder::kEncodes ? changes_[word] & ~hot[word] : 0;
    }
    uint16_t* follower = &table_.first_cold[is_new];
    size_t found = 0;
    for (size_t from = 0; from < count; ++found) {
      size_t at = count;
      if constexpr (Coder::kEncodes) {
        for (size_t word = from / 64; word < words_ && at == count; ++word) {
          const uint64_t left =
              word == from / 64 ? cold[word] >> from % 64 << from % 64 : cold[word];
          if (left != 0) at = 64 * word + __builtin_ctzll(left);
        }
      }
      const bool can_follow = *follower >= from && *follower < count;
      const size_t context =
          4 * is_new + (found == 0 ? step_.last.duration == 0 && !is_new : 2 + can_follow);
      if (!coder_.bit(table_.cold_change[context], at < count)) {
        if (found != 0) *follower = 0;
        break;
      }
      const bool follows = can_follow && coder_.bit(table_.follows[found != 0], at == *follower);
      at = follows ? *follower : from + coder_.uniform(at - from, count - from);
      cold[at / 64] |= uint64_t{1} << at % 64;
      *follower = static_cast<uint16_t>(at);
      follower = &entries_[at].follower;
      from = at + 1;
    }
    return found;
  }

  /// All the flags come before any value, so that no branch hangs on one.
  template <bool kIsNew>
  [[gnu::noinline, gnu::flatten]] void code_columns() {
    uint64_t* hot = &stats_.hot[2 * plan_.first_word + kIsNew * words_];
    ++table_.records[kIsNew];
    if constexpr (Coder::kEncodes) find_changes(kIsNew);
    Mask changed;
    step_.eventful = code_cold(kIsNew, hot, changed) != 0;
    for (size_t word = 0; word < words_; ++word) {
      changed[word] = code_flags<kIsNew>(word, changed[word], hot[word]);
      step_.has_changed |= changed[word] != 0;
    }
    if (!kIsNew && plan_.hints.has_own_ticks) models_.code_own_ticks(changed.data());
    for (size_t word = 0; word < words_; ++word) {
      for (uint64_t left = changed[word]; left != 0; left &= left - 1) {
        code_column<kIsNew>(64 * word + __builtin_ctzll(left));
      }
    }
  }

  /// 0 to 3 as a column changed in none of its last three steps, earlier ones, the last, or all.
  static uint32_t history_of(uint32_t past) { return 0xd998 >> 2 * (past & 7) & 3; }

  bool was_zero(const Column& column) const {
    return column.content == Content::bytes || column.load(step_.old) == 0;
  }

  /// For 64 columns: which changed, given the cold ones that did.
  template <bool kIsNew>
  uint64_t code_flags(size_t word, uint64_t cold, uint64_t& hot) {
    const uint16_t clock = table_.records[kIsNew];
    uint64_t changes = 0;
    uint64_t still_hot = 0;
    uint32_t recent = 0;
    uint32_t eventful = step_.eventful;
    uint64_t left = (hot | cold) & (kIsNew ? ~uint64_t{0} : plan_.single[word]);
    for (; left != 0; left &= left - 1) {
      const uint64_t bit = left & (0 - left);
      const size_t at = 64 * word + __builtin_ctzll(left);
      const bool is_cold = (cold & bit) != 0;
      ColumnStats& own = stats_.column(entries_[at]);
      const uint32_t past = step_.track[sizeof(TrackHead) + at];
      const uint32_t context =
          kIsNew ? 16 + (recent & 3) : history_of(past) * 4 + (recent & 1) * 2 + eventful;
      const bool changed =
          is_cold || coder_.bit(own.changed[2 * context + was_zero(plan_.columns[at])],
                                Coder::kEncodes && (changes_[word] & bit) != 0);
      recent = recent * 2 + changed;
      eventful |= changed & ~past & (own.motion == 0);
      changes |= bit & mask_if(changed);
      uint16_t& changed_at = entries_[at].changed_at[kIsNew];
      const auto idle = static_cast<uint16_t>(clock - changed_at);
      still_hot |= bit & mask_if(idle <= (is_cold ? kWarmingRecords : kCoolingRecords));
      changed_at += idle & mask_if(changed);
    }
    hot = still_hot;
    step_.eventful = eventful != 0;
    return changes;
  }

  template <bool kIsNew>
  void code_column(size_t at) {
    const Column& column = plan_.columns[at];
    ColumnStats& own = stats_.columns[entries_[at].stats - 1];
    context_.prefetcher.step();
    if (kIsNew) return models_.code_new(at, own);
    models_.code_changed(at, own);
    step_.next_track[sizeof(TrackHead) + at] |= 1;
    if (at == plan_.clock) {
      read_clock(sign_extend(column.load(step_.now) - column.load(step_.old), column.width));
    }
  }

  /// The record's own clock says better than the distance how much time has passed.
  void read_clock(int64_t ticks) {
    if (ticks <= 0 || ticks >= 1 << 23) return;
    const auto seen = static_cast<uint32_t>(ticks * 256 / context_.duration);
    uint32_t& usual = table_.ticks_per_frame;
    if (usual == 0) usual = std::max(seen, 1U);
    if (seen > 3 * uint64_t{usual} || seen < usual / 3) {
      usual = seen > usual ? usual + usual / 16 + 1 : usual - usual / 16;
      return;
    }
    step_.duration = std::clamp<uint32_t>(ticks * 256 / usual, 1, 1 << 16);
    usual += static_cast<uint32_t>((int64_t{seen} - usual + 32) >> 6);
  }

  Coder& coder_;
  const TableContext& context_;
  const TablePlan& plan_;
  Stats& stats_;
  TableStats& table_;
  ColumnEntry* entries_;
  size_t words_;
  Step<Coder> step_;
  Mask changes_;
  ColumnModels<Coder> models_;
};

}  // namespace snaprelay::codec::records
