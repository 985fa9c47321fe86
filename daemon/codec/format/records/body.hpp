#pragma once

#include "codec/format/records/body_model.hpp"

// Codes the rotation and position of a rigid body. The axes are cycled so that the third is up.
namespace snaprelay::codec::records {

template <typename Coder>
class BodyCoder {
 public:
  BodyCoder(Coder& coder, const TableContext& context, Step<Coder>& step)
      : coder_(coder),
        context_(context),
        body_(*context.plan.body),
        stats_(context.stats.bodies[body_.index]),
        ground_(stats_.ground),
        step_(step),
        largest_(context.plan.columns[body_.rotation]),
        place_shift_(std::clamp((stats_.step_level >> 8) - 11, 0, 24)) {
    const std::array<uint8_t, 3>& votes = ground_.votes;
    const size_t up = votes[2] >= std::max(votes[0], votes[1]) ? 2 : votes[1] >= votes[0];
    for (size_t lane = 0; lane < 3; ++lane) {
      axes_[lane] = (up + 1 + lane) % 3;
      columns_[lane] = &largest_ + 1 + lane;
      columns_[3 + lane] =
          body_.has_position ? &context.plan.columns[context.plan.position[axes_[lane]]] : nullptr;
    }
    const auto lane_of = [&](size_t part) { return part == 3 ? 3 : (part + 2 - up) % 3; };
    for (size_t largest = 0; largest < 4; ++largest) {
      for (size_t at = 0; at < 3; ++at) lanes_[largest][at] = lane_of(at + (at >= largest));
      lanes_[largest][3] = lane_of(largest);
    }
    is_plain_ = largest_.plain && std::ranges::all_of(columns_, [](const Column* column) {
                  return column != nullptr && column->plain;
                });
  }

  /// Comes after the record's other columns.
  void code() { is_plain_ ? code_body<true>() : code_body<false>(); }

 private:
  struct Pose {
    uint32_t largest = 0;
    Words parts{};
    Words place{};
  };

  /// The mean of what the two nearest bodies just did.
  struct NeighbourMean {
    Words turn, step, step_change;
    int step_error;
    uint32_t distance;
  };

  /// With `kPlain`, there is a position and every column is a plain word.
  template <bool kPlain>
  [[gnu::noinline, gnu::flatten]] void code_body() {
    const Pose old = load_pose<kPlain>(step_.old);
    Pose now = Coder::kEncodes ? load_pose<kPlain>(step_.now) : Pose{};
    BodyTrack last = load_as<BodyTrack>(step_.track + context_.shape.group_at);
    const bool was_still = last.logs[0] == 0;
    // If nothing else has changed, then the body has.
    if (step_.has_changed && !coder_.bit(stats_.moves[was_still], differ(old, now))) return;
    if (was_still) {
      last.orientation = unpack(old);
      vote_for_ground(old.place);
    } else if (step_.last.duration != step_.duration) {
      stretch(last);
    }
    const int32_t tilt = tilt_of(last.orientation);
    const int32_t gap =
        static_cast<int32_t>(((old.place[2] - ground_.places[axes_[2]]) << 4) - lift_of(tilt));
    const uint32_t fall = fall_in_step();
    const auto next_gap = static_cast<int32_t>(gap + last.step[2] - fall - (fall >> 1));
    const BodyMode kind = was_still ? waking : mode_of(last, gap, next_gap);
    const NeighbourMean nearby = neighbour_mean(old.place, last, kind);
    ModeStats& mode = stats_.modes[kind];
    const int boost = 11 - top_bit(std::min(mode.seen, 2048U) + 64);
    BodyErrors<Coder> errors(coder_, context_, stats_, mode, known_of(last, nearby, next_gap));

    const int log_error = errors.expected(0);
    Mix<1> turning(mode.turn, {shift_down(last.turn, 1), shift_down(nearby.turn - last.turn, 1)},
                   log_error + body_.scale.log_of_part());
    const Words turn_guess = last.turn + turning.sum();
    code_rotation(errors, old, last.orientation, turned(last.orientation, turn_guess), log_error,
                  now);
    now.parts = store<kPlain>(0, now.parts);
    BodyTrack next{.orientation = unpack(now)};
    next.turn = turn_between(last.orientation, next.orientation);
    const Words turn_error = next.turn - turn_guess;
    turning.learn(turn_error, boost);

    Words step_error{};
    if (kPlain || body_.has_position) {
      const Words roll = kind >= landing ? Words{} : roll_of(next, tilt);
      const Words pull = {0, 0, kind >= landing ? 0 - fall : static_cast<uint32_t>(gap), 0};
      Mix<3> stepping(mode.step,
                      {shift_down(last.step, 1), shift_down(nearby.step - last.step, 1),
                       last.step_change, nearby.step_change, roll, pull},
                      errors.expected(3));
      const Words guess = last.step + stepping.sum();
      now.place =
          store<kPlain>(3, errors.template code<3>(&columns_[3], old.place, guess, now.place));
      next.step = (now.place - old.place) << 4;
      next.step_change = next.step - last.step;
      step_error = next.step - guess;
      stepping.learn(step_error, boost);
      learn_ground(kind, tilt, gap, static_cast<int32_t>(next.step_change[2] + fall));
    }
    errors.learn(boost);
    mode.seen += mode.seen < 2048;
    write_track(next, turn_error, step_error);
  }

