#include "codec/encoder/records/infer_ticks.hpp"

#include <tuple>

namespace snaprelay::codec::records {
namespace {

/// The ticks in a frame if records' own times fall on no beat.
constexpr uint32_t kFineTicks = 32;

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

}  // namespace

std::vector<double> hint_rates(HintSearch& search, const std::vector<FoundRate>& found) {
  const std::vector<RecordPair>& pairs = search.samples.pairs;
  std::vector<Pace> paces;
  for (size_t at = 0; at < pairs.size(); ++at) paces.push_back(pace_of(found, at));

  TableHints& hints = search.hints;
  const std::optional<double> beat = find_own_ticks(found, search.samples, paces);

  hints.has_own_ticks = beat.has_value();
  if (beat) hints.ticks_per_frame = static_cast<uint32_t>(std::round(*beat));
  const std::optional<Real> time_step =
      beat || found.empty() ? std::nullopt
                            : find_time_step(search, found[0], hints.ticks_per_frame);
  // A record's own clock tells its time better than ticks do, unless they give floats exactly.
  if (search.has_clock && !found.empty() && !time_step) {
    hints.ticks_per_frame = 1;
    return hint_rates(search, {});
  }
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
