// The erasure code. The input picks sources, losses and rows of any shape. While the rows are
// honest, all that is rebuilt must be exact; once one is forged, memory must still stay bounded.
#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/random.hpp"
#include "link/repair/galois.hpp"
#include "link/repair/repair_receiver.hpp"

namespace snaprelay::link {
namespace {

constexpr size_t kRepairMemoryLimitBytes = 1 << 20;
constexpr int kMostRepairSteps = 400;

class RowForger {
 public:
  void step(Reader& in) {
    const uint8_t action = in.u8();
    const PacketNumber number = ++newest_;
    now_ += std::chrono::milliseconds(action >> 4);
    const Buffer row = (action & 4) != 0 ? honest_row(number, in) : Buffer();
    Buffer& frame_part = frame_parts_[number];
    frame_part.resize(size_t{in.u8()} * ((action & 8) != 0 ? 5 : 1));
    for (uint8_t& byte : frame_part) byte = static_cast<uint8_t>(random_.next());

    if ((action & 3) == 0) return;
    arrive(number);
    if ((action & 3) == 1) {
      // A packet that seemed lost comes after all.
      const PacketNumber late = number - std::min<uint64_t>(in.u8(), number.value - 1);
      if (!packets_.seen(late)) arrive(late);
    }
    const Bytes rows = action == 0xff ? in.sized() : Bytes(row);
    forged_ |= action == 0xff;
    Reader rows_in(rows);
    if (!rows.empty()) receiver_.read_rows(rows_in, number, {}, now_);
    for (const RowSolver::Missing& rebuilt : receiver_.rebuild(now_)) {
      if (!forged_ && rebuilt.known != source_of(rebuilt.number)) std::abort();
    }
    if (receiver_.memory_bytes() > kRepairMemoryLimitBytes) std::abort();
  }

 private:
  void arrive(PacketNumber number) {
    packets_.arrive({.number = number}, now_, reporter_);
    receiver_.add_source(number, 0, frame_parts_[number], now_);
  }

  Buffer source_of(PacketNumber number) {
    Buffer source;
    write_source(0, frame_parts_[number], source);
    return source;
  }

  Buffer honest_row(PacketNumber carrier, Reader& in) {
    Coverage coverage(in.u16());
    coverage <<= in.u8() % 16 == 0 ? kRowReach - 16 : 0;
    Buffer sum(size_t{in.u8()} * 3);
    for (size_t bit = 0; bit < kRowReach; ++bit) {
      if (bit + 1 >= carrier.value) coverage.reset(bit);
      if (!coverage[bit]) continue;
      galois::add_scaled(sum, source_of(carrier - 1 - bit), row_weight(carrier, 0, bit));
    }
    Buffer row;
    Writer out(row);
    write_row_head(coverage, sum.size(), out);
    out.raw(sum);
    if (row.size() != row_bytes(coverage, sum.size())) std::abort();
    return row;
  }

  Observer observer_;
  Reporter reporter_{observer_};
  ReceivedPackets packets_{Direction::to_client};
  RepairReceiver receiver_{packets_};
  Random random_{1};
  std::map<PacketNumber, Buffer> frame_parts_;
  PacketNumber newest_;
  Instant now_{std::chrono::hours(1)};
  bool forged_ = false;
};

}  // namespace
}  // namespace snaprelay::link

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  snaprelay::Reader in({data, size});
  snaprelay::link::RowForger forger;
  for (int i = 0; i < snaprelay::link::kMostRepairSteps && in.remaining() > 0; ++i) forger.step(in);
  return 0;
}
