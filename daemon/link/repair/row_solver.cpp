#include "link/repair/row_solver.hpp"

#include <algorithm>
#include <span>

#include "base/assert.hpp"
#include "link/repair/galois.hpp"

namespace snaprelay::link {
namespace {

/// A source's length is a varint of at most this many bytes.
constexpr size_t kLongestLengthBytes = 3;

uint8_t weight_of(const RowSolver::Equation& equation, PacketNumber source) {
  for (const RowSolver::Term& term : equation.terms) {
    if (term.source == source) return term.weight;
  }
  return 0;
}

/// Gauss-Jordan elimination. Each line is one weight per unknown, and then the sum.
void eliminate(std::vector<Buffer>& lines, size_t unknowns) {
  auto next = lines.begin();
  for (size_t column = 0; column < unknowns; ++column) {
    const auto pivot =
        std::find_if(next, lines.end(), [&](const Buffer& line) { return line[column] != 0; });
    if (pivot == lines.end()) continue;
    std::iter_swap(pivot, next);
    galois::scale(*next, galois::inverse((*next)[column]));
    for (Buffer& line : lines) {
      if (&line != &*next && line[column] != 0) galois::add_scaled(line, *next, line[column]);
    }
    ++next;
  }
}

/// The size of the source that starts with these bytes, if they hold its length.
std::optional<size_t> source_size(Bytes start) {
  start = start.first(std::min(start.size(), kLongestLengthBytes));
  Reader in(start);
  const uint64_t length = in.varint();
  if (in.ok()) return start.size() - in.remaining() + length;
  // No sender writes such a length. The source ends here, and is refused when it is read.
  return start.size() == kLongestLengthBytes ? std::optional(start.size()) : std::nullopt;
}

}  // namespace

RowSolver::Missing* RowSolver::find(PacketNumber number) {
  for (Missing& missing : missing_) {
    if (missing.number == number) return &missing;
  }
  return nullptr;
}

void RowSolver::add(Equation equation) {
  SNAPRELAY_ASSERT(equation.terms.size() <= kMaxMissing);
  for (const Term& term : equation.terms) {
    if (const Missing* missing = find(term.source)) {
      galois::add_scaled(equation.sum, missing->known, term.weight);
    } else {
      const auto later = std::find_if(missing_.begin(), missing_.end(), [&](const Missing& other) {
        return other.number > term.source;
      });
      missing_.insert(later, {term.source, equation.carrier_sent_at, equation.added_at});
    }
  }
  equations_.push_back(std::move(equation));
  prune();
  while (equations_.size() > kMaxRows || missing_.size() > kMaxMissing) {
    const auto uncovered = std::find_if(missing_.begin(), missing_.end(),
                                        [&](const Missing& other) { return !is_covered(other); });
    if (missing_.size() > kMaxMissing && uncovered != missing_.end()) {
      missing_.erase(uncovered);
    } else {
      equations_.erase(equations_.begin());
      prune();
    }
  }
}

bool RowSolver::learn(PacketNumber number, Bytes source) {
  Missing* missing = find(number);
  if (!missing) return false;
  extend(*missing, source.subspan(std::min(source.size(), missing->known.size())));
  // Whatever the rows claimed, it has no more bytes, and it needs no rebuilding.
  missing->size = missing->known.size();
  prune();
  return true;
}

void RowSolver::extend(Missing& missing, Bytes more) {
  const size_t begin = missing.known.size();
  missing.known.insert(missing.known.end(), more.begin(), more.end());
  if (!missing.size) missing.size = source_size(missing.known);
  if (missing.size && missing.known.size() > *missing.size) missing.known.resize(*missing.size);
  for (Equation& equation : equations_) {
    if (equation.sum.size() <= begin) continue;
    galois::add_scaled(std::span(equation.sum).subspan(begin), Bytes(missing.known).subspan(begin),
                       weight_of(equation, missing.number));
  }
}

void RowSolver::solve(std::vector<Missing>& rebuilt) {
  for (size_t begin = 0; begin != SIZE_MAX;) begin = solve_stretch(begin);
  for (const Missing& missing : missing_) {
    if (missing.complete()) rebuilt.push_back(missing);
  }
  prune();
}

size_t RowSolver::solve_stretch(size_t begin) {
  size_t end = SIZE_MAX;
  for (const Equation& equation : equations_) {
    if (equation.sum.size() > begin) end = std::min(end, equation.sum.size());
  }
  if (end == SIZE_MAX) return end;
  std::vector<Missing*> unknowns;
  for (Missing& missing : missing_) {
    if (missing.complete() || missing.size.value_or(SIZE_MAX) <= begin) continue;
    if (missing.known.size() > begin) {
      end = std::min(end, missing.known.size());
    } else {
      end = std::min(end, missing.size.value_or(SIZE_MAX));
      unknowns.push_back(&missing);
    }
  }

  std::vector<Buffer> lines;
  for (const Equation& equation : equations_) {
    if (equation.sum.size() <= begin) continue;
    Buffer& line = lines.emplace_back();
    line.reserve(unknowns.size() + end - begin);
    for (const Missing* unknown : unknowns) line.push_back(weight_of(equation, unknown->number));
    Writer(line).raw(Bytes(equation.sum).subspan(begin, end - begin));
  }
  eliminate(lines, unknowns.size());
  for (const Buffer& line : lines) {
    const Bytes weights = Bytes(line).first(unknowns.size());
    if (std::count(weights.begin(), weights.end(), 0) + 1 != std::ssize(weights)) continue;
    Missing& solved = *unknowns[std::max_element(weights.begin(), weights.end()) - weights.begin()];
    if (solved.known.size() == begin) extend(solved, Bytes(line).subspan(unknowns.size()));
  }
  return end;
}

void RowSolver::prune() {
  for (Equation& equation : equations_) {
    std::erase_if(equation.terms, [&](const Term& term) {
      const Missing* missing = find(term.source);
      SNAPRELAY_ASSERT(missing != nullptr);
      return missing->complete();
    });
  }
  std::erase_if(equations_, [&](const Equation& equation) {
    return std::all_of(equation.terms.begin(), equation.terms.end(), [&](const Term& term) {
      return find(term.source)->known.size() >= equation.sum.size();
    });
  });
  // The start of a long source stays known, so that it does not use up the short rows to come.
  std::erase_if(missing_, [&](const Missing& missing) {
    return missing.complete() || (missing.known.empty() && !is_covered(missing));
  });
}

bool RowSolver::is_covered(const Missing& missing) const {
  return std::any_of(equations_.begin(), equations_.end(), [&](const Equation& equation) {
    return weight_of(equation, missing.number) != 0;
  });
}

void RowSolver::expire(Instant before) {
  const auto expired = [&](const Equation& equation) { return equation.added_at < before; };
  std::erase_if(equations_, expired);
  std::erase_if(missing_, [&](const Missing& missing) {
    return missing.added_at < before && !is_covered(missing);
  });
}

size_t RowSolver::work() const {
  size_t sum_bytes = 0;
  for (const Equation& equation : equations_) sum_bytes += equation.sum.size();
  const size_t stretches = equations_.size() + 2 * missing_.size();
  return 2 * missing_.size() * (sum_bytes + stretches * equations_.size() * missing_.size());
}

size_t RowSolver::memory_bytes() const {
  size_t bytes = 0;
  for (const Equation& equation : equations_) bytes += equation.sum.size();
  for (const Missing& missing : missing_) bytes += missing.known.size();
  return bytes;
}

}  // namespace snaprelay::link
