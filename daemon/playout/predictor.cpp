#include "playout/predictor.hpp"

#include <algorithm>
#include <cmath>

#include "playout/motion.hpp"

namespace snaprelay::playout {
namespace {

/// A rotation that changed its sign has not turned.
void align_rotations(const SnapshotFields& fields, const Snapshot& before, Snapshot& after) {
  for (const Record& record : after.records) {
    if (record.previous == kNoRecord) continue;
    const TableFields& table = fields.tables[record.table];
    for (size_t i = table.scalars.size(); i < table.numbers(); i += 4) {
      align_rotation(&before.channels[before.records[record.previous].first_channel + i],
                     &after.channels[record.first_channel + i]);
    }
  }
}

/// What the server's own snapshots show to have jumped was not mispredicted.
void cut_teleports(const Snapshot& server, Snapshot& predicted) {
  for (Record& record : predicted.records) {
    const uint32_t found = server.find(record.identity);
    if (found != kNoRecord && server.records[found].previous == kNoRecord)
      record.previous = kNoRecord;
  }
}

void read_values(const Snapshot& snapshot, std::vector<double>& numbers) {
  numbers.clear();
  for (const Channel& channel : snapshot.channels) numbers.push_back(channel.value);
}

/// Copies a record but for its counts, which belong to the frame that it lands in.
void copy_record(const SnapshotFields& fields, size_t table, const uint8_t* from,
                 const uint8_t* original, uint8_t* to) {
  std::copy_n(from, fields.kind().tables[table].record_bytes, to);
  for (const schema::Field* count : fields.tables[table].counts) {
    schema::store_bits(*count, to, schema::load_bits(*count, original));
  }
}

}  // namespace

void Predictor::configure(Prediction prediction) {
  prediction_ = std::move(prediction);
  reset();
}

bool Predictor::is_own(const SnapshotFields& fields, const Snapshot& snapshot,
                       const Record& record) const {
  const TableFields& table = fields.tables[record.table];
  if (table.owner)
    return schema::load_bits(*table.owner, snapshot.bytes(record)) == prediction_.player;
  if (!fields.has_owner && table.last_input) return true;
  return record.parent != kNoRecord && is_own(fields, snapshot, snapshot.records[record.parent]);
}

const Record* Predictor::find_own(const SnapshotFields& fields, const Snapshot& snapshot) const {
  for (const Record& record : snapshot.records) {
    if (is_own(fields, snapshot, record)) return &record;
  }
  return nullptr;
}

void Predictor::forget_applied_inputs(const SnapshotFields& fields, const Snapshot& snapshot) {
  for (const Record& record : snapshot.records) {
    const TableFields& table = fields.tables[record.table];
    // The number is in the player's record, or in one that belongs to nobody, such as a header.
    const bool shared = !table.owner && record.parent == kNoRecord;
    if (!table.last_input || !(shared || is_own(fields, snapshot, record))) continue;
    const uint64_t applied = schema::load_bits(*table.last_input, snapshot.bytes(record));
    // The numbers wrap at the field's width, which its period gives if its column is wider.
    const double period = table.last_input->period;
    const bool is_narrower =
        period >= 2 && period < 0x1p32 && std::exp2(std::ilogb(period)) == period;
    const unsigned spare = 64 - (is_narrower ? std::ilogb(period) : width_bits(*table.last_input));
    const auto newest_applied =
        std::find_if(inputs_.rbegin(), inputs_.rend(), [&](const Input& input) {
          return static_cast<int64_t>((input.number - applied) << spare) <= 0;
        });
    inputs_.erase(inputs_.begin(), newest_applied.base());
    return;
  }
}

void Predictor::add_input(const SnapshotFields* fields, uint64_t number, Bytes input) {
  if (inputs_.size() == kMaxInputs) inputs_.pop_front();
  inputs_.push_back({number, Buffer(input.begin(), input.end())});
  const Record* own = fields && state_ ? find_own(*fields, *state_) : nullptr;
  if (!own) return;
  frame_ = state_->frame;
  prediction_.step(frame_, own->offset_bytes, input);
  adopt(*fields, nullptr, easing_, prediction_.input_interval);
}

void Predictor::reconcile(const SnapshotFields& fields, const Snapshot& newest,
                          Duration correction_time) {
  const Record* own = configured() && fields.has_last_input ? find_own(fields, newest) : nullptr;
  forget_applied_inputs(fields, newest);
  if (!own) {
    reset();
    return;
  }
  frame_ = newest.frame;
  for (const Input& input : inputs_) prediction_.step(frame_, own->offset_bytes, input.bytes);
  adopt(fields, &newest, errors_, correction_time);
}

void Predictor::adopt(const SnapshotFields& fields, const Snapshot* server, Corrections& absorber,
                      Duration fade_time) {
  std::optional<Snapshot> next = Snapshot::parse(fields, frame_);
  if (next && state_) {
    match_records(fields, *state_, *next);
    if (server) cut_teleports(*server, *next);
    align_rotations(fields, *state_, *next);
    errors_.carry(fields, *state_, *next);
    easing_.carry(fields, *state_, *next);
  } else if (next) {
    errors_.reset(*next);
    easing_.reset(*next);
  }
  const bool checked = server && state_;
  state_ = std::move(next);
  if (!state_) return;
  read_values(*state_, numbers_);
  const double distance =
      absorber.revise(fields, *state_, numbers_, fade_time,
                      [&](const Record& record) { return is_own(fields, *state_, record); });
  if (checked) stats_.add(distance);
  (&absorber == &errors_ ? easing_ : errors_).revise(fields, *state_, numbers_, {});
}

void Predictor::draw(const SnapshotFields& fields, const Snapshot& drawn, Duration elapsed,
                     Buffer& out) {
  if (!state_) return;
  read_values(*state_, numbers_);
  errors_.follow(fields, *state_, numbers_, elapsed, false);
  easing_.follow(fields, *state_, numbers_, elapsed, false);
  errors_.apply(fields, *state_, numbers_);
  easing_.apply(fields, *state_, numbers_);
  state_->write(fields, numbers_, prediction_.whole_world ? out : frame_);
  if (prediction_.whole_world) return;
  for (const Record& record : state_->records) {
    const uint32_t found =
        is_own(fields, *state_, record) ? drawn.find(record.identity) : kNoRecord;
    if (found == kNoRecord || drawn.records[found].table != record.table) continue;
    const Record& target = drawn.records[found];
    copy_record(fields, record.table, frame_.data() + record.offset_bytes, drawn.bytes(target),
                out.data() + target.offset_bytes);
  }
}

}  // namespace snaprelay::playout
