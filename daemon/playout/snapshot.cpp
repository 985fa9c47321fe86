#include "playout/snapshot.hpp"

#include <algorithm>
#include <cmath>

#include "base/hash.hpp"

namespace snaprelay::playout {
namespace {

uint64_t hash_field(const schema::Field& field, const uint8_t* record, uint64_t seed) {
  if (field.type == schema::Type::bytes) {
    return hash_bytes({record + field.offset_bytes, field.size_bytes}, seed);
  }
  return mix_bits(mix_bits(seed) + schema::load_bits(field, record));
}

/// Walks a frame that is known to fit its kind.
class RecordWalker {
 public:
  RecordWalker(const SnapshotFields& fields, const schema::Tables& split, Snapshot& out)
      : fields_(fields), out_(out), latest_(fields.tables.size(), kNoRecord) {
    for (const Bytes records : split.records) unread_bytes_.push_back(records.size());
  }

  void walk(uint16_t table_index, uint32_t parent) {
    const schema::Table& table = fields_.kind().tables[table_index];
    const uint64_t seed =
        mix_bits(table_index + 1 + (parent == kNoRecord ? 0 : out_.records[parent].identity));
    const uint64_t count = count_of(table);
    for (uint64_t place = 0; place < count && unread_bytes_[table_index] > 0; ++place) {
      const auto index = static_cast<uint32_t>(out_.records.size());
      const uint8_t* bytes = out_.frame.data() + offset_bytes_;
      add({.identity = table.key ? hash_field(table.fields[*table.key], bytes, seed)
                                 : mix_bits(seed + place),
           .offset_bytes = offset_bytes_,
           .first_channel = static_cast<uint32_t>(out_.channels.size()),
           .parent = parent,
           .table = table_index});
      latest_[table_index] = index;
      offset_bytes_ += table.record_bytes;
      unread_bytes_[table_index] -= table.record_bytes;
      for (const uint16_t child : fields_.tables[table_index].children) walk(child, index);
    }
  }

 private:
  uint64_t count_of(const schema::Table& table) const {
    if (table.count == schema::Count::fixed) return table.fixed_count;
    if (table.count == schema::Count::rest) return kMaxFrameBytes;
    if (latest_[table.count_table] == kNoRecord) return 0;
    return schema::load_bits(fields_.kind().tables[table.count_table].fields[table.count_field],
                             out_.bytes(out_.records[latest_[table.count_table]]));
  }

  void add(Record record) {
    const TableFields& table = fields_.tables[record.table];
    const uint8_t* bytes = out_.bytes(record);
    for (const schema::Field* field : table.teleports) {
      record.life = hash_field(*field, bytes, record.life);
    }
    for (const Scalar& scalar : table.scalars) {
      const double value = load_number(*scalar.field, bytes);
      const double rate = scalar.rate ? load_number(*scalar.rate, bytes) * scalar.rate_scale : 0;
      out_.declares_motion |= rate != 0;
      // Until it is seen to stop at a bound, what has a velocity is taken to bounce.
      out_.channels.push_back({.value = value,
                               .rate = std::isfinite(rate) ? rate : 0,
                               .bounces = scalar.rate != nullptr,
                               .centred = value < 0});
    }
    for (const Rotation& rotation : table.rotations) {
      for (const double component : rotation.load(bytes)) out_.channels.push_back({component});
    }
    out_.index.emplace_back(record.identity, out_.records.size());
    out_.records.push_back(record);
  }

