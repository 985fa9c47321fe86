#pragma once

#include "link/stream/frame_queue.hpp"
#include "link/stream/frame_receiver.hpp"
#include "link/stream/frame_sender.hpp"
#include "link/stream/profile_receiver.hpp"
#include "link/stream/profile_sender.hpp"
#include "link/stream/stream_repair.hpp"
#include "link/transport/transport.hpp"

namespace snaprelay::link {

/// One end's frames and profiles, both ways, and how they are put into packets.
class Stream {
 public:
  Stream(Transport& transport, const ReceiveLimits& limits, Epoch newest_epoch,
         Workspace& workspace, Reporter& reporter);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Whether this end sends repair. It reads the peer's either way.
  void set_repair(bool enabled);
  /// Made on first use, so that a link without repair pays nothing for it.
  StreamRepair& repair();
  /// `sent_at` is when the game sent the frame.
  void send_frame(Bytes frame, Instant sent_at, Instant now);

  /// Writes a fragment that has never been sent; false if there is none.
  bool write_new(Instant now);
  /// Writes rows, a resend, a profile's chunk or a release; false if none is due.
  bool write_upkeep(Instant now);
  Instant upkeep_deadline() const;
  /// Codes the next frame that waited for the line, and writes its first packet; false if none
  /// waits.
  bool write_queued(Instant now);
  bool has_queued() const { return queue_ && !queue_->empty(); }

  void on_ack(const Ack& ack, Instant now);
  void on_acked(PacketNumber number, const SentContents& contents);
  /// The peer has no references, and `first` is its first packet since.
  void on_peer_restarted(PacketNumber first, Instant now);

  size_t memory_bytes() const;

  ProfileStore profiles;
  /// A server has the first, and a client the second.
  std::unique_ptr<ProfileSender> profile_sender;
  std::unique_ptr<ProfileReceiver> profile_receiver;
  FrameEncoder encoder;
  FrameSender sender;
  FrameReceiver receiver;

 private:
  void code_frame(Bytes frame, Instant sent_at, Instant now);
  Instant repair_deadline() const { return repair_ ? repair_->deadline() : kNever; }
  Instant chunk_deadline() const;
  Instant release_deadline() const;
  void write_fragment(const FrameSender::Fragment& fragment, Instant now);
  void write_profile_chunk(Instant now);
  void write_release(Instant now);

  Transport& transport_;
  Reporter& reporter_;
  std::unique_ptr<StreamRepair> repair_;
  Workspace& workspace_;
  PacketRoom room_;
  /// Only while the sending rate is limited.
  std::unique_ptr<FrameQueue> queue_;
  Instant next_release_at_{};
};

}  // namespace snaprelay::link
