#pragma once

#include <functional>
#include <future>
#include <memory>

#include "config/settings.hpp"
#include "net/descriptor.hpp"
#include "net/watch.hpp"

namespace snaprelay::service {

/// Loads settings on a thread of its own: a slow name server or disk must not starve the watchdog.
class SettingsLoader : private net::Watch::Reader {
 public:
  /// Called on the loop's thread; get() gives the settings or throws.
  using Done = std::function<void(std::future<config::Settings>)>;

  /// Destroying it, which `done` may do, abandons the load.
  SettingsLoader(uv_loop_s* loop, const std::string& path, Done done);
  virtual ~SettingsLoader() = default;

 private:
  void on_readable() override;

  Done done_;
  std::future<config::Settings> result_;
  std::shared_ptr<net::Descriptor> finished_;
  net::Watch watch_;
};

}  // namespace snaprelay::service
