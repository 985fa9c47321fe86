// Finds a quaternion among a record's fields, and the angular velocity that turns it.
#include <numbers>
#include <tuple>

#include "codec/encoder/records/infer_hints.hpp"
#include "codec/format/records/body_plan.hpp"
#include "codec/format/records/recoding.hpp"

namespace snaprelay::codec::records {
namespace {

constexpr int kLeastComponentBits = 6;
constexpr int kMostComponentBits = 20;
/// What a spin must save on each component, in bits, over predicting no turn.
constexpr double kLeastSpinSaving = 1.5;

using Vector = std::array<double, 3>;

class RotationReader {
 public:
  RotationReader(const HintSearch& search, size_t first) {
    for (size_t part = 0; part < 4; ++part) parts_.emplace_back(search, first + part);
  }

  std::array<double, 4> values(const uint8_t* record) const {
    return {parts_[0].value(record), parts_[1].value(record), parts_[2].value(record),
            parts_[3].value(record)};
  }

  QuaternionWords words(const uint8_t* record) const {
    QuaternionWords words{};
    for (size_t part = 0; part < 4; ++part)
      words[part] = static_cast<uint32_t>(parts_[part].bits(record));
    return words;
  }

  UnitQuaternion rotation(const RotationHint& hint, const uint8_t* record) const {
    const bool is_float = hint.most == hint.least || hint.unpacking != Unpacking::none;
    const bool has_largest = hint.has_largest && hint.unpacking == Unpacking::none;
    const ComponentScale scale(hint.least, hint.most, has_largest);
    const std::array<double, 4> all = values(record);
    const size_t largest = has_largest ? parts_[0].bits(record) & 3 : 4;
    UnitQuaternion parts{};
    for (size_t part = has_largest; part < 4; ++part) {
      const size_t at = part - has_largest;
      const auto whole = static_cast<int32_t>(
          std::clamp(is_float ? all[part] * kUnit : all[part], -0x1p30, 0x1p30));
      parts[at + (at >= largest)] = is_float ? whole : scale.to_unit(whole);
    }
    if (has_largest) parts[largest] = completing_component(parts, largest);
    return parts;
  }

