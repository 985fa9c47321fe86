#pragma once

#include "link/types.hpp"

namespace snaprelay::relay {

/// Passes what links measure on to a route's metrics. Links keep their observer for life, and a
/// route that is renamed gets other metrics.
class LinkObserver final : public link::Observer {
 public:
  void report_to(link::Observer& target) { target_ = &target; }

  void on_rtt(Duration rtt) override { target_->on_rtt(rtt); }
  void on_jitter(Duration change) override { target_->on_jitter(change); }
  void on_frame_sent(uint32_t age_frames) override { target_->on_frame_sent(age_frames); }
  void on_frame_lost() override { target_->on_frame_lost(); }
  void on_frame_repaired() override { target_->on_frame_repaired(); }
  void on_frame_rebuilt() override { target_->on_frame_rebuilt(); }
  void on_repair_sent(size_t bytes) override { target_->on_repair_sent(bytes); }
  void on_repair_received(size_t bytes) override { target_->on_repair_received(bytes); }
  void on_schema_miss() override { target_->on_schema_miss(); }
  void on_resend(link::ResendReason reason) override { target_->on_resend(reason); }
  void on_drop(link::DropReason reason) override { target_->on_drop(reason); }

 private:
  link::Observer* target_ = nullptr;
};

}  // namespace snaprelay::relay
