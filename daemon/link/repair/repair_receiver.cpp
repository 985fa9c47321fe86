#include "link/repair/repair_receiver.hpp"

#include <algorithm>
#include <utility>

#include "link/repair/galois.hpp"

namespace snaprelay::link {
namespace {

/// Sources and rows outlast the horizon by what a row can be delayed against them.
constexpr Duration kRepairMemory = kRepairHorizon + std::chrono::milliseconds(250);
/// Multiplications that the peer may cause; each takes about a nanosecond. A stream of 64 KB frames
/// at 10 Hz with 5% loss needs a third of them.
constexpr double kRepairWorkPerSecond = 32e6;
constexpr double kRepairWorkAtOnce = 4e6;

}  // namespace

RepairReceiver::RepairReceiver(const ReceivedPackets& packets)
    : packets_(packets), work_(kRepairWorkPerSecond, kRepairWorkAtOnce) {}

size_t RepairReceiver::read_rows(Reader& in, PacketNumber carrier, Duration carrier_sent_at,
                                 Instant now) {
  const size_t before_bytes = in.remaining();
  solver_.expire(now - kRepairMemory);
  bool more = true;
  for (size_t index = 0; more; ++index) {
    const Row row = read_row(in, carrier);
    if (index == kMaxRowsPerPacket) in.fail();
    if (!in.ok()) return 0;
    add_row(row, index, carrier, carrier_sent_at, now);
    more = row.more;
  }
  return before_bytes - in.remaining();
}

void RepairReceiver::add_row(const Row& row, size_t index, PacketNumber carrier,
                             Duration carrier_sent_at, Instant now) {
  size_t reach = 0;
  bool covers_a_loss = false;
  for (size_t left = row.coverage.count(); left > 0; ++reach) {
    if (!row.coverage[reach]) continue;
    --left;
    const PacketNumber number = carrier - 1 - reach;
    covers_a_loss = covers_a_loss || (!packets_.seen(number) && !sources_.find(number));
  }
  if (!covers_a_loss) return;
  if (!work_.take(now, static_cast<double>(row.coverage.count() * (row.sum.size() + kRowReach)))) {
    return;
  }

  RowSolver::Equation equation{{}, Buffer(row.sum.begin(), row.sum.end()), carrier_sent_at, now};
  for (size_t bit = 0; bit < reach; ++bit) {
    if (!row.coverage[bit]) continue;
    const PacketNumber number = carrier - 1 - bit;
    const uint8_t weight = row_weight(carrier, index, bit);
    if (const std::optional<Bytes> source = sources_.find(number)) {
      galois::add_scaled(equation.sum, *source, weight);
    } else if (equation.terms.size() < RowSolver::kMaxMissing) {
      equation.terms.push_back({number, weight});
    } else {
      return;
    }
  }
  solver_.add(std::move(equation));
  has_news_ = true;
}

bool RepairReceiver::add_source(PacketNumber number, uint64_t stamp, Bytes frame_part,
                                Instant now) {
  if (number < packets_.newest() && sources_.find(number)) return false;
  const PacketNumber newest = packets_.newest();
  sources_.forget(newest - std::min<uint64_t>(newest.value, 2 * kRowReach), now - kRepairMemory);
  write_source(stamp, frame_part, source_);
  sources_.add(number, source_, now);
  has_news_ |= solver_.learn(number, source_);
  return true;
}

std::vector<RowSolver::Missing> RepairReceiver::rebuild(Instant now) {
  std::vector<RowSolver::Missing> rebuilt;
  if (!has_news_ || !work_.take(now, static_cast<double>(solver_.work()))) return rebuilt;
  has_news_ = false;
  solver_.solve(rebuilt);
  for (const RowSolver::Missing& source : rebuilt) sources_.add(source.number, source.known, now);
  // After a restart, packets that came before it look missing.
  std::erase_if(rebuilt, [&](const auto& source) { return packets_.seen(source.number); });
  return rebuilt;
}

}  // namespace snaprelay::link
