#pragma once

#include "codec/format/records/context.hpp"
#include "codec/format/records/table_scratch.hpp"

namespace snaprelay::codec::records {

/// Bounds the bytes compared in search of bases for the new records of one table.
inline constexpr size_t kBaseSearchBudgetBytes = 128 * 1024;

/// Names the records that a table's new ones are coded against, and remembers those that left.
template <typename Coder>
class ArrivalCoder {
 public:
  ArrivalCoder(Coder& coder, const TableContext& context, const History& old, TableScratch& scratch)
      : coder_(coder),
        plan_(context.plan),
        table_(context.table),
        old_(old),
        earlier_(old.departed, size_t{old.sizes.departed} * plan_.record_bytes),
        scratch_(scratch),
        match_(scratch.match),
        near_enough_bytes_(
            std::max(2U, plan_.record_bytes / context.searches.bytes_per_difference)) {}

  /// What the next new record is coded against, with its own key. `previous` may be null.
  const uint8_t* code_base(const uint8_t* previous, const uint8_t* record) {
    const size_t size_bytes = plan_.record_bytes;
    const uint64_t key = plan_.key == kNone ? 0 : match_.new_keys[arrivals_++];
    const size_t same_key = plan_.key == kNone ? kNone : find_key(plan_, earlier_, key);
    const BaseCandidates choices{scratch_.zeros.data(),
                                 previous,
                                 same_key == kNone ? nullptr : &earlier_[same_key * size_bytes],
                                 Bytes(old_.records, old_.sizes.records * size_bytes),
                                 earlier_,
                                 near_enough_bytes_};
    const uint8_t* like = code_choice(choices, Bytes(record, size_bytes));
    scratch_.like.assign(like, like + size_bytes);
    if (plan_.key != kNone) plan_.columns[plan_.key].store(scratch_.like.data(), key);
    return scratch_.like.data();
  }

  /// Those that just left, then the earlier ones whose key has not come back.
  Bytes list_departed() {
    if (match_.same || plan_.key == kNone) return earlier_;
    Buffer& list = scratch_.departed;
    list.clear();
    const size_t limit_bytes =
        std::min<size_t>(kMaxDeparted * plan_.record_bytes, kMaxDepartedBytes);
    const auto add = [&](const uint8_t* record) {
      if (list.size() + plan_.record_bytes > limit_bytes) return;
      list.insert(list.end(), record, record + plan_.record_bytes);
    };
    for (size_t index = 0; index < old_.sizes.records; ++index) {
      if (match_.stays[index] == 0) add(old_.records + index * plan_.record_bytes);
    }
    const std::vector<uint64_t>& keys = match_.new_keys;
    for (size_t at = 0; at < earlier_.size(); at += plan_.record_bytes) {
      const uint64_t key = plan_.columns[plan_.key].load(&earlier_[at]);
      if (std::find(keys.begin(), keys.end(), key) == keys.end()) add(&earlier_[at]);
    }
    return list;
  }

 private:
  /// A choice that does not exist stands for the blank record.
  const uint8_t* code_choice(const BaseCandidates& choices, Bytes record) {
    const BaseRecord best =
        Coder::kEncodes ? find_base_record(choices, record, budget_bytes_) : BaseRecord{};
    const uint32_t source = coder_.symbol(table_.base_source, best.source);
    const uint8_t* like = nullptr;
    if (source == BaseRecord::previous) like = choices.previous;
    if (source == BaseRecord::same_key) like = choices.same_key;
    if (source == BaseRecord::old && !choices.old.empty())
      like = &choices.old[coder_.uniform(best.index, old_.sizes.records) * record.size()];
    if (source == BaseRecord::departed && !choices.departed.empty()) {
      const uint64_t index = code_number(coder_, table_.departed, best.index) % old_.sizes.departed;
      like = &choices.departed[index * record.size()];
    }
    return like != nullptr ? like : choices.blank;
  }

  Coder& coder_;
  const TablePlan& plan_;
  TableStats& table_;
  const History& old_;
  /// The records that had left before this frame.
  Bytes earlier_;
  TableScratch& scratch_;
  const RecordMatch& match_;
  uint32_t near_enough_bytes_;
  size_t arrivals_ = 0;
  size_t budget_bytes_ = kBaseSearchBudgetBytes;
};

}  // namespace snaprelay::codec::records
