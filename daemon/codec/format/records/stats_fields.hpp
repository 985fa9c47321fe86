#pragma once

#include "codec/format/records/state.hpp"

// The order of the record codec's statistics in a profile. A member that is not listed here starts
// from its default under every profile.
namespace snaprelay::codec::records {

void fields(auto& archive, Bit& bit) { archive(bit.state); }
void fields(auto& archive, Distribution& distribution) { archive(distribution.starts); }
void fields(auto& archive, Grid& grid) { archive(grid.odd, grid.exponent, grid.top); }
void fields(auto& archive, ByteStats& stats) { archive(stats.nibbles, stats.same); }

void fields(auto& archive, StateHead& head) {
  archive(head.distances, head.age, head.history_bytes, head.stats_bytes, head.layout_bytes,
          head.kind);
}

void fields(auto& archive, Regime& regime) {
  archive(regime.change, regime.error, regime.error_bias, regime.seen);
}

void fields(auto& archive, MotionStats& motion) {
  archive(motion.regimes, motion.wide_errors, motion.fine_errors, motion.steady, motion.on_grid,
          motion.wraps, motion.wraps_oddly, motion.is_normal, motion.unit, motion.change_level,
          motion.error_level, motion.is_float, motion.was_on_grid, motion.slot, motion.samples,
          motion.grid_misses, motion.spare, motion.rate_gain, motion.grid, motion.next_grid,
          motion.least, motion.most);
}

void fields(auto& archive, ColumnStats& column) {
  archive(column.values, column.changes, column.changed, column.guessed, column.anchor,
          column.is_whole, column.twin, column.lengths, column.motion, column.misses, column.hits,
          column.float_votes, column.spare);
}

void fields(auto& archive, ColumnEntry& entry) {
  archive(entry.stats, entry.follower, entry.changed_at);
}

void fields(auto& archive, TableStats& table) {
  archive(table.narrow_errors, table.lengths, table.wake_gaps, table.counts, table.key_gaps,
          table.returners, table.base_source, table.departed, table.record_changed, table.gone,
          table.same_match, table.cold_change, table.follows, table.wakes, table.in_order,
          table.is_new, table.sorted, table.returns, table.new_twin, table.spare, table.records,
          table.first_cold, table.ticks_per_frame, table.last_key, table.motions,
          table.match_changes, table.misses);
}

void fields(auto& archive, ModeStats& mode) {
  archive(mode.turn, mode.step, mode.error_weights, mode.centres, mode.latest, mode.earlier,
          mode.bias, mode.seen);
}

void fields(auto& archive, Ground& ground) {
  archive(ground.places, ground.votes, ground.spare, ground.reach, ground.fall);
}

void fields(auto& archive, BodyStats& body) {
  archive(body.modes, body.errors, body.ground, body.largest, body.moves, body.runner_up,
          body.step_level);
}

/// The pools must have their sizes already.
void fields(auto& archive, Stats& stats) {
  const auto pool = [&](auto& items) {
    archive(items);
    archive.align(8);
  };
  pool(stats.tables);
  pool(stats.entries);
  pool(stats.hot);
  pool(stats.columns);
  pool(stats.motions);
  pool(stats.successors);
  pool(stats.strings);
  pool(stats.bodies);
}

}  // namespace snaprelay::codec::records
