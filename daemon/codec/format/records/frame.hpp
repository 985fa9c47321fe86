#pragma once

#include "codec/format/records/choices.hpp"
#include "codec/format/records/prefetcher.hpp"
#include "codec/format/records/state.hpp"
#include "codec/format/records/table_scratch.hpp"

// Codes the tables of a frame whose plan both ends know, and makes its state.
namespace snaprelay::codec::records {

/// Greater distances are coded as this one.
inline constexpr uint32_t kMaxDistance = 4096;

struct FrameJob {
  const Plan& plan;
  /// The state to go on from; its histories and statistics may be empty.
  StateView from;
  uint32_t distance = 1;
  /// The plan that made `from`, if that is not `plan` but only like it.
  const Plan* from_plan = nullptr;
  Choices* choices = nullptr;
  bool is_version_1 = false;
  /// Memory to prefetch.
  Bytes upcoming;
  size_t limit_bytes = kMaxFrameBytes;
  /// Null, or an account per table and field.
  std::vector<std::vector<double>>* field_bits = nullptr;
};

/// Holds scratch memory only.
class FrameCoder {
 public:
  /// Appends the next state. The encoder is given each table's records; the decoder leaves views of
  /// them, which point into `state`.
  template <typename Coder>
  bool code(Coder& coder, FrameJob job, std::vector<Bytes>& tables, Buffer& state);

 private:
  Stats stats_;
  TableScratch scratch_;
  Prefetcher prefetcher_;
};

}  // namespace snaprelay::codec::records
