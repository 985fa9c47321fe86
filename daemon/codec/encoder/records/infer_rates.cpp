// Finds which field is another's rate of change, by how much, and how time passes for a record.
#include <tuple>

#include "codec/encoder/records/infer_hints.hpp"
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
/// The ticks in a frame if records' own times fall on no beat.
constexpr uint32_t kFineTicks = 32;

/// A way to read a field as a rate: for each pair, its mean times the frames between them.
struct RateSeries {
  size_t field;
  Reading reading;
  int32_t zero;
  std::vector<double> travel;
  /// The same for half its change.
  std::vector<double> bend;
};

struct FoundRate {
  size_t field = 0;
  std::vector<double> changes;
  const RateSeries* rate = nullptr;
  /// For a frame.
  double gain = 0;
  double saved_bits = 0;
};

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

/// How much time a pair's changes say has passed, as a share of its frames.
struct Pace {
  double ratio = 1;
  double travel = 0;
  /// As shares of the travel: the error if the ratio were 1, and the error that no ratio explains.
  double error = 0;
  double rest = 0;
  /// And the error that a change of the rates may cause.
  double bend = 0;
};

Pace pace_of(const std::vector<FoundRate>& found, size_t at) {
  double xx = 0, xy = 0, yy = 0, bends = 0;
  for (const FoundRate& rate : found) {
    const double x = rate.gain * rate.rate->travel[at], y = rate.changes[at];
    xx += x * x, xy += x * y, yy += y * y;
    bends += std::pow(rate.gain * rate.rate->bend[at], 2);
  }
  if (xx == 0 || yy == 0) return {};
  const auto share = [&](double square) { return std::sqrt(std::max(square, 0.0) / xx); };
  return {xy / xx, xx, share(yy - 2 * xy + xx), share(yy - xy * xy / xx), share(bends)};
}

/// How many ticks a frame has if the times, in frames, are whole ticks to within `tolerance` of
/// them.
std::optional<double> find_beat(std::vector<double> times, double tolerance) {
  times.resize(std::min<size_t>(times.size(), 48));
  double best = 0;
  double best_score = 0;
  for (int step = 35; step <= 450; ++step) {
    const double beat = step / 50.0;
    double score = 0;
    for (const double time : times)
      score += 0.25 - std::abs(beat * time - std::max(std::floor(beat * time + 0.5), 1.0));
    if (score > best_score) std::tie(best_score, best) = std::pair(score, beat);
  }
  std::vector<double> ticks, misses;
  for (const double time : times) ticks.push_back(std::round(best * time));
  best = fit_gain(times, ticks);
  for (size_t at = 0; at < times.size(); ++at)
    misses.push_back(std::abs(ticks[at] / (best * times[at]) - 1));
  const bool is_clear = best_score > 0.12 * static_cast<double>(times.size());
  return is_clear && best >= 0.5 && best < 16 && median(misses) <= tolerance ? std::optional(best)
                                                                             : std::nullopt;
}

/// The ticks in a frame, if records' steps take times of their own.
std::optional<double> find_own_ticks(const std::vector<FoundRate>& found,
                                     const TableSamples& samples, const std::vector<Pace>& paces) {
  std::vector<double> travels, errors, rests, times;
  for (const Pace& pace : paces) travels.push_back(pace.travel);
  const double least = median(travels);
  for (size_t at = 0; at < paces.size(); ++at) {
    if (paces[at].travel <= least || paces[at].ratio <= 0 || paces[at].bend > 0.125) continue;
    errors.push_back(paces[at].error);
    rests.push_back(paces[at].rest);
    times.push_back(paces[at].ratio * samples.pairs[at].gap);
  }
  if (found.size() < 2 || times.size() < 4) return std::nullopt;
  // A third of the records may be late, or early, without the median showing it.
  std::ranges::sort(errors);
  std::ranges::sort(rests);
  const size_t upper = errors.size() * 3 / 4;
  if (errors[upper] < 0.01 || errors[upper] < 5 * rests[upper]) return std::nullopt;
  return find_beat(times, 3 * median(rests) + 0.002).value_or(kFineTicks);
}

/// How many pairs with a steady float rate come out to the last bit.
int count_exact(const HintSearch& search, const FoundRate& rate, Real step, uint32_t ticks) {
  const Column& place = search.columns[rate.field];
  const Column& speed = search.columns[rate.rate->field];
  int exact = 0;
  for (const RecordPair& pair :
       std::span(search.samples.pairs).first(std::min<size_t>(search.samples.pairs.size(), 64))) {
    const uint64_t bits = speed.load(pair.now);
    if (bits == 0 || bits != speed.load(pair.old) || pair.gap * ticks > 64) continue;
    const Real move = rounded(place.format(), Real::of(speed.split(bits)) * step);
    exact += accumulate(place.format(), place.load(pair.old), move, pair.gap * ticks) ==
             place.load(pair.now);
  }
  return exact;
}

/// The game's own time step, of which a frame has `ticks`: a second over a whole number, or a round
/// number.
std::optional<Real> find_time_step(const HintSearch& search, const FoundRate& rate,
                                   uint32_t& ticks) {
  if (!search.is_float(rate.field) || !search.is_float(rate.rate->field)) return std::nullopt;
  std::optional<Real> best;
  int most = 1;
  for (const uint32_t count : {1, 2, 3, 4, 5, 6, 8}) {
    const double rough = rate.gain / count;
    for (const double step : {1 / std::max(std::round(1 / rough), 1.0),
                              std::round(rough * 1e4) / 1e4, std::round(rough * 1e6) / 1e6}) {
      if (std::abs(step / rough - 1) > 0.01) continue;
      const Real own = rounded(search.columns[rate.field].format(), to_real(step));
      const int exact = count_exact(search, rate, own, count);
      if (exact > most) std::tie(most, best, ticks) = std::tuple(exact, own, count);
    }
  }
  return best;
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
  std::vector<Pace> paces;
  for (size_t at = 0; at < pairs.size(); ++at) paces.push_back(pace_of(found, at));

  TableHints& hints = search.hints;
  const std::optional<double> beat = find_own_ticks(found, search.samples, paces);
  hints.has_own_ticks = beat.has_value();
  if (beat) hints.ticks_per_frame = static_cast<uint32_t>(std::round(*beat));
  const std::optional<Real> time_step =
      beat || found.empty() ? std::nullopt
                            : find_time_step(search, found[0], hints.ticks_per_frame);
  const double per_frame = beat.value_or(hints.ticks_per_frame);
  for (const FoundRate& rate : found) {
    const Real gain =
        time_step && rate.gain == found[0].gain ? *time_step : to_real(rate.gain / per_frame, 14);
    hints.fields[rate.field].rate = {static_cast<uint16_t>(rate.rate->field), gain,
                                     rate.rate->zero};
    hints.fields[rate.rate->field].reading = rate.rate->reading;
  }
  std::vector<double> ticks;
  for (size_t at = 0; at < pairs.size(); ++at)
    ticks.push_back(std::round((beat ? paces[at].ratio : 1) * per_frame * pairs[at].gap));
  return ticks;
}

}  // namespace snaprelay::codec::records
