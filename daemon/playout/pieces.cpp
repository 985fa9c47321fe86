#include "playout/pieces.hpp"

#include <algorithm>
#include <unordered_map>

namespace snaprelay::playout {
namespace {

bool holds_entities(const schema::Table& table) {
  return !table.parent && table.key && table.count != schema::Count::fixed;
}

/// Collects records, each with its children, table by table.
class Joiner {
 public:
  explicit Joiner(const SnapshotFields& fields)
      : kind_(fields.kind()), tables_(kind_.tables.size()), counts_(kind_.tables.size()) {}

  bool has(size_t table) const { return counts_[table] > 0; }

  /// Takes the record unless its entity is there already or its array is full.
  void add(const Snapshot& snapshot, const uint8_t* frame, size_t index, Duration unseen) {
    const Record& root = snapshot.records[index];
    if (counts_[root.table] >= capacity(kind_.tables[root.table])) return;
    if (!unseen_.emplace(root.identity, unseen).second) return;
    do {
      const Record& record = snapshot.records[index];
      const uint8_t* bytes = frame + record.offset_bytes;
      Buffer& table = tables_[record.table];
      table.insert(table.end(), bytes, bytes + kind_.tables[record.table].record_bytes);
      ++counts_[record.table];
    } while (++index < snapshot.records.size() && snapshot.records[index].parent != kNoRecord);
  }

  std::optional<Snapshot> finish(const SnapshotFields& fields) {
    for (size_t i = 0; i < tables_.size(); ++i) {
      const schema::Table& table = kind_.tables[i];
      if (table.parent || table.count != schema::Count::counted || !has(table.count_table))
        continue;
      const schema::Table& owner = kind_.tables[table.count_table];
      Buffer& records = tables_[table.count_table];
      schema::store_bits(owner.fields[table.count_field],
                         records.data() + records.size() - owner.record_bytes, counts_[i]);
    }
    Buffer frame;
    if (!schema::join_frame(kind_, std::vector<Bytes>(tables_.begin(), tables_.end()), frame)) {
      return std::nullopt;
    }
    std::optional<Snapshot> joined = Snapshot::parse(fields, frame);
    if (!joined) return std::nullopt;
    for (Record& record : joined->records) {
      const auto found = unseen_.find(record.identity);
      if (found != unseen_.end()) record.unseen = found->second;
    }
    return joined;
  }

 private:
  uint64_t capacity(const schema::Table& table) const {
    if (table.count != schema::Count::counted) return kMaxFrameBytes;
    const schema::Field& count = kind_.tables[table.count_table].fields[table.count_field];
    return (uint64_t{1} << std::min(schema::width_bits(count), 32U)) - 1;
  }

  const schema::Kind& kind_;
  std::vector<Buffer> tables_;
  std::vector<uint64_t> counts_;
  std::unordered_map<uint64_t, Duration> unseen_;
};

}  // namespace

Overlap overlap(const SnapshotFields& fields, const Snapshot& snapshot, const Snapshot& piece) {
  Overlap result;
  for (const Record& record : piece.records) {
    if (!holds_entities(fields.kind().tables[record.table])) continue;
    ++result.entities;
    const uint32_t found = snapshot.find(record.identity);
    result.shared += found != kNoRecord && snapshot.records[found].unseen == Duration{};
  }
  return result;
}

std::optional<Snapshot> join_pieces(const SnapshotFields& fields, std::span<const Snapshot> pieces,
                                    const Carry& carry) {
  const std::vector<schema::Table>& tables = fields.kind().tables;
  Joiner joiner(fields);
  std::vector<bool> filled(tables.size());
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    for (size_t i = 0; i < piece->records.size(); ++i) {
      const size_t table = piece->records[i].table;
      if (tables[table].parent || holds_entities(tables[table]) || filled[table]) continue;
      joiner.add(*piece, piece->frame.data(), i, {});
    }
    for (size_t table = 0; table < tables.size(); ++table) filled[table] = joiner.has(table);
  }
  for (const Snapshot& piece : pieces) {
    for (size_t i = 0; i < piece.records.size(); ++i) {
      if (holds_entities(tables[piece.records[i].table]))
        joiner.add(piece, piece.frame.data(), i, {});
    }
  }
  for (size_t i = 0; carry.snapshot && i < carry.snapshot->records.size(); ++i) {
    const Record& record = carry.snapshot->records[i];
    const Duration unseen = record.unseen + std::max(carry.gap, Duration(1));
    if (holds_entities(tables[record.table]) && unseen <= carry.limit) {
      joiner.add(*carry.snapshot, carry.moved.data(), i, unseen);
    }
  }
  return joiner.finish(fields);
}

}  // namespace snaprelay::playout
