#include "link/connection.hpp"

#include <algorithm>

#include "link/negotiation.hpp"

namespace snaprelay::link {

Connection::Connection(Direction outbound, const Agreement& agreement,
                       const std::optional<Counters>& resumed, const Settings& settings,
                       Workspace& workspace, Reporter& reporter)
    : workspace_(workspace),
      reporter_(reporter),
      transport_(outbound, agreement, resumed.value_or(Counters{}).next_sent, workspace.packet,
                 reporter),
      stream_(transport_,
              {.reference_bytes = agreement.terms.reference_limit_bytes,
               .fragment_bytes = settings.fragment_limit_bytes,
               .decode_bytes_per_second = settings.decode_bytes_per_second},
              resumed.value_or(Counters{}).newest_epoch, workspace, reporter),
      control_(transport_, stream_),
      reader_(transport_, stream_, control_, reporter) {
  stream_.receiver.set_told_to_drop(outbound == Direction::to_server &&
                                    agreement.terms.drop_late != 0);
  if (outbound == Direction::to_server) {
    stream_.set_repair(agreement.version().repair && agreement.terms.repair != 0);
  }
  if (resumed) {
    transport_.received.resume_after(resumed->newest_received);
    stream_.receiver.resume_after(highest_frame_id(resumed->newest_received));
    control_.announce_restart();
  }
  update(settings);
}

void Connection::update(const Settings& settings) {
  mtu_setting_ = settings.mtu;
  set_ipv6(ipv6_);
  stream_.sender.set_tail_resend(settings.tail_resend);
  stream_.encoder.share_trials(settings.trials);
  stream_.receiver.set_late(settings.late);
  control_.set_drop_late(settings.late == Late::drop);
  if (transport_.outbound() == Direction::to_client) {
    stream_.set_repair(agreement().version().repair && settings.repair == Repair::automatic);
  }
  if (stream_.profile_sender) {
    stream_.profile_sender->offer(
        codec::Profile::for_version(settings.profile, agreement().codec_version()));
  }
}

void Connection::set_ipv6(bool ipv6) {
  ipv6_ = ipv6;
  const size_t ceiling = mtu_ceiling(mtu_setting_, agreement().version(), ipv6);
  transport_.path.set_mtu_ceiling(std::clamp<size_t>(ceiling, kMinMtu, agreement().terms.mtu));
}

Received Connection::handle(const OpenedPacket& packet, Instant arrived_at, Instant now) {
  workspace_.clear_delivered();
  Received received = reader_.read(packet, arrived_at, now);
  received.frames = workspace_.delivered();
  return received;
}

void Connection::send_frame(Bytes frame, Instant sent_at, Instant now) {
  transport_.liveness.check(now);
  if (silent() || closed() || !stream_.sender.has_room()) {
    return reporter_.drop(DropReason::peer_silent);
  }
  stream_.send_frame(frame, sent_at, now);
}

bool Connection::poll(Instant now) {
  wrote_probe_ = false;
  if (closed()) return false;
  const bool line_open = transport_.path.rate().open_at() <= now;
  if (line_open && stream_.write_new(now)) return true;
  if (next_deadline() > now) return false;
  transport_.liveness.check(now);
  transport_.path.detect_losses(now);
  stream_.sender.detect_losses(now);
  // ACKs and notices are small, and the peer's pace depends on them, so they never wait for the
  // line.
  if (control_.write(now)) return true;
  if (silent() || !line_open) return false;
  wrote_probe_ = transport_.write_probe(now);
  return wrote_probe_ || stream_.write_upkeep(now) || stream_.write_queued(now);
}

Instant Connection::next_deadline() const {
  if (closed()) return kNever;
  const Path& path = transport_.path;
  const Instant open_at = path.rate().open_at();
  const Instant deadline =
      std::min({control_.deadline(), stream_.sender.loss_deadline(), path.loss_deadline(),
                stream_.sender.has_new() ? open_at : kNever});
  if (silent()) return deadline;
  const Instant wants_line =
      stream_.has_queued() ? Instant{} : std::min(stream_.upkeep_deadline(), path.probe_deadline());
  return std::min(
      {deadline, transport_.liveness.silence_deadline(), std::max(wants_line, open_at)});
}

Counters Connection::counters() const {
  return {sent().next_number(), transport_.received.newest(), profiles().newest_epoch()};
}

size_t Connection::memory_bytes() const {
  return sizeof(*this) + sent().memory_bytes() + transport_.path.memory_bytes() +
         stream_.memory_bytes();
}

}  // namespace snaprelay::link