  template <bool kPlain>
  Words load_three(const uint8_t* record, size_t first) const {
    const auto load = [&](size_t lane) {
      const Column& column = *columns_[first + lane];
      if (kPlain) return load_as<uint32_t>(record + column.offset_bytes);
      return static_cast<uint32_t>(column.as_integer(column.load(record)));
    };
    return Words{load(0), load(1), load(2), 0};
  }

  template <bool kPlain>
  Pose load_pose(const uint8_t* record) const {
    return {static_cast<uint32_t>(largest_.load(record)), load_three<kPlain>(record, 0),
            kPlain || body_.has_position ? load_three<kPlain>(record, 3) : Words{}};
  }

  /// Returns the values as their columns hold them.
  template <bool kPlain>
  Words store(size_t first, Words values) const {
    if constexpr (!Coder::kEncodes) {
#pragma GCC unroll 3
      for (size_t lane = 0; lane < 3; ++lane) {
        const Column& column = *columns_[first + lane];
        const uint32_t value = values[lane];
        kPlain ? void(std::memcpy(step_.now + column.offset_bytes, &value, 4))
               : column.store(step_.now, value);
      }
      if (!kPlain) return load_three<false>(step_.now, first);
    }
    return values;
  }

  static bool differ(const Pose& a, const Pose& b) {
    return a.largest != b.largest ||
           (differing_words(&a.parts, &b.parts) | differing_words(&a.place, &b.place)) != 0;
  }

  Quaternion unpack(const Pose& pose) const {
    const std::array<uint8_t, 4>& lanes = lanes_[pose.largest & 3];
    const auto part = [&](size_t at) {
      return body_.scale.to_rotation(static_cast<int32_t>(pose.parts[at]));
    };
    const auto placed = [&](int32_t value, size_t at) {
      return uint64_t{static_cast<uint16_t>(value)} << 16 * lanes[at];
    };
    const int32_t a = part(0), b = part(1), c = part(2);
    return std::bit_cast<Quaternion>(placed(a, 0) | placed(b, 1) | placed(c, 2) |
                                     placed(missing_component(a, b, c), 3));
  }

  [[gnu::noinline]] void stretch(BodyTrack& last) const {
    const int64_t ratio =
        (int64_t{std::min(step_.duration, 8 * step_.last.duration)} << 16) / step_.last.duration;
    for (size_t lane = 0; lane < 3; ++lane) {
      last.turn[lane] = static_cast<uint32_t>(Ints(last.turn)[lane] * ratio >> 16);
      last.step[lane] = static_cast<uint32_t>(Ints(last.step)[lane] * ratio >> 16);
    }
  }

