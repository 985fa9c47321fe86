#include "playout/predictor.hpp"

#include <algorithm>

#include "playout/motion.hpp"

namespace snaprelay::playout {
namespace {

/// A rotation that changed its sign has not turned.
void align_rotations(const Layout& layout, const Snapshot& before, Snapshot& after) {
  for (const Record& record : after.records) {
    if (record.previous == kNoRecord) continue;
    const TableLayout& table = layout.tables[record.table];
    for (size_t i = table.scalars.size(); i < table.numbers(); i += 4) {
      align_rotation(&before.motions[before.records[record.previous].first_motion + i],
                     &after.motions[record.first_motion + i]);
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

/// Copies a record but for its counts, which belong to the frame that it lands in.
void copy_record(const Layout& layout, size_t table, const uint8_t* from, const uint8_t* original,
                 uint8_t* to) {
  std::copy_n(from, layout.kind().tables[table].record_bytes, to);
  for (const schema::Field* count : layout.tables[table].counts) {
    schema::store_bits(*count, to, schema::load_bits(*count, original));
  }
}

}  // namespace

void Predictor::configure(Prediction prediction) {
  prediction_ = std::move(prediction);
  reset();
}

bool Predictor::is_own(const Layout& layout, const Snapshot& snapshot, const Record& record) const {
  const TableLayout& table = layout.tables[record.table];
  if (table.owner)
    return schema::load_bits(*table.owner, snapshot.bytes(record)) == prediction_.player;
  if (!layout.has_owner && table.last_input) return true;
  return record.parent != kNoRecord && is_own(layout, snapshot, snapshot.records[record.parent]);
}

const Record* Predictor::find_own(const Layout& layout, const Snapshot& snapshot) const {
  for (const Record& record : snapshot.records) {
    if (is_own(layout, snapshot, record)) return &record;
  }
  return nullptr;
}

void Predictor::forget_applied_inputs(const Layout& layout, const Snapshot& snapshot) {
  for (const Record& record : snapshot.records) {
    const TableLayout& table = layout.tables[record.table];
    // The number is in the player's record, or in one that belongs to nobody, such as a header.
    const bool shared = !table.owner && record.parent == kNoRecord;
    if (!table.last_input || !(shared || is_own(layout, snapshot, record))) continue;
    const uint64_t applied = schema::load_bits(*table.last_input, snapshot.bytes(record));
    // The numbers wrap at the field's width.
    const unsigned spare = 64 - width_bits(*table.last_input);
    const auto newest_applied =
        std::find_if(inputs_.rbegin(), inputs_.rend(), [&](const Input& input) {
          return static_cast<int64_t>((input.number - applied) << spare) <= 0;
        });
    inputs_.erase(inputs_.begin(), newest_applied.base());
    return;
  }
}

void Predictor::add_input(const Layout* layout, uint64_t number, Bytes input) {
  if (inputs_.size() == kMaxInputs) inputs_.pop_front();
  inputs_.push_back({number, Buffer(input.begin(), input.end())});
  const Record* own = layout && state_ ? find_own(*layout, *state_) : nullptr;
  if (!own) return;
  frame_ = state_->frame;
  prediction_.step(frame_, own->offset_bytes, input);
  adopt(*layout, nullptr, easing_, prediction_.input_interval);
}

void Predictor::reconcile(const Layout& layout, const Snapshot& newest, Duration correction_time) {
  const Record* own = configured() && layout.has_last_input ? find_own(layout, newest) : nullptr;
  forget_applied_inputs(layout, newest);
  if (!own) {
    reset();
    return;
  }
  frame_ = newest.frame;
  for (const Input& input : inputs_) prediction_.step(frame_, own->offset_bytes, input.bytes);
  adopt(layout, &newest, errors_, correction_time);
}

void Predictor::adopt(const Layout& layout, const Snapshot* server, Corrections& absorber,
                      Duration fade_time) {
  std::optional<Snapshot> next = Snapshot::parse(layout, frame_, {});
  if (next && state_) {
    match_records(layout, *state_, *next);
    if (server) cut_teleports(*server, *next);
    align_rotations(layout, *state_, *next);
    errors_.carry(layout, *state_, *next);
    easing_.carry(layout, *state_, *next);
    for_each_continued(
        layout, *state_, *next, [&](size_t from, size_t to, const schema::Field* field) {
          absorber.add(to, field, state_->motions[from].value, next->motions[to].value, fade_time);
        });
  } else if (next) {
    errors_.reset(*next);
    easing_.reset(*next);
  }
  state_ = std::move(next);
}

void Predictor::draw(const Layout& layout, const Snapshot& drawn, Duration elapsed, Buffer& out) {
  if (!state_) return;
  errors_.fade(elapsed);
  easing_.fade(elapsed);
  blend(layout, *state_, 0, numbers_);
  errors_.apply(layout, *state_, numbers_);
  easing_.apply(layout, *state_, numbers_);
  state_->write(layout, numbers_, prediction_.whole_world ? out : frame_);
  if (prediction_.whole_world) return;
  for (const Record& record : state_->records) {
    const uint32_t found =
        is_own(layout, *state_, record) ? drawn.find(record.identity) : kNoRecord;
    if (found == kNoRecord || drawn.records[found].table != record.table) continue;
    const Record& target = drawn.records[found];
    copy_record(layout, record.table, frame_.data() + record.offset_bytes, drawn.bytes(target),
                out.data() + target.offset_bytes);
  }
}

}  // namespace snaprelay::playout