 private:
  std::vector<FieldReader> parts_;
};

/// The length that next to all of the records' four values have, if at least two of them vary.
std::optional<double> common_length(const RotationReader& reader,
                                    std::span<const uint8_t* const> records) {
  const std::array<double, 4> first = reader.values(records[0]);
  std::array<bool, 4> varies = {};
  double length = 0;
  size_t others = 0;
  for (const uint8_t* record : records) {
    const std::array<double, 4> all = reader.values(record);
    const double own =
        std::sqrt(all[0] * all[0] + all[1] * all[1] + all[2] * all[2] + all[3] * all[3]);
    if (length == 0) length = own;
    if (own != 0 && std::abs(own / length - 1) > 0.01 && ++others * 16 > records.size())
      return std::nullopt;
    for (size_t part = 0; part < 4; ++part)
      varies[part] |= std::abs(all[part] - first[part]) > length / (length < 2 ? 256 : 8);
  }
  return std::ranges::count(varies, true) >= 2 ? std::optional(length) : std::nullopt;
}

void find_unpacking(const RotationReader& reader, std::span<const uint8_t* const> records,
                    RotationHint& hint) {
  for (int bits = kLeastComponentBits; bits <= kMostComponentBits; ++bits) {
    for (const Unpacking unpacking : {Unpacking::centred, Unpacking::scaled, Unpacking::exact}) {
      for (const double span : {std::numbers::sqrt2, 2 * 0.707107}) {
        const RotationHint tried{.first = hint.first,
                                 .has_largest = true,
                                 .most = (1 << bits) - 1,
                                 .unpacking = unpacking,
                                 .span = to_real(span, unpacking == Unpacking::exact ? 53 : 24)};
        const QuaternionSwap swap(tried);
        size_t others = 0;
        const auto fails = [&](const uint8_t* record) {
          return !swap.pack(reader.words(record)) && ++others * 32 > records.size();
        };
        if (std::ranges::any_of(records, fails)) continue;
        hint = tried;
        return;
      }
    }
  }
}

/// The ranges that three integers after one of 0 to 3 may have as the smallest three.
void add_smallest_three(const HintSearch& search, size_t first, std::vector<RotationHint>& found) {
  const RotationReader reader(search, first);
  double least = 0, most = 0;
  for (const uint8_t* record : search.samples.records) {
    const std::array<double, 4> all = reader.values(record);
    if (all[0] < 0 || all[0] > 3) return;
    least = std::min({least, all[1], all[2], all[3]});
    most = std::max({most, std::abs(all[1]), std::abs(all[2]), std::abs(all[3])});
  }
  const int length = most < 0x1p30 ? bit_length(static_cast<uint64_t>(most)) : 0;
  for (const int bits : {length, length + 1}) {
    if (length < kLeastComponentBits || bits + (least < 0) > kMostComponentBits) continue;
    const int32_t top = (1 << bits) - 1;
    const RotationHint hint{.first = static_cast<uint16_t>(first),
                            .has_largest = true,
                            .least = least < 0 ? -top : 0,
                            .most = top};
    // The component left out must be the largest, give or take rounding.
    const auto is_rotation = [&](const uint8_t* record) {
      const UnitQuaternion parts = reader.rotation(hint, record);
      return std::abs(parts[largest_component(parts)]) <=
             parts[reader.words(record)[0] & 3] + kUnit / 16;
    };
    if (std::ranges::all_of(search.samples.records, is_rotation)) found.push_back(hint);
  }
}

/// Half the angle, about its axis, that leads from one orientation to the other.
Vector half_turn(UnitQuaternion from, const UnitQuaternion& to, bool is_w_first, bool is_local) {
  const size_t x = is_w_first ? 1 : 0, w = is_w_first ? 0 : 3;
  for (size_t axis = 0; axis < 3; ++axis) from[x + axis] = -from[x + axis];
  const UnitQuaternion turn =
      rotated(from, {to[x], to[x + 1], to[x + 2]}, to[w], is_w_first, is_local);
  const auto part = [&](size_t at) {
    return static_cast<double>(turn[w] < 0 ? -turn[at] : turn[at]);
  };
  const double sine = std::hypot(part(x), part(x + 1), part(x + 2));
  const double scale = sine == 0 ? 0 : std::atan2(sine, part(w)) / sine;
  return {part(x) * scale, part(x + 1) * scale, part(x + 2) * scale};
}

/// What predicting the turns from these spins saves on a component, in bits. Both have three
/// numbers for each pair.
double spin_saving(std::span<const double> spins, std::span<const double> turns, double& gain) {
  double xx = 0, xy = 0, yy = 0;
  for (size_t at = 0; at < turns.size(); ++at)
    xx += spins[at] * spins[at], xy += spins[at] * turns[at], yy += turns[at] * turns[at];
  if (4 * xy * xy <= xx * yy) return 0;
  gain = fit_gain(spins, turns);
  if (gain == 0 || std::abs(std::log2(std::abs(gain))) > 60) return 0;
  constexpr double kFloor = 1e-5;
  double saved_bits = 0;
  for (size_t at = 0; at < turns.size(); ++at) {
    saved_bits += std::log2((kFloor + std::abs(turns[at])) /
                            (kFloor + std::abs(turns[at] - gain * spins[at])));
  }
  return saved_bits / static_cast<double>(turns.size());
}

/// For each field that may start a spin: its three means, times the ticks, for each pair.
std::vector<std::vector<double>> spin_series(const HintSearch& search,
                                             std::span<const double> ticks) {
  std::vector<std::vector<double>> all(search.columns.size());
  for (size_t first = 0; first + 3 <= std::min<size_t>(all.size(), 128); ++first) {
    if (!search.is_amount(first) || !search.is_amount(first + 1) || !search.is_amount(first + 2))
      continue;
    all[first].resize(3 * ticks.size());
    for (size_t axis = 0; axis < 3; ++axis) {
      const FieldReader reader(search, first + axis);
      for (size_t at = 0; at < ticks.size(); ++at) {
        const RecordPair& pair = search.samples.pairs[at];
        all[first][3 * at + axis] =
            (reader.value(pair.old) + reader.value(pair.now)) / 2 * ticks[at];
      }
    }
  }
  return all;
}

}  // namespace

std::vector<RotationHint> find_rotations(HintSearch& search) {
  std::vector<RotationHint> found;
  const std::span<const uint8_t* const> records = search.samples.records;
  for (size_t first = 0;
       first + 4 <= search.columns.size() && records.size() >= 3 && found.size() < 4; ++first) {
    size_t floats = 0, amounts = 0;
    for (size_t field = first; field < first + 4; ++field)
      floats += search.is_float(field), amounts += search.is_amount(field);
    RotationHint hint{.first = static_cast<uint16_t>(first)};
    if (leads_rotation(search.table(), first)) {
      const schema::Range range = component_range(search.table().fields[first + 1]);
      if (range.min < -0x1p20 || range.max > 0x1p20) continue;
      return {{hint.first, true, false, false, static_cast<int32_t>(range.min),
               static_cast<int32_t>(range.max)}};
    }
    if (amounts < 4 || (floats != 0 && floats != 4)) continue;
    const RotationReader reader(search, first);
    const double length = common_length(reader, records).value_or(0);
    if (floats == 4 && std::abs(length - 1) < 0.01) {
      if (search.columns[first].width == 32 && search.columns[first + 3].width == 32)
        find_unpacking(reader, records, hint);
      return {hint};
    }
    if (floats == 0 && length >= 120 && records.size() >= 16 && length < 0x1p20) {
      hint.least = -(hint.most = static_cast<int32_t>(std::round(length)));
      return {hint};
    }
    if (floats == 0) add_smallest_three(search, first, found);
  }
  return found;
}

void find_spin(HintSearch& search, std::span<const RotationHint> rotations,
               std::span<const double> ticks) {
  if (rotations.empty()) return;
  ticks = ticks.first(std::min<size_t>(ticks.size(), 128));
  const std::vector<std::vector<double>> spins = spin_series(search, ticks);
  std::optional<RotationHint>& best = search.hints.rotation;
  // Without a spin, the smallest three are better left to the rigid-body model.
  if (!rotations[0].has_largest || rotations[0].unpacking != Unpacking::none) best = rotations[0];
  double most = kLeastSpinSaving;
  for (RotationHint hint : rotations) {
    const RotationReader reader(search, hint.first);
    for (int convention = 0; convention < 4 && ticks.size() >= 4; ++convention) {
      hint.is_w_first = (convention & 2) != 0;
      hint.is_spin_local = (convention & 1) != 0;
      std::vector<double> turns;
      for (const RecordPair& pair : std::span(search.samples.pairs).first(ticks.size())) {
        const Vector turn =
            half_turn(reader.rotation(hint, pair.old), reader.rotation(hint, pair.now),
                      hint.is_w_first, hint.is_spin_local);
        turns.insert(turns.end(), turn.begin(), turn.end());
      }
      for (size_t field = 0; field < spins.size(); ++field) {
        double gain = 0;
        if (spins[field].empty() || (field + 3 > hint.first && field < hint.first + 4U)) continue;
        const double saving = spin_saving(spins[field], turns, gain);
        if (saving <= most) continue;
        hint.spin = {static_cast<uint16_t>(field), to_real(gain, 16)};
        std::tie(most, best) = std::pair(saving, hint);
      }
    }
  }
  for (size_t part = 0; part < 4 && best && best->unpacking != Unpacking::none; ++part) {
    search.hints.fields[best->first + part] = {Reading::integer};
  }
}

}  // namespace snaprelay::codec::records
