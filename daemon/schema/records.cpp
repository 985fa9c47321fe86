#include "schema/records.hpp"

#include "base/assert.hpp"
#include "base/hash.hpp"

namespace snaprelay::schema {
namespace {

/// Two bytes for a run's size, and two for its number of fields.
constexpr size_t kRunHeaderBytes = 4;

}  // namespace

RecordWriter::RecordWriter(const Serialisation& serialisation, Tables& out)
    : shapes_(serialisation.tables), out_(out) {
  if (out.buffers.size() < shapes_.size()) out.buffers.resize(shapes_.size());
  out.unknown_bytes = 0;
}

bool RecordWriter::spill(const Node& node, uint8_t* record, Bytes bytes) {
  if (bytes.empty()) return true;
  const TableShape& shape = shapes_[node.place.table];
  SNAPRELAY_ASSERT(shape.spill != 0);
  uint8_t* to = grow(node, shape.spill, bytes.size(), bytes.size());
  if (to == nullptr) return false;
  std::copy(bytes.begin(), bytes.end(), to);
  if (node.place.table != 0) {
    uint8_t* count = record + shape.spill_count_offset_bytes;
    store_word(count, load_word(count) + bytes.size());
  }
  return true;
}

bool RecordWriter::store_text(const Node& node, uint8_t* record, Bytes text) {
  const size_t kept = std::min<size_t>(text.size(), node.capacity);
  std::copy_n(text.begin(), kept, record + node.place.offset_bytes);
  if (!is_whole_column(node)) store_word(record + node.place.length_offset_bytes, text.size());
  if (node.is_key) store_word(record + node.place.hash_offset_bytes, hash_bytes(text));
  return spill(node, record, text.subspan(kept));
}

bool RecordWriter::keep_unknown(const Node& group, uint8_t* record, const UnknownRun& run) {
  std::array<uint8_t, kRunHeaderBytes> header{};
  store_word(header.data(), run.bytes.size() | run.count << 16);
  out_.unknown_bytes += run.bytes.size();
  return spill(group, record, header) && spill(group, record, run.bytes);
}

void RecordWriter::finish() {
  out_.records.resize(shapes_.size());
  for (size_t table = 0; table < shapes_.size(); ++table) {
    out_.records[table] = {out_.buffers[table].data(),
                           records_[table] * shapes_[table].record_bytes};
  }
}

RecordReader::RecordReader(const Serialisation& serialisation, std::span<const Bytes> records)
    : shapes_(serialisation.tables) {
  SNAPRELAY_ASSERT(records.size() == shapes_.size());
  std::copy(records.begin(), records.end(), rest_.begin());
}

std::array<Bytes, 2> RecordReader::text(const Node& node, const uint8_t* record) {
  const size_t size = is_whole_column(node) ? node.count : length(node.place, record);
  const size_t kept = std::min<size_t>(size, node.capacity);
  return {Bytes(record + node.place.offset_bytes, kept),
          take(shapes_[node.place.table].spill, size - kept)};
}

UnknownRun RecordReader::unknown(const Node& group) {
  const size_t spill = shapes_[group.place.table].spill;
  Reader header(take(spill, kRunHeaderBytes));
  const size_t size_bytes = header.u16();
  return {take(spill, size_bytes), header.u16()};
}

bool RecordReader::used_up() const {
  return ok_ && std::all_of(rest_.begin(), rest_.end(), [](Bytes rest) { return rest.empty(); });
}

}  // namespace snaprelay::schema
