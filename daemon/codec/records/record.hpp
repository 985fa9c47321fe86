#pragma once

#include "codec/records/neighbours.hpp"
#include "codec/records/predictor.hpp"
#include "codec/records/scale.hpp"
#include "codec/records/values.hpp"

// Codes one record that is new or has changed: which columns differ, and their values.
namespace snaprelay::codec::records {

/// The encoder reads a record; the decoder finds it a copy of the old one, and changes it.
template <typename Coder>
using RecordPointer = std::conditional_t<Coder::kEncodes, const uint8_t*, uint8_t*>;

/// What all the records of a table in one frame share.
struct TableContext {
  const TablePlan& plan;
  Stats& stats;
  TableStats& table;
  TrackShape shape;
  /// In 16 parts of a frame.
  uint32_t duration = 0;
  /// A track of zeros.
  const uint8_t* blank_track = nullptr;
  /// Null if too few records move for them to help.
  Neighbours* neighbours = nullptr;
  /// Null unless the bits of each field are being counted.
  std::vector<double>* field_bits = nullptr;
};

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
        values_(coder, stats_, table_) {}

  void code_new(const uint8_t* like, RecordPointer<Coder> now) {
    old_ = like;
    now_ = now;
    track_ = context_.blank_track;
    code_columns<true>();
  }

  /// `next_track` is all zeros, and receives the record's track.
  void code_changed(const uint8_t* old, RecordPointer<Coder> now, const uint8_t* track,
                    uint8_t* next_track) {
    old_ = old;
    now_ = now;
    track_ = track;
    next_track_ = next_track;
    head_ = load_as<TrackHead>(track);
    surprise_ = {};
    along_ = {};
    set_duration(context_.duration);
    age_changes();
    find_neighbours();
    code_columns<false>();
    const TrackHead head{duration_, surprise_.roughness};
    std::memcpy(next_track, &head, sizeof head);
  }

 private:
  using Mask = std::array<uint64_t, kMaxFieldsPerTable / 64>;

  void set_duration(uint32_t duration) {
    duration_ = duration;
    stretch_ = head_.duration == duration || head_.duration == 0
                   ? 4096
                   : std::min((duration << 12) / head_.duration, 8U << 12);
  }

  void age_changes() {
    for (size_t at = sizeof(TrackHead); at < context_.shape.moves_at; at += 16) {
      const auto aged = (load_as<UnsignedShorts>(track_ + at) << 1) & 0xfefe;
      std::memcpy(next_track_ + at, &aged, sizeof aged);
    }
  }

  Motion* motion_of(size_t at) const {
    const uint16_t own = entries_[at].stats;
    const uint8_t motion = own == 0 ? 0 : stats_.columns[own - 1].motion;
    return motion == 0 ? nullptr : &stats_.motions[motion - 1];
  }

  Move move_in(const uint8_t* track, const Motion& motion) const {
    return load_as<Move>(track + context_.shape.move_at(motion.slot));
  }

  int32_t stretched(int32_t change) const {
    return stretch_ == 4096 ? change : limit_change(int64_t{change} * stretch_ >> 12);
  }

  void find_neighbours() {
    near_ = {context_.blank_track, context_.blank_track};
    nearness_ = 0;
    height_ = 0;
    grounded_ = false;
    if (context_.neighbours == nullptr) return;
    Neighbours::Point point = {};
    int unit = INT32_MIN;
    for (size_t axis = 0; axis < 3 && plan_.position[axis] != kNone; ++axis) {
      Motion* motion = motion_of(plan_.position[axis]);
      if (motion == nullptr) continue;
      if (unit == INT32_MIN)
        unit = position_unit_ != INT32_MIN
                   ? position_unit_
                   : position_unit_ = motion->unit + motion->change_level / kOctave - 8;
      const Column& column = plan_.columns[plan_.position[axis]];
      const int64_t place = amount_of(column, *motion, column.load(old_));
      const int64_t speed = stretched(move_in(track_, *motion).change);
      point[axis] = static_cast<int16_t>(scale_by(place + speed * 2 / 4, motion->unit - unit));
      point[3 + axis] = static_cast<int16_t>(scale_by(speed * 8 / 4, motion->unit - unit));
      if (motion->floor_votes >= 8) {
        height_ = limit_change(place + speed - motion->floor);
        grounded_ = height_ < scale_by(80, 4);
        floor_axis_ = axis;
      }
    }
    const Neighbours::Found found =
        unit == INT32_MIN ? context_.neighbours->latest() : context_.neighbours->nearest(point);
    for (size_t rank = 0; rank < 2; ++rank) {
      if (found.tracks[rank] != nullptr) near_[rank] = found.tracks[rank];
    }
    nearness_ = log_of(found.distance + 32) - 10 * kOctave;
    context_.neighbours->add(point, next_track_);
  }

