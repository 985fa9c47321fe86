// Finds which field is another's rate of change, and by how much.
#include <tuple>

#include "codec/encoder/records/infer_hints.hpp"
#include "codec/encoder/records/infer_ticks.hpp"
#include "schema/recognise/recognise.hpp"

namespace snaprelay::codec::records {
namespace {

/// A rate lies near its field in a record. This bounds the work for long ones.
constexpr size_t kRateReachFields = 24;
/// In a single record, any two values that drift seem related.
constexpr size_t kLoneReachFields = 7;
/// What a rate must save, in bits for each change and in all, over predicting the usual change.
constexpr double kLeastRateSaving = 1;
constexpr double kLeastRateEvidence = 12;

void add_rate_series(const HintSearch& search, size_t field, Reading reading,
                     std::vector<RateSeries>& all) {
  FieldHints hints = search.hints.fields[field];
  hints.reading = reading;
  const FieldReader reader(search, field, hints);
  std::vector<double> means, bends;
  for (const RecordPair& pair : search.samples.pairs) {
    const double old = reader.value(pair.old), now = reader.value(pair.now);
    means.push_back((old + now) / 2);
    bends.push_back((now - old) / 2 * pair.gap);
  }
  const auto [least, most] = std::ranges::minmax(means);
  if (least == most) return;
  const auto add = [&](int32_t zero) {
    RateSeries& series = all.emplace_back(RateSeries{field, reading, zero, means, bends});
    for (size_t at = 0; at < means.size(); ++at)
      series.travel[at] = (means[at] - zero) * search.samples.pairs[at].gap;
  };
  add(0);
  // An unsigned rate may count from the middle of its range.
  if (!search.is_float(field) && least >= 0 && most >= 8 && most < 0x1p30)
    add(1 << top_bit(static_cast<uint64_t>(most)));
}

bool signs_agree(std::span<const double> changes, std::span<const double> travel) {
  int same = 0;
  int opposite = 0;
  int alone = 0;
  for (size_t at = 0; at < changes.size(); ++at) {
    const double product = changes[at] * travel[at];
    same += product > 0;
    opposite += product < 0;
    alone += (changes[at] == 0) != (travel[at] == 0);
    if (std::min(same, opposite) > 4 + (same + opposite) / 8) return false;
  }
  return same + opposite >= 4 && alone <= same + opposite &&
         8 * std::min(same, opposite) <= same + opposite;
}

FoundRate find_rate_of(const HintSearch& search, size_t field,
                       const std::vector<RateSeries>& rates) {
  FoundRate best{field};
  const FieldReader reader(search, field);
  std::vector<double> moves;
  for (const RecordPair& pair : search.samples.pairs) {
    if (best.changes.emplace_back(reader.change(pair)) != 0)
      moves.push_back(best.changes.back() / pair.gap);
  }
  if (moves.size() < 4) return best;
  const double usual = median(moves);
  for (double& move : moves) move = std::abs(move);
  // Errors below this are as good as none.
  const double floor = search.is_float(field) ? median(moves) / 1024 : 1;
  const bool is_lone = search.samples.latest().size() == search.samples.record_bytes();
  const std::optional<uint16_t> declared = search.table().fields[field].rate_field;
  for (const RateSeries& rate : rates) {
    const bool is_near =
        rate.field != field && magnitude(static_cast<int64_t>(rate.field - field)) <=
                                   (is_lone ? kLoneReachFields : kRateReachFields);
    if ((declared ? *declared != rate.field : !is_near) || !signs_agree(best.changes, rate.travel))
      continue;
    const double gain = fit_gain(rate.travel, best.changes);
    double saved_bits = 0;
    for (size_t at = 0; at < best.changes.size(); ++at) {
      const double change = best.changes[at];
      if (change == 0) continue;
      saved_bits += std::log2((floor + std::abs(change - usual * search.samples.pairs[at].gap)) /
                              (floor + std::abs(change - gain * rate.travel[at])));
    }
    const double least =
        std::max(kLeastRateEvidence, kLeastRateSaving * static_cast<double>(moves.size()));
    if (saved_bits <= std::max(best.saved_bits, least) || std::abs(std::log2(std::abs(gain))) > 60)
      continue;
    std::tie(best.rate, best.gain, best.saved_bits) = std::tuple(&rate, gain, saved_bits);
  }
  return best;
}

/// The axes of a vector have one gain, which all their samples together tell best.
void share_gains(std::vector<FoundRate>& found) {
  for (const FoundRate& lead : found) {
    const double gain = lead.gain;
    const auto is_alike = [&](const FoundRate& rate) {
      return std::abs(rate.gain / gain - 1) < 0.3;
    };
    std::vector<double> xs, ys;
    for (const FoundRate& rate : found) {
      if (!is_alike(rate)) continue;
      xs.insert(xs.end(), rate.rate->travel.begin(), rate.rate->travel.end());
      ys.insert(ys.end(), rate.changes.begin(), rate.changes.end());
    }
    const double shared = fit_gain(xs, ys);
    for (FoundRate& rate : found) {
      if (is_alike(rate)) rate.gain = shared;
    }
  }
}

/// An axis that seldom moves far, such as height, shows no rate by itself, but the axis before it
/// does.
void add_next_axes(const HintSearch& search, const std::vector<RateSeries>& rates,
                   std::vector<FoundRate>& found) {
  for (size_t at = 0; at < found.size(); ++at) {
    const size_t field = found[at].field + 1;
    const RateSeries& own = *found[at].rate;
    const auto rate = std::ranges::find_if(rates, [&](const RateSeries& next) {
      return next.field == own.field + 1 && next.zero == own.zero && next.reading == own.reading;
    });
    const auto is_taken = [&](const FoundRate& other) {
      return other.field == field || other.rate->field == field || other.field == own.field + 1;
    };
    if (rate == rates.end() || std::ranges::count(rates, field, &RateSeries::field) == 0 ||
        std::ranges::any_of(found, is_taken))
      continue;
    FoundRate next{field, {}, &*rate, found[at].gain};
    const FieldReader reader(search, field);
    double before = 0, after = 0;
    for (const RecordPair& pair : search.samples.pairs) {
      const double travel = next.gain * rate->travel[next.changes.size()];
      before += std::abs(next.changes.emplace_back(reader.change(pair)));
      after += std::abs(next.changes.back() - travel);
    }
    if (after < before * 0.75) found.push_back(std::move(next));
  }
}

std::vector<FoundRate> find_best_rates(const HintSearch& search,
                                       std::span<const RotationHint> rotations,
                                       std::vector<RateSeries>& rates) {
  const auto is_free = [&](size_t field) {
    // Until a spin confirms them, undeclared smallest three may be anything.
    const bool is_rotation = !rotations.empty() && field - rotations[0].first < 4 &&
                             (!rotations[0].has_largest || search.is_float(field) ||
                              search.table().fields[field].meaning == schema::Meaning::quaternion);
    return search.is_amount(field) && !is_rotation;
  };
  for (size_t field = 0; field < search.columns.size(); ++field) {
    if (!is_free(field)) continue;
    const Reading reading = search.hints.fields[field].reading;
    add_rate_series(search, field, reading, rates);
    // A rate that never changes shows only here that it is zigzag.
    if (reading == Reading::declared && search.kind.serialisation != nullptr &&
        schema::may_be_zigzag(search.kind, search.table_index, field)) {
      add_rate_series(search, field, Reading::zigzag, rates);
    }
  }
  std::vector<FoundRate> all;
  for (size_t field = 0; field < search.columns.size(); ++field) {
    if (!is_free(field)) continue;
    if (FoundRate rate = find_rate_of(search, field, rates); rate.rate != nullptr)
      all.push_back(std::move(rate));
  }
  std::ranges::stable_sort(all, std::greater(), &FoundRate::saved_bits);
  // Rates are coded first, so a rate has none of its own.
  std::vector<FoundRate> found;
  for (FoundRate& rate : all) {
    const auto clashes = [&](const FoundRate& other) {
      return other.field == rate.rate->field || other.rate->field == rate.field;
    };
    if (std::ranges::none_of(found, clashes)) found.push_back(std::move(rate));
  }
  add_next_axes(search, rates, found);
  return found;
}

}  // namespace

std::vector<double> find_rates(HintSearch& search, std::span<const RotationHint> rotations) {
  const std::vector<RecordPair>& pairs = search.samples.pairs;
  std::vector<RateSeries> rates;
  std::vector<FoundRate> found;
  if (!pairs.empty()) found = find_best_rates(search, rotations, rates);
  share_gains(found);
  return hint_rates(search, found);
}

}  // namespace snaprelay::codec::records
