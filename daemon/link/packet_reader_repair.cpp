// How the reader takes a packet of the repair form.
#include <vector>

#include "link/packet_reader.hpp"
#include "link/stream/repair_wire.hpp"

namespace snaprelay::link {
namespace {

/// Bounds the decoding that one packet can set off. Any more frames wait for the next packet.
constexpr size_t kMostResumedBytes = 1 << 20;
/// A source's stamp lies from the horizon before its carrier's to a third of that after it.
constexpr Duration kMiddleSourceAge = kRepairHorizon / 3;

}  // namespace

void PacketReader::read_repair_body(const Header& header, Reader& in, Incoming& packet) {
  RepairReceiver& repair = stream_.repair().receiver;
  if (header.has_rows) {
    reporter_.repair_received(repair.read_rows(in, packet.number, packet.sent_at, packet.now));
  }
  const Bytes frame_part = Reader(in).rest();
  bool has_frame = !frame_part.empty() && frame_part[0] != kMessagesFollow;
  if (has_frame && !repair.add_source(packet.number, header.stamp, frame_part, packet.now)) {
    // It was only slow. Its rebuilt copy has decided whether it is taken.
    has_frame = packet.taken = false;
    ack_soon(packet);
    in.rest();
  } else if (!has_frame && !frame_part.empty()) {
    in.u8();
  }

  const std::vector<RowSolver::Missing> rebuilt = repair.rebuild(packet.now);
  auto next = rebuilt.begin();
  resume_waiting(packet);
  for (; next != rebuilt.end() && next->number < packet.number; ++next) read_rebuilt(*next, packet);
  if (has_frame) {
    read_fragment(read_repair_head(in, packet.number, transport_.inbound()), in, packet);
    resume_waiting(packet);
  }
  for (; next != rebuilt.end(); ++next) read_rebuilt(*next, packet);
}

void PacketReader::read_rebuilt(const RowSolver::Missing& missing, Incoming& carrier) {
  const std::optional<Source> source = read_source(missing.known);
  if (!source) return reporter_.drop(DropReason::malformed);
  const Widths w = widths(transport_.inbound());
  const int64_t stamp = expand(source->stamp, w.stamp_bits,
                               (missing.carrier_sent_at - kMiddleSourceAge) / w.stamp_unit);
  Incoming packet{.number = missing.number,
                  .sent_at = stamp * w.stamp_unit,
                  .arrived_at = carrier.arrived_at,
                  .now = carrier.now,
                  .rebuilt = true};
  Reader in(source->frame_part);
  read_fragment(read_repair_head(in, packet.number, transport_.inbound()), in, packet);
  if (!in.ok()) return reporter_.drop(DropReason::malformed);
  conclude(packet, true);
  resume_waiting(carrier);
}

void PacketReader::resume_waiting(Incoming& packet) {
  while (packet.resumed_bytes < kMostResumedBytes) {
    const auto resumed = stream_.receiver.resume_waiting(stream_.profiles, packet.now);
    if (!resumed) return;
    packet.resumed_bytes += resumed->work_bytes;
    if (resumed->outcome.undecodable) control_.report_undecodable(resumed->id);
    if (resumed->outcome.taken) {
      transport_.received.acknowledge(resumed->packet, packet.arrived_at, packet.now,
                                      transport_.ack_timer.wait(packet.now));
    }
  }
}

}  // namespace snaprelay::link