  const SnapshotFields& fields_;
  Snapshot& out_;
  std::vector<uint32_t> latest_;
  std::vector<size_t> unread_bytes_;
  uint32_t offset_bytes_ = 0;
};

/// Sorts the index. Records that repeat a key are told apart by their order.
void index_records(Snapshot& snapshot) {
  auto& index = snapshot.index;
  std::sort(index.begin(), index.end());
  bool repeats = false;
  for (size_t first = 0, i = 1; i < index.size(); ++i) {
    if (index[i].first != index[first].first) {
      first = i;
      continue;
    }
    index[i].first = mix_bits(index[i].first + i - first);
    snapshot.records[index[i].second].identity = index[i].first;
    repeats = true;
  }
  if (repeats) std::sort(index.begin(), index.end());
}

/// Brings a number that wraps back into the range that the game uses for it.
double wrapped(const schema::Field& field, const Channel& own, double value) {
  if (field.period <= 0) return value;
  const double low = field.bounds ? field.bounds->min : own.centred ? -field.period / 2 : 0;
  // Some games let an angle count its turns.
  if (own.value < low || own.value > low + field.period) return value;
  if (!is_float(field)) {
    value = std::round(value);
    if (field.type == schema::Type::signed_integer && !field.bounds &&
        field.period > std::ldexp(1.0, static_cast<int>(width_bits(field)) - 1)) {
      return value - field.period * std::floor(value / field.period + 0.5);
    }
  }
  return value - field.period * std::floor((value - low) / field.period);
}

}  // namespace

double difference(const schema::Field& field, double from, double to) {
  const double change = field.period > 0 ? std::remainder(to - from, field.period) : to - from;
  return std::isfinite(change) ? change : 0;
}

std::optional<Snapshot> Snapshot::parse(const SnapshotFields& fields, Bytes frame) {
  schema::Tables split;
  if (!schema::split_as(fields.kind(), frame, split)) return std::nullopt;
  Snapshot snapshot{.frame = Buffer(frame.begin(), frame.end())};
  size_t records = 0;
  size_t channels = 0;
  for (size_t i = 0; i < fields.tables.size(); ++i) {
    const size_t count =
        split.records[i].size() / std::max(fields.kind().tables[i].record_bytes, 1U);
    records += count;
    channels += count * fields.tables[i].numbers();
  }
  snapshot.records.reserve(records);
  snapshot.index.reserve(records);
  snapshot.channels.reserve(channels);

  RecordWalker walker(fields, split, snapshot);
  for (size_t i = 0; i < fields.tables.size(); ++i) {
    if (!fields.kind().tables[i].parent) walker.walk(i, kNoRecord);
  }
  index_records(snapshot);
  if (fields.clock) {
    const auto holder = std::ranges::find(snapshot.records, fields.clock_table, &Record::table);
    snapshot.tick = holder == snapshot.records.end()
                        ? NAN
                        : load_number(*fields.clock_field, snapshot.bytes(*holder));
  }
  return snapshot;
}

uint32_t Snapshot::find(uint64_t identity) const {
  const auto found = std::lower_bound(index.begin(), index.end(), std::pair{identity, uint32_t{0}});
  return found != index.end() && found->first == identity ? found->second : kNoRecord;
}

const Record* Snapshot::counterpart(const Record& other) const {
  const uint32_t found = find(other.identity);
  if (found == kNoRecord) return nullptr;
  const Record& same = records[found];
  return same.table == other.table && same.life == other.life ? &same : nullptr;
}

void Snapshot::scale_declared_rates(double game_speed) {
  for (Channel& channel : channels) channel.rate *= game_speed;
}

void Snapshot::write(const SnapshotFields& fields, std::span<const double> numbers,
                     Buffer& out) const {
  out = frame;
  for (const Record& record : records) {
    const TableFields& table = fields.tables[record.table];
    uint8_t* target = out.data() + record.offset_bytes;
    size_t i = record.first_channel;
    for (const Scalar& scalar : table.scalars) {
      if (numbers[i] != channels[i].value) {
        const double value = wrapped(*scalar.field, channels[i], numbers[i]);
        if (std::isfinite(value)) store_number(*scalar.field, target, value);
      }
      ++i;
    }
    for (const Rotation& rotation : table.rotations) {
      Quaternion value{};
      bool turned = false;
      for (double& component : value) {
        component = numbers[i];
        turned = turned || component != channels[i].value;
        ++i;
      }
      if (turned) rotation.store(target, value);
    }
  }
}

size_t Snapshot::memory_bytes() const {
  return frame.size() + records.size() * (sizeof(Record) + sizeof(index[0])) +
         channels.size() * sizeof(Channel);
}

}  // namespace snaprelay::playout
