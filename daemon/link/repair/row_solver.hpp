#pragma once

#include <optional>
#include <vector>

#include "link/repair/row.hpp"

namespace snaprelay::link {

/// Rows that still cover missing sources, and what they give of those. Each byte position is a
/// system of equations of its own: a row takes part as far as it is long, and so does a source.
class RowSolver {
 public:
  /// The most of each that it holds. They bound the work of one solve().
  static constexpr size_t kMaxMissing = 16;
  static constexpr size_t kMaxRows = 16;

  struct Term {
    PacketNumber source;
    uint8_t weight = 0;
  };
  /// A row from which all the sources at hand have been taken away.
  struct Equation {
    std::vector<Term> terms;
    Buffer sum;
    /// The stamp of the packet that carried it.
    Duration carrier_sent_at{};
    Instant added_at;
  };
  struct Missing {
    bool complete() const { return size && known.size() == *size; }

    PacketNumber number;
    /// Of a packet whose row covered it.
    Duration carrier_sent_at{};
    Instant added_at;
    /// Its first bytes.
    Buffer known;
    /// Once the length at its start is known.
    std::optional<size_t> size;
  };

  /// The oldest rows make room. It must have at most kMaxMissing terms.
  void add(Equation equation);
  /// A source came by itself. False if no row was waiting for it.
  bool learn(PacketNumber number, Bytes source);
  /// Appends the sources that the rows now give whole, by rising number.
  void solve(std::vector<Missing>& rebuilt);
  void expire(Instant before);

  /// A bound on the multiplications of the next solve().
  size_t work() const;
  size_t memory_bytes() const;

 private:
  Missing* find(PacketNumber number);
  /// Solves the positions from `begin` up to where a row or a source ends, and returns that place.
  size_t solve_stretch(size_t begin);
  void extend(Missing& missing, Bytes more);
  /// Drops what is solved or of no more use.
  void prune();
  bool is_covered(const Missing& missing) const;

  /// Oldest first.
  std::vector<Equation> equations_;
  /// By rising number.
  std::vector<Missing> missing_;
};

}  // namespace snaprelay::link
