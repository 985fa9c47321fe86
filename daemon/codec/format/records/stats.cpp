#include "codec/format/records/stats.hpp"

namespace snaprelay::codec::records {
namespace {

static_assert(std::has_unique_object_representations_v<ColumnStats> &&
              std::has_unique_object_representations_v<ColumnEntry> &&
              std::has_unique_object_representations_v<TableStats> &&
              std::has_unique_object_representations_v<ByteStats> &&
              std::has_unique_object_representations_v<MotionStats> &&
              std::has_unique_object_representations_v<BodyStats> &&
              std::has_unique_object_representations_v<HintedStats>);

/// Predictors are granted in each of the first so many frames, and then once in so many.
constexpr uint32_t kGrantPeriodFrames = 32;
/// How often guessing must have failed. A predictor is never taken back, so later the bar is
/// higher.
constexpr int kMissesWhileYoung = 8;
constexpr int kMissesLater = 32;

struct PoolSizes {
  uint32_t columns;
  uint32_t motions;
};

size_t successor_count(const Plan& plan) {
  return std::clamp<size_t>(std::bit_ceil(4 * plan.columns), 32, 256);
}

template <typename Item>
bool take_items(Bytes& in, size_t count, std::vector<Item>& items) {
  const size_t size_bytes = count * sizeof(Item);
  if (padded(size_bytes) > in.size()) return false;
  items.resize(count);
  if (count != 0) std::memcpy(static_cast<void*>(items.data()), in.data(), size_bytes);
  in = in.subspan(padded(size_bytes));
  return true;
}

template <typename Visit>
void visit_pools(const Stats& stats, Visit visit) {
  visit(stats.tables);
  visit(stats.entries);
  visit(stats.hot);
  visit(stats.columns);
  visit(stats.motions);
  visit(stats.successors);
  visit(stats.strings);
  visit(stats.bodies);
  visit(stats.hinted);
  visit(stats.commons);
}

bool all_sound(std::span<const Distribution> distributions) {
  return std::all_of(distributions.begin(), distributions.end(),
                     [](const Distribution& one) { return one.is_sound(); });
}

bool is_sound_grid(const Grid& grid) {
  return grid.odd % 2 == 1 && std::abs(grid.exponent) <= kMaxExponent &&
         std::abs(grid.top) <= kMaxExponent;
}

bool is_sound_motion(const MotionStats& motion, const Column& column) {
  const auto is_log = [](int level) { return level >= 0 && level <= kMaxLog; };
  const auto is_change = [](int32_t change) { return magnitude(change) <= kMaxChange; };
  const bool type_fits = column.content == Content::word
                             ? motion.is_float <= 1
                             : motion.is_float == (column.content == Content::floating ? 1 : 0);
  return type_fits && !column.discrete && all_sound(motion.wide_errors) &&
         motion.fine_errors.is_sound() && std::abs(motion.unit) <= kMaxExponent &&
         is_log(motion.change_level) && is_log(motion.error_level) && motion.was_on_grid <= 1 &&
         is_sound_grid(motion.grid) && is_sound_grid(motion.next_grid) &&
         motion.rate_gain <= INT32_MAX && is_change(motion.least) && is_change(motion.most);
}

bool is_sound_table(const Stats& stats, const TablePlan& plan, const TableStats& table) {
  size_t motions = 0;
  for (size_t at = 0; at < plan.columns.size(); ++at) {
    const ColumnEntry& entry = stats.entries[plan.first_column + at];
    if (entry.stats == 0) continue;
    const ColumnStats& column = stats.columns[entry.stats - 1];
    if (column.motion > stats.motions.size() || column.twin >= stats.columns.size()) return false;
    if (column.motion == 0) continue;
    const MotionStats& motion = stats.motions[column.motion - 1];
    if (motion.slot >= table.motions || !is_sound_motion(motion, plan.columns[at])) return false;
    ++motions;
  }
  for (size_t half = 1; half <= 2; ++half) {
    const uint64_t last = stats.hot[2 * plan.first_word + half * plan.words() - 1];
    if (last > low_bits(static_cast<int>((plan.columns.size() - 1) % 64 + 1))) return false;
  }
  return motions == table.motions && all_sound(table.narrow_errors) && all_sound(table.lengths) &&
         all_sound(std::array{table.wake_gaps, table.counts, table.key_gaps, table.returners,
                              table.base_source, table.departed});
}

/// Whether the numbers, zeros aside, are 1 to `count`, each once.
template <typename Items, typename Number>
bool each_has_one_owner(const Items& owners, Number number, size_t count) {
  std::vector<bool> owned(count + 1);
  for (const auto& owner : owners) {
    const size_t item = owner.*number;
    if (item > count || (item != 0 && owned[item])) return false;
    owned[item] = true;
  }
  return std::find(owned.begin() + 1, owned.end(), false) == owned.end();
}

}  // namespace

void Stats::reset(const Plan& plan) {
  tables.assign(plan.tables.size(), {});
  entries.assign(plan.columns, {});
  hot.assign(2 * plan.words, 0);
  columns.clear();
  columns.reserve(plan.columns);
  motions.clear();
  successors.assign(successor_count(plan), {});
  strings.assign(plan.has_strings ? 1 : 0, {});
  bodies.assign(plan.bodies, {});
  reset_hinted(plan);
}

void Stats::reset_hinted(const Plan& plan) {
  hinted.assign(plan.hinted_tables, {});
  commons.assign(plan.common_columns, {});
}

bool Stats::load(const Plan& plan, Bytes& in) {
  if (in.size() < sizeof(PoolSizes)) return false;
  const auto sizes = load_as<PoolSizes>(in.data());
  in = in.subspan(sizeof sizes);
  columns.reserve(plan.columns);
  return sizes.columns <= plan.columns && sizes.motions <= kMaxMotions &&
         take_items(in, plan.tables.size(), tables) && take_items(in, plan.columns, entries) &&
         take_items(in, 2 * plan.words, hot) && take_items(in, sizes.columns, columns) &&
         take_items(in, sizes.motions, motions) &&
         take_items(in, successor_count(plan), successors) &&
         take_items(in, plan.has_strings ? 1 : 0, strings) && take_items(in, plan.bodies, bodies) &&
         take_items(in, plan.hinted_tables, hinted) && take_items(in, plan.common_columns, commons);
}

size_t Stats::saved_bytes() const {
  size_t size_bytes = sizeof(PoolSizes);
  visit_pools(*this, [&](const auto& pool) { size_bytes += padded(pool.size() * sizeof pool[0]); });
  return size_bytes;
}

void Stats::save(Buffer& out) const {
  const PoolSizes sizes{static_cast<uint32_t>(columns.size()),
                        static_cast<uint32_t>(motions.size())};
  append_items(out, &sizes, 1);
  visit_pools(*this, [&](const auto& pool) { append_items(out, pool.data(), pool.size()); });
}

bool Stats::is_sound(const Plan& plan) const {
  if (!each_has_one_owner(entries, &ColumnEntry::stats, columns.size()) ||
      !each_has_one_owner(columns, &ColumnStats::motion, motions.size())) {
    return false;
  }
  for (size_t index = 0; index < tables.size(); ++index) {
    if (!is_sound_table(*this, plan.tables[index], tables[index])) return false;
  }
  for (const BodyStats& body : bodies) {
    for (const auto& shapes : body.errors) {
      if (!all_sound(shapes)) return false;
    }
  }
  return strings.empty() || all_sound(strings[0].nibbles);
}

void Stats::forget_content() {
  for (TableStats& table : tables) table.last_key = 0;
  for (ColumnStats& column : columns) {
    column.values = {};
    column.changes = {};
  }
  for (MotionStats& motion : motions) {
    motion.least = motion.most = 0;
    motion.samples = motion.grid_misses = 0;
    motion.next_grid = {};
  }
  for (BodyStats& body : bodies) body.ground.places = {}, body.ground.votes = {};
  std::fill(successors.begin(), successors.end(), Successors{});
}

void Stats::add_column(ColumnEntry& entry) {
  columns.emplace_back();
  entry.stats = static_cast<uint16_t>(columns.size());
  columns.back().twin = entry.stats - 1;
}

void Stats::add_motion(const TablePlan& plan, TableStats& table, const Column& column,
                       ColumnStats& stats) {
  MotionStats& motion = motions.emplace_back();
  motion.slot = static_cast<uint8_t>(table.motions++);
  stats.motion = static_cast<uint8_t>(motions.size());
  motion.is_float = column.content == Content::floating ||
                    (column.content == Content::word && stats.float_votes > 0);
  motion.change_level = 10 * kOctave;
  motion.error_level = 8 * kOctave;
  // Under hints, a float's unit starts from its size, which saves the windows of finding it.
  const FloatParts latest = kFloat32.split(stats.values[0]);
  if (!plan.hints.fields.empty() && motion.is_float != 0 && column.width == 32 && latest.normal) {
    motion.unit = static_cast<int16_t>(latest.exponent + kMantissaTop - 19);
  }
}

void Stats::grant_motions(const Plan& plan, uint32_t age) {
  const bool is_young = age < kGrantPeriodFrames;
  if (!is_young && age % kGrantPeriodFrames != 0) return;
  for (size_t index = 0; index < tables.size(); ++index) {
    const TablePlan& table = plan.tables[index];
    for (size_t at = 0; at < table.columns.size(); ++at) {
      ColumnEntry& entry = entries[table.first_column + at];
      if (entry.stats == 0) continue;
      ColumnStats& own = column(entry);
      const bool earned =
          table.columns[at].needs_motion ||
          (own.misses >= (is_young ? kMissesWhileYoung : kMissesLater) && own.misses > own.hits);
      if (earned && own.motion == 0 && motions.size() < kMaxMotions &&
          !table.columns[at].discrete) {
        add_motion(table, tables[index], table.columns[at], own);
      }
      if (is_young) continue;
      own.misses -= (own.misses + 3) / 4;
      own.hits -= (own.hits + 3) / 4;
    }
  }
}

}  // namespace snaprelay::codec::records