  /// A body on the ground, where neighbours tell next to nothing, stands in for them itself.
  NeighbourMean neighbour_mean(Words place, const BodyTrack& last, BodyMode kind) {
    Neighbours::Found found;
    if (kind >= landing && context_.neighbours != nullptr) {
      const auto low_half = [&](Words words) {
        return Ints(shift_down(words, place_shift_) << 16) >> 16;
      };
      const Shorts point =
          narrow(low_half((place << 4) + shift_down(last.step, 1)), low_half(last.step << 2));
      found = context_.neighbours->nearest(point);
      context_.neighbours->add(point, step_.next_track);
    }
    const uint8_t* nearest = found.tracks[0] != nullptr ? found.tracks[0] : step_.track;
    const auto a = load_as<BodyTrack>(nearest + context_.shape.group_at);
    const auto b = load_as<BodyTrack>((found.tracks[1] != nullptr ? found.tracks[1] : nearest) +
                                      context_.shape.group_at);
    return {shift_down(a.turn + b.turn, 1), shift_down(a.step + b.step, 1),
            shift_down(a.step_change + b.step_change, 1), (a.logs[1] + b.logs[1]) >> 1,
            static_cast<uint32_t>(found.distance)};
  }

  Shorts known_of(const BodyTrack& last, const NeighbourMean& nearby, int32_t next_gap) const {
    const Words sizes = {static_cast<uint32_t>(sum_of(sizes_of(nearby.turn - last.turn))),
                         nearby.distance, static_cast<uint32_t>(std::max(next_gap, 0)) + margin(),
                         0};
    Ints logs = logs_of(sizes + 24);
    logs[3] = nearby.step_error;
    return Shorts(shuffle<0, 1, 4, 5>(Words(lanes_of(last.logs)), Words(narrow(logs, logs))));
  }

  /// Heights are in 16 parts of a unit, and a gap is a body's height above where it would rest.
  int32_t margin() const { return static_cast<int32_t>(ground_.reach >> 10) * 5 + 32; }
  uint32_t lift_of(int32_t tilt) const {
    return static_cast<uint32_t>(int64_t{tilt} * ground_.reach >> 16);
  }
  uint32_t fall_in_step() const {
    const uint64_t span = uint64_t{step_.duration} * (step_.duration + step_.last.duration);
    return static_cast<uint32_t>(span * ground_.fall >> 15);
  }

  BodyMode mode_of(const BodyTrack& last, int32_t gap, int32_t next_gap) const {
    const int on_ground = last.logs[3] < stats_.step_level - 365 ? creeping : rolling;
    const int aloft = next_gap < 6 * margin() ? landing : flying;
    return static_cast<BodyMode>(gap < margin() ? on_ground : aloft);
  }

  /// The step of a body that rolls without slipping.
  Words roll_of(const BodyTrack& next, int32_t old_tilt) const {
    const auto across = [&](size_t lane) {
      return static_cast<uint32_t>(int64_t{Ints(next.turn)[lane]} * ground_.reach >> 17);
    };
    return Words{across(1), 0 - across(0), lift_of(tilt_of(next.orientation) - old_tilt), 0};
  }

  [[gnu::noinline]] void vote_for_ground(Words place) {
    for (size_t lane = 0; lane < 3; ++lane) {
      uint32_t& usual = ground_.places[axes_[lane]];
      uint8_t& votes = ground_.votes[axes_[lane]];
      if (place[lane] - usual + 2 <= 4) {
        votes = static_cast<uint8_t>(std::min(votes + 3, 64));
      } else if (votes == 0) {
        usual = place[lane];
      } else {
        --votes;
      }
    }
  }