  /// The encoder's columns that differ and are not hot.
  void find_cold_changes(const uint64_t* hot, Mask& cold) const {
    const size_t size_bytes = plan_.record_bytes;
    for (size_t at = next_difference(old_, now_, 0, size_bytes); at < size_bytes;) {
      size_t rank = plan_.first_at_byte[at];
      const uint32_t offset = plan_.columns[plan_.by_offset[rank]].offset_bytes;
      do {
        const size_t index = plan_.by_offset[rank];
        const Column& column = plan_.columns[index];
        const uint64_t bit = uint64_t{1} << index % 64;
        if ((hot[index / 64] & bit) == 0 && differs(column)) cold[index / 64] |= bit;
        at = offset + column.size_bytes;
      } while (++rank < plan_.columns.size() &&
               plan_.columns[plan_.by_offset[rank]].offset_bytes == offset);
      at = next_difference(old_, now_, at, size_bytes);
    }
  }

  bool differs(const Column& column) const {
    if (column.content != Content::bytes) return column.load(old_) != column.load(now_);
    return std::memcmp(old_ + column.offset_bytes, now_ + column.offset_bytes, column.size_bytes) !=
           0;
  }

  /// Names the cold columns that changed, in order. Returns how many.
  size_t code_cold(bool is_new, const uint64_t* hot, Mask& cold) {
    const size_t count = plan_.columns.size();
    std::fill_n(cold.begin(), plan_.words(), 0);
    if constexpr (Coder::kEncodes) {
      if (count > 64 || hot[0] != low_bits(static_cast<int>(count))) find_cold_changes(hot, cold);
    }
    uint16_t* follower = &table_.first_cold[is_new];
    size_t found = 0;
    for (size_t from = 0; from < count; ++found) {
      size_t at = count;
      if constexpr (Coder::kEncodes) {
        for (size_t word = from / 64; word < plan_.words() && at == count; ++word) {
          const uint64_t left =
              word == from / 64 ? cold[word] >> from % 64 << from % 64 : cold[word];
          if (left != 0) at = 64 * word + __builtin_ctzll(left);
        }
      }
      const bool can_follow = *follower >= from && *follower < count;
      const size_t context =
          4 * is_new + (found == 0 ? head_.duration == 0 && !is_new : 2 + can_follow);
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

  template <bool kIsNew>
  void code_columns() {
    uint64_t* hot = &stats_.hot[2 * plan_.first_word + kIsNew * plan_.words()];
    const uint16_t clock = ++table_.records[kIsNew];
    const size_t rotation = !kIsNew && rotates_ ? plan_.rotation : kNone;
    // A rotation's columns are always coded, as one.
    for (size_t at = rotation; at < rotation + 4 && rotation != kNone; ++at)
      hot[at / 64] |= uint64_t{1} << at % 64;
    Mask cold;
    eventful_ = code_cold(kIsNew, hot, cold) != 0;
    recent_ = 0;
    for (size_t word = 0; word < plan_.words(); ++word) {
      for (uint64_t left = hot[word] | cold[word]; left != 0; left &= left - 1) {
        const uint64_t bit = left & (0 - left);
        const size_t at = 64 * word + __builtin_ctzll(left);
        if (at - rotation < 4) {
          if (at == rotation) code_rotation();
          continue;
        }
        const bool is_cold = (cold[word] & bit) != 0;
        const bool changed = code_column<kIsNew>(at, is_cold);
        recent_ = recent_ * 2 + changed;
        uint16_t& changed_at = entries_[at].changed_at[kIsNew];
        const auto idle = static_cast<uint16_t>(clock - changed_at);
        if (is_cold && idle <= (kIsNew ? 16 : 32)) hot[word] |= bit;
        if (changed) {
          changed_at = clock;
        } else if (idle > (kIsNew ? 48 : 128)) {
          hot[word] &= ~bit;
        }
      }
    }
  }

  /// Returns whether it changed, which a cold column is already known to have.
  template <bool kIsNew>
  bool code_column(size_t at, bool is_cold) {
    const Column& column = plan_.columns[at];
    ColumnStats& own = stats_.column(entries_[at]);
    if (!kIsNew && own.motion != 0) return code_amount(at, own, is_cold);
    const bool is_string = column.content == Content::bytes;
    const uint64_t old = is_string ? 0 : column.load(old_);
    if (!is_cold) {
      const uint32_t past = track_[sizeof(TrackHead) + at];
      const uint32_t history = (past & 1) != 0 ? 2 : (past & 0xfe) != 0;
      const uint32_t context =
          kIsNew ? 24 + (recent_ & 3) * 2 : history * 8 + eventful_ * 4 + (recent_ & 1) * 2;
      if (!coder_.bit(own.changed[context + (old == 0)], Coder::kEncodes && differs(column)))
        return false;
    }
    const Account account(*this, column);
    if (is_string) {
      values_.code_string(old_ + column.offset_bytes, now_ + column.offset_bytes,
                          column.size_bytes);
    } else {
      const uint64_t bits =
          values_.code(column, own, plan_.first_column + at, kIsNew, old, column.load(now_));
      store(column, bits);
      if (!kIsNew && at == plan_.clock) read_clock(sign_extend(bits - old, column.width));
    }
    if (!kIsNew) {
      eventful_ |= (track_[sizeof(TrackHead) + at] & 1) == 0;
      next_track_[sizeof(TrackHead) + at] |= 1;
    }
    return true;
  }

  void store(const Column& column, uint64_t bits) {
    if constexpr (!Coder::kEncodes) column.store(now_, bits);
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
    set_duration(std::clamp<uint32_t>(ticks * 256 / usual, 1, 1 << 16));
    usual += static_cast<uint32_t>((int64_t{seen} - usual + 32) >> 6);
  }

  struct Pair {
    int32_t first = 0;
    int32_t second = 0;
  };

  /// The mean and the change of the column's rate over the step, times its duration.
  Pair travel_by_rate(const Column& column) const {
    const Column& rate = plan_.columns[column.rate];
    const Motion* motion = motion_of(column.rate);
    const auto read = [&](const uint8_t* record) -> int64_t {
      const uint64_t bits = rate.load(record);
      if (motion != nullptr) return limit_change(amount_of(rate, *motion, bits));
      if (rate.content == Content::integer)
        return limit_change(scale_by(rate.as_integer(bits), -kIntegerUnit));
      return limit_change(to_fixed(rate.format().split(bits), kIntegerUnit));
    };
    const int64_t before = read(old_);
    const int64_t after = read(now_);
    return {limit_change((after + before) * duration_ >> 5),
            limit_change((after - before) * duration_ >> 5)};
  }

  static void learn_gain(Motion& motion, int32_t travel, int32_t by_rate, int32_t change) {
    if (travel == 0 || change == 0 || (travel < 0) != (change < 0)) return;
    int64_t gain = motion.rate_gain;
    if (size_of(change) > 2 * size_of(by_rate) || 2 * size_of(change) < size_of(by_rate)) {
      const int64_t seen = int64_t{change} * (1 << 20) / travel;
      gain = gain == 0 ? seen : seen > gain ? gain + gain / 32 + 1 : gain - gain / 32;
    } else {
      gain += size_of(change) > size_of(by_rate) ? (gain >> 9) + 1 : -(gain >> 9) - 1;
    }
    motion.rate_gain = static_cast<uint32_t>(std::clamp<int64_t>(gain, 0, INT32_MAX));
  }

  /// Steps as the column sees them: the record's own last, and its neighbours' present.
  struct Steps {
    Pair own;
    std::array<Pair, 2> near;
  };

  Cues make_cues(const Motion& motion, int32_t expected, const Steps& steps,
                 const Move& last) const {
    const auto size = [&](int32_t change) {
      return static_cast<int16_t>(log_of(size_of(change) + 8) - motion.error_level);
    };
    const auto level = [&](int log) {
      return static_cast<int16_t>(log == 0 ? 0 : log - motion.error_level);
    };
    const bool has_near = near_[0] != context_.blank_track;
    const int32_t apart = has_near ? steps.near[0].first - steps.own.first : 0;
    const int32_t apart2 =
        near_[1] != context_.blank_track ? steps.near[1].first - steps.own.first : 0;
    Cues cues;
    cues.expected = expected;
    const int32_t along =
        along_.speeds == 0
            ? 0
            : limit_change(along_.errors / ((along_.speeds >> 8) + 1) * steps.own.first >> 8);
    cues.changes = {steps.own.first,
                    steps.own.second,
                    apart / 2,
                    steps.near[0].second,
                    apart2 / 2,
                    steps.near[1].second,
                    0,
                    0,
                    along};
    cues.sizes = {
        level(last.error),
        level(last.mean_error),
        size(steps.own.first),
        level(move_in(near_[0], motion).error),
        static_cast<int16_t>(surprise_.latest),
        static_cast<int16_t>(surprise_.sum / 2),
        static_cast<int16_t>(head_.roughness),
        has_near ? size(apart) : int16_t{0},
        has_near ? size(steps.near[0].second) : int16_t{0},
        static_cast<int16_t>(nearness_),
        static_cast<int16_t>(surprise_.roughness),
        size(steps.own.second),
        level(move_in(near_[1], motion).error),
        static_cast<int16_t>(height_ == 0 ? 0 : log_of(std::max(height_, 0) + 256) - 11 * kOctave),
        static_cast<int16_t>(eventful_ * 256)};
    return cues;
  }

  size_t regime(const Move& last) const {
    if (last.change == 0) return 0;
    if (context_.neighbours == nullptr) return 1 + eventful_;
    return grounded_ ? 2 + (nearness_ < 0) * 0 : nearness_ < 0 ? 3 : 1;
  }

  void note_along(int32_t speed, int32_t error, int log_error) {
    const int64_t noise = int64_t{2} << (log_error >> 8);
    along_.errors += int64_t{speed} * error;
    along_.speeds += int64_t{speed} * speed + noise * noise;
  }

  bool code_changed_flag(Motion& motion, size_t at, int32_t speed, bool changed) {
    const uint32_t past = track_[sizeof(TrackHead) + at];
    const uint32_t pace = speed == 0 ? 0 : std::min((top_bit(size_of(speed) | 16) - 2) / 2, 3);
    const uint32_t history =
        (past & 1) * 2 + ((past & 6) == 6 || ((past & 1) == 0 && (past & 6) != 0));
    return coder_.bit(motion.changed[pace * 16 + history * 4 + (recent_ & 3)], changed);
  }

  void write_move(const Motion& motion, const Move& last, int32_t change, int32_t expected,
                  int log_error) {
    const int mean =
        last.mean_error == 0 ? log_error : last.mean_error + ((log_error - last.mean_error) >> 2);
    const Move move{change, limit_change(change - expected), static_cast<int16_t>(log_error),
                    static_cast<int16_t>(mean)};
    std::memcpy(next_track_ + context_.shape.move_at(motion.slot), &move, sizeof move);
  }

  void note_rest(const Column& column, Motion& motion, uint64_t bits) {
    const int32_t place = limit_change(amount_of(column, motion, bits));
    if (size_of(place - motion.floor) <= 32) {
      motion.floor_votes = std::min(motion.floor_votes + 3, 64);
    } else if (motion.floor_votes == 0) {
      motion.floor = place;
    } else {
      --motion.floor_votes;
    }
  }

  bool code_amount(size_t at, ColumnStats& own, bool is_cold) {
    const Column& column = plan_.columns[at];
    Motion& motion = stats_.motions[own.motion - 1];
    const uint64_t old = column.load(old_);
    uint64_t bits = column.load(now_);
    const Move last = move_in(track_, motion);
    const int32_t speed = stretched(last.change);
    const Pair travel = column.rate == kNone ? Pair{} : travel_by_rate(column);
    const int32_t by_rate = limit_change(int64_t{travel.first} * motion.rate_gain >> 20);
    if (!is_cold &&
        !code_changed_flag(motion, at, column.rate == kNone ? speed : by_rate, bits != old)) {
      write_move(motion, last, 0, speed, log_of(size_of(speed) + 6));
      if (speed != 0 && context_.neighbours != nullptr) note_rest(column, motion, old);
      return false;
    }
    const Account account(*this, column);
    const auto step = [&](const uint8_t* track) {
      const Move move = move_in(track, motion);
      return Pair{move.change, move.turn};
    };
    if (at == plan_.position[0] || (context_.neighbours == nullptr && 1 && (recent_ & 1) == 0))
      along_ = {};
    Cues cues =
        make_cues(motion, speed, {{speed, last.turn}, {step(near_[0]), step(near_[1])}}, last);
    if (column.rate != kNone) {
      cues.expected = by_rate;
      cues.changes[6] = 0;
      cues.changes[2] = (speed - by_rate) / 2;
      cues.changes[7] = limit_change(int64_t{travel.second} * motion.rate_gain >> 20);
      cues.sizes[15] =
          static_cast<int16_t>(log_of(size_of(cues.changes[7]) + 8) - motion.error_level);
    } else if (rotates_) {
      for (size_t axis = 0; axis < 3; ++axis) {
        if (at != plan_.position[axis]) continue;
        const Move a = move_in(next_track_, *spin_[(axis + 1) % 3]);
        const Move b = move_in(next_track_, *spin_[(axis + 2) % 3]);
        cues.changes[6] = a.turn;
        cues.changes[7] = b.turn;
        cues.changes[9] = a.change;
        cues.changes[10] = b.change;
        cues.sizes[15] = static_cast<int16_t>(log_of(size_of(a.turn) + size_of(b.turn) + 8) -
                                              motion.error_level);
        if (axis == floor_axis_) {
          cues.changes[11] = std::min(height_ - 20 * 16, 0);
        }
      }
    }
    Predictor predictor(motion, regime(last), cues);
    const Estimate estimate = predictor.estimate();
    int64_t wrap = 0;
    if (column.period.normal) wrap = code_wrap(column, motion, old, bits, estimate);
    AmountCoder<Coder> amounts(coder_, table_, motion);
    if (motion.is_float != 0) {
      const int64_t target = amount_of(column, motion, old) + estimate.change - wrap;
      bits = amounts.code_float(column.format(), old, bits, target, estimate.log_error);
      const FloatParts parts = column.format().split(bits);
      if (parts.normal) sample_grid(motion, parts);
      motion.samples += parts.normal;
    } else {
      bits = amounts.code_integer(old, bits, column.width,
                                  wrap == 0 ? 0 : scale_by(wrap, motion.unit), estimate, true);
      if (at == plan_.clock) read_clock(sign_extend(bits - old, column.width));
      ++motion.samples;
    }
    store(column, bits);
    own.values[0] = static_cast<uint32_t>(bits);
    const int32_t change = limit_change(change_of(column, motion, old, bits) + wrap);
    write_move(motion, last, change, speed, predictor.learn(change, surprise_));
    note_along(speed, change - estimate.change, estimate.log_error);
    if (column.rate != kNone) learn_gain(motion, travel.first, by_rate, change);
    motion.change_level += (log_of(size_of(change)) - motion.change_level + 16) >> 5;
    if (motion.samples >= kScaleWindow) review_scale(column, own, motion, bits);
    next_track_[sizeof(TrackHead) + at] |= 1;
    return true;
  }

  /// What wrapping around took off the value, in units.
  int64_t code_wrap(const Column& column, Motion& motion, uint64_t old, uint64_t bits,
                    Estimate estimate) {
    const int64_t period = to_fixed(column.period, motion.unit);
    const int32_t place = limit_change(amount_of(column, motion, old));
    motion.least = std::min(motion.least, place);
    motion.most = std::max(motion.most, place);
    const int64_t miss =
        Coder::kEncodes ? change_of(column, motion, old, bits) - estimate.change : 0;
    const int32_t target = place + estimate.change;
    const bool is_high = target - motion.least > motion.most - target;
    const int32_t room = is_high ? motion.most - target : target - motion.least;
    const size_t context = room < 0 ? 0 : room >> (estimate.log_error >> 8) < 4 ? 1 : 2;
    if (!coder_.bit(motion.wraps[context], magnitude(miss) > static_cast<uint64_t>(period / 2)))
      return 0;
    return coder_.bit(motion.wraps_oddly, (miss < 0) != is_high) != is_high ? period : -period;
  }

  void code_rotation() {
    const size_t first = plan_.rotation;
    const Column* columns = &plan_.columns[first];
    const RotationScale& scale = plan_.rotation_scale;
    const uint64_t old_largest = columns[0].load(old_);
    Turn before;
    Turn turn;
    std::array<Move, 3> last;
    std::array<Turn, 5> turns;
    for (size_t i = 0; i < 3; ++i) {
      before[i] = scale.centred(columns[1 + i].as_integer(columns[1 + i].load(old_)));
      last[i] = move_in(track_, *spin_[i]);
      turn[i] = stretched(last[i].change);
      turns[0][i] = last[i].turn;
      for (size_t rank = 0; rank < 2; ++rank) {
        const Move move = move_in(near_[rank], *spin_[i]);
        turns[1 + 2 * rank][i] = move.change;
        turns[2 + 2 * rank][i] = move.turn;
      }
    }
    const Quaternion from = scale.unpack(old_largest & 3, before);
    const std::array<Turn, 4> rows = turn_rows(from);
    const Turn fine = {scale.to_rotation(turn[0]), scale.to_rotation(turn[1]),
                       scale.to_rotation(turn[2])};
    const int64_t stays = RotationScale::missing_component(fine);
    Quaternion ahead;
    for (size_t i = 0; i < 4; ++i)
      ahead[i] = (from[i] * stays >> kRotationBits) + apply_row(rows[i], fine);

    const uint64_t largest = code_largest(columns[0], old_largest, ahead, last[0]);
    const int64_t sign = ahead[largest & 3] < 0 ? -1 : 1;
    Turn after;
    std::array<int, 3> errors;
    for (size_t i = 0; i < 3; ++i) {
      const Column& column = columns[1 + i];
      Motion& motion = *spin_[i];
      const size_t part = i + (i >= (largest & 3));
      const auto project = [&](const Turn& one) {
        return limit_change(sign * apply_row(rows[part], one));
      };
      const uint64_t old = column.load(old_);
      uint64_t bits = column.load(now_);
      const int32_t expected = limit_change(scale.to_parts(sign * ahead[part]) - before[i]);
      const bool kept_order = largest == old_largest;
      const bool changed =
          !kept_order || code_changed_flag(motion, first + 1 + i, expected, bits != old);
      recent_ = recent_ * 2 + changed;
      errors[i] = log_of(size_of(expected) + 6);
      if (changed) {
        const Account account(*this, column);
        const int32_t speed = project(turn);
        const Steps steps{
            {speed, project(turns[0])},
            {{{project(turns[1]), project(turns[2])}, {project(turns[3]), project(turns[4])}}}};
        Cues cues = make_cues(motion, expected, steps, last[i]);
        cues.sizes[15] = static_cast<int16_t>(
            log_of(magnitude(turn[0]) + magnitude(turn[1]) + magnitude(turn[2]) + 8) -
            motion.error_level);
        Predictor predictor(motion, regime(last[i]), cues);
        const Estimate estimate = predictor.estimate();
        bits = AmountCoder<Coder>(coder_, table_, motion)
                   .code_integer(old, bits, column.width, 0, estimate, kept_order);
        store(column, bits);
        const int32_t change = limit_change(change_of(column, motion, old, bits));
        errors[i] = predictor.learn(change, surprise_);
        note_along(speed, change - estimate.change, estimate.log_error);
        next_track_[sizeof(TrackHead) + first + 1 + i] |= 1;
      }
      after[i] = scale.centred(column.as_integer(bits));
    }
    const Turn made = turn_between(from, scale.unpack(largest & 3, after));
    for (size_t i = 0; i < 3; ++i) {
      write_move(*spin_[i], last[i], limit_change(scale.to_parts(made[i])),
                 static_cast<int32_t>(turn[i]), errors[i]);
    }
  }

  uint64_t code_largest(const Column& column, uint64_t old, const Quaternion& ahead,
                        const Move& last) {
    const Account account(*this, column);
    size_t rival = (old & 3) == 0 ? 1 : 0;
    for (size_t i = 0; i < 4; ++i) {
      if (i != (old & 3) && magnitude(ahead[i]) > magnitude(ahead[rival])) rival = i;
    }
    const int64_t lead =
        plan_.rotation_scale.to_parts(std::abs(ahead[old & 3]) - std::abs(ahead[rival]));
    const int doubt = last.mean_error == 0 ? 8 * kOctave : last.mean_error;
    const int sureness = std::clamp((log_of(magnitude(lead)) - doubt + 2 * kOctave) >> 8, 0, 7);
    uint64_t largest = column.load(now_);
    if (!coder_.bit(table_.largest[2 * sureness + (lead < 0)], largest != old)) return old;
    if (coder_.bit(table_.runner_up, largest == rival)) {
      largest = rival;
    } else {
      const uint32_t small = coder_.uniform(std::min<uint64_t>(largest, 4), 5);
      largest = small < 4 ? small : code_bits(coder_, largest, column.width);
    }
    store(column, largest);
    return largest;
  }

  /// Adds the bits coded during its life to a field's account.
  class Account {
   public:
    Account(const RecordCoder& owner, const Column& column) : owner_(owner), field_(column.field) {
      add(-1);
    }
    ~Account() { add(1); }

   private:
    void add([[maybe_unused]] double sign) const {
      if constexpr (Coder::kEncodes) {
        std::vector<double>* bits = owner_.context_.field_bits;
        if (bits != nullptr) [[unlikely]]
          (*bits)[field_] += sign * owner_.coder_.bits_spent();
      }
    }
    const RecordCoder& owner_;
    size_t field_;
  };

  Coder& coder_;
  const TableContext& context_;
  const TablePlan& plan_;
  Stats& stats_;
  TableStats& table_;
  ColumnEntry* entries_;
  ValueCoder<Coder> values_;
  std::array<Motion*, 3> spin_ =
      plan_.rotation == kNone
          ? std::array<Motion*, 3>{}
          : std::array{motion_of(plan_.rotation + 1), motion_of(plan_.rotation + 2),
                       motion_of(plan_.rotation + 3)};
  bool rotates_ = spin_[0] && spin_[1] && spin_[2];
  int position_unit_ = INT32_MIN;

  const uint8_t* old_ = nullptr;
  RecordPointer<Coder> now_ = nullptr;
  const uint8_t* track_ = nullptr;
  uint8_t* next_track_ = nullptr;
  TrackHead head_;
  std::array<const uint8_t*, 2> near_ = {};
  int nearness_ = 0;
  int32_t height_ = 0;
  bool grounded_ = false;
  size_t floor_axis_ = 3;
  uint32_t duration_ = 0;
  uint32_t stretch_ = 0;
  uint32_t recent_ = 0;
  bool eventful_ = false;
  Surprise surprise_;
  struct {
    int64_t errors = 0;
    int64_t speeds = 0;
  } along_;
};

}  // namespace snaprelay::codec::records
