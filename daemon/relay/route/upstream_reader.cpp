#include "relay/route/upstream_reader.hpp"

namespace snaprelay::relay {
namespace {

/// A tick is handled in one go, unless it is more than either of these.
constexpr size_t kMostServedDatagrams = 64;
constexpr Duration kLongestService = std::chrono::milliseconds(1);

}  // namespace

void UpstreamReader::read() {
  if (backlog_.full()) return;
  const size_t count = socket_.read(late_);
  if (count == 0) return;
  const net::ReceiveBatch& batch = worker_.received;
  Scheduler& scheduler = worker_.scheduler;
  Instant now = worker_.loop.tick(batch.read_at());
  scheduler.note_read(now);
  late_ = now - batch.arrived_at(0) >= Scheduler::kLateWait;
  if (late_) scheduler.note_late();

  const size_t handled = late_ || !backlog_.empty() ? 0 : handle_at_once(count, now);
  if (handled == count) return;
  for (size_t i = handled; i < count; ++i) backlog_.lend(batch.datagram(i), batch.arrived_at(i));
  scheduler.detector.note_arrival();
  // Forwarding costs no more than reading, so a turn in the queue would gain the others nothing.
  if (!session_.coded() && !queued()) {
    serve(now);
  } else {
    shed(now);
    join_queue();
  }
  backlog_.copy_lent(worker_.workspace.link);
  worker_.trimmer.note_backlog(backlog_.size());
}

size_t UpstreamReader::handle_at_once(size_t count, Instant& now) {
  const net::ReceiveBatch& batch = worker_.received;
  const bool costly = session_.coded();
  size_t handled = 0;
  for (; handled < count && (!costly || worker_.scheduler.has_time(now)); ++handled) {
    const Instant arrived_at = batch.arrived_at(handled);
    backlog_.pass(batch.datagram(handled), arrived_at);
    handle(batch.datagram(handled), arrived_at, now);
    if (costly) now = worker_.loop.tick();
  }
  if (handled > 0) sink_.conclude(now);
  return handled;
}

void UpstreamReader::serve(Instant now) {
  Scheduler& scheduler = worker_.scheduler;
  shed(now);
  if (backlog_.empty()) return;
  const Instant arrived_at = backlog_.front().arrived_at;
  const Duration interval = backlog_.tick_interval();
  if (interval != Duration::zero() && arrived_at >= scheduler.started_at()) {
    scheduler.detector.note_behind(Direction::to_client, now - arrived_at, interval, now);
  }
  const Instant until = now + kLongestService;
  handle_front(now);
  for (size_t served = 1; served < kMostServedDatagrams && backlog_.in_tick(); ++served) {
    if (session_.coded() && (now = worker_.loop.tick()) >= until) break;
    handle_front(now);
  }
  sink_.conclude(now);
  join_queue();
}

void UpstreamReader::handle(Bytes datagram, Instant arrived_at, Instant now) {
  ++handled_;
  sink_.apply(session_.handle_datagram(Direction::to_client, datagram, arrived_at, now), now);
}

void UpstreamReader::handle_front(Instant now) {
  handle(backlog_.front().bytes, backlog_.front().arrived_at, now);
  backlog_.pop(worker_.workspace.link);
}

void UpstreamReader::shed(Instant now) {
  Scheduler& scheduler = worker_.scheduler;
  if (!scheduler.detector.overloaded(now)) return;
  link::Workspace& workspace = worker_.workspace.link;
  const Instant keep_before = scheduler.started_at();
  const bool are_packets = session_.inbound() == Direction::to_client;
  const size_t count =
      are_packets ? backlog_.shed_between(keep_before, now - Scheduler::kStaleWait, workspace)
                  : backlog_.shed_replaced(keep_before, workspace, &worker_.shed);
  if (count == 0) return;
  scheduler.detector.note_shed(now);
  sink_.apply(are_packets ? session_.count_drop(session::DropReason::overload, count)
                          : session_.count_shed(worker_.shed, now),
              now);
  worker_.shed.clear();
}

void UpstreamReader::join_queue() {
  if (backlog_.empty() || queued()) return;
  using session::FairQueue;
  worker_.scheduler.queue.add(
      *this, session_.coded() ? FairQueue::group_for(handled_, backlog_.front().bytes.size())
                              : FairQueue::Group::small);
}

void UpstreamReader::flush(Instant now) {
  while (!backlog_.empty()) handle_front(now);
}

void UpstreamReader::discard(Instant now) {
  sink_.apply(session_.count_drop(session::DropReason::session_closed, backlog_.size()), now);
  while (!backlog_.empty()) backlog_.pop(worker_.workspace.link);
}

}  // namespace snaprelay::relay