  /// Each follows a quantile: few tilted bodies are in the ground, and few outrun the fall.
  void learn_ground(BodyMode kind, int32_t tilt, int32_t gap, int32_t lag) {
    const uint32_t reach = ground_.reach;
    const uint32_t fall = ground_.fall;
    const uint32_t better_reach = gap < 0 ? reach - (reach >> 8) : reach + (reach >> 16) + 16;
    const uint32_t better_fall = lag < 0 ? fall + 5 * (fall >> 7) + 5 : fall - (fall >> 7);
    ground_.reach = tilt > 600 ? better_reach : reach;
    ground_.fall = kind == flying ? better_fall : fall;
  }

  void code_rotation(BodyErrors<Coder>& errors, const Pose& old, Quaternion from, Ints ahead,
                     int log_error, Pose& now) {
    const auto parts = std::bit_cast<std::array<int32_t, 4>>(ahead);
    now.largest = code_largest(old.largest, now.largest, parts, log_error);
    const std::array<uint8_t, 4>& lanes = lanes_[now.largest & 3];
    const int32_t sign = parts[lanes[3]] < 0 ? -1 : 1;
    // A change is predicted where there is one, since fixed point may be coarser than the columns.
    const bool is_change = now.largest == old.largest;
    const auto target = [&](size_t at) {
      const int32_t part = sign * parts[lanes[at]] - (is_change ? from[lanes[at]] : 0);
      return static_cast<uint32_t>(body_.scale.to_parts(part) +
                                   (is_change ? 0 : body_.scale.middle()));
    };
    now.parts = errors.template code<0>(&columns_[0], is_change ? old.parts : Words{},
                                        Words{target(0), target(1), target(2), 0}, now.parts);
  }

  uint32_t code_largest(uint32_t old, uint32_t largest, const std::array<int32_t, 4>& ahead,
                        int log_error) {
    const BitMeter meter(coder_, context_, largest_);
    const std::array<uint8_t, 4>& lanes = lanes_[old & 3];
    const auto size = [&](size_t at) {
      return std::abs(ahead[lanes[at]]) * 4 + static_cast<int>(at);
    };
    const int32_t rival = std::max(std::max(size(0), size(1)), size(2));
    const int32_t lead = (size(3) >> 2) - (rival >> 2);
    const int sureness = std::clamp(
        (log_of(std::abs(lead)) - body_.scale.log_of_part() - log_error + 2 * kOctave) >> 8, 0, 7);
    if (!coder_.bit(stats_.largest[2 * sureness + (lead < 0)], largest != old)) return old;
    const uint32_t runner_up = (rival & 3) + ((rival & 3U) >= (old & 3));
    if (coder_.bit(stats_.runner_up, largest == runner_up)) {
      largest = runner_up;
    } else {
      const uint32_t small = coder_.uniform(std::min(largest, 4U), 5);
      largest = small < 4 ? small : code_bits(coder_, largest, largest_.width);
    }
    step_.store(largest_, largest);
    return largest;
  }

  void write_track(BodyTrack& next, Words turn_error, Words step_error) {
    const Ints logs = logs_of(sums_of(sizes_of(turn_error), sizes_of(step_error),
                                      sizes_of(next.turn), sizes_of(next.step)) +
                              Words{64, 24, 64, 24}) |
                      1;
    const Shorts narrowed = narrow(logs, logs);
    std::memcpy(&next.logs, &narrowed, sizeof next.logs);
    stats_.step_level += (logs[3] - stats_.step_level + 256) >> 9;
    std::memcpy(step_.next_track + context_.shape.group_at, &next, sizeof next);
  }

  Coder& coder_;
  const TableContext& context_;
  const Body& body_;
  BodyStats& stats_;
  Ground& ground_;
  Step<Coder>& step_;
  const Column& largest_;
  /// Scales places so that a usual step is a good part of how far neighbours are looked for.
  int place_shift_;
  bool is_plain_;
  std::array<const Column*, kBodyValues> columns_;
  /// The table's axis for each lane.
  std::array<size_t, 3> axes_;
  /// For each value of the largest column, the lanes of the three components and of the largest.
  std::array<std::array<uint8_t, 4>, 4> lanes_;
};

}  // namespace snaprelay::codec::records
