#pragma once

#include "link/client_handshake.hpp"
#include "link/end.hpp"

namespace snaprelay::link {

/// The connecting end. It starts a handshake whenever it has no session or doubts the one it has.
class ClientEnd final : public End {
 public:
  ClientEnd(const Settings& settings, const Seed& seed, Workspace& workspace, Observer& observer,
            const SavedEnd& saved = {});

  void send_frame(Bytes frame, Instant sent_at, Instant now) override;
  Received handle_session_packet(Bytes packet, Instant arrived_at, Instant now) override;
  void handle_handshake_packet(Bytes packet, Instant now) override;
  bool poll(Instant now) override;
  Instant next_deadline() const override;
  void update(const Settings& settings) override;
  SavedEnd save() const override;
  size_t memory_bytes() const override;
  void close() override;
  std::optional<Refusal> refusal() const override { return refusal_; }
  ProfilePointer profile() const override { return profile_; }

 private:
  /// A frame that waits for the handshake.
  struct Queued {
    Instant at;
    Buffer frame;
  };

  void start_handshake();
  bool awaits_first_packet() const;
  void on_welcome(const Agreement& agreement, Instant now);
  void on_refusal(Refusal refusal, Instant now);
  void handle_session_reply(const StatelessReply& reply, Instant now);
  void enqueue(Bytes frame, Instant now);

  Seed seed_;
  /// That of the latest session.
  ConnectionId id_;
  std::optional<ClientHandshake> handshake_;
  /// If the old session gets a later packet than this ACKed, it is alive and the handshake ends.
  PacketNumber doubted_from_;
  /// A new session that has had no packet by then is doubted.
  Instant first_packet_by_ = kNever;
  /// During this handshake, the server has said that it does not know the old session.
  bool was_reset_ = false;
  std::optional<Refusal> refusal_;
  ProfilePointer profile_;
  Epoch profile_epoch_ = 0;
  Ring<Queued, Serial<Queued>> queue_;
  size_t queued_bytes_ = 0;
};

}  // namespace snaprelay::link
