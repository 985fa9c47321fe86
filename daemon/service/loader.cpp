#include "service/loader.hpp"

#include <sys/eventfd.h>

#include <system_error>
#include <thread>
#include <utility>

#include "config/load.hpp"

namespace snaprelay::service {
namespace {

std::shared_ptr<net::Descriptor> make_finished_event() {
  net::Descriptor event(eventfd(0, EFD_CLOEXEC));
  if (!event) throw std::system_error(errno, std::generic_category(), "cannot start loading");
  return std::make_shared<net::Descriptor>(std::move(event));
}

}  // namespace

SettingsLoader::SettingsLoader(uv_loop_s* loop, const std::string& path, Done done)
    : done_(std::move(done)),
      finished_(make_finished_event()),
      watch_(loop, finished_->get(), *this) {
  std::packaged_task<config::Settings()> load(
      [path] { return config::load_settings(path, config::Unresolved::retry); });
  result_ = load.get_future();
  // Detached, unlike libuv's pool, so that a load which hangs cannot hold up the exit.
  std::thread([task = std::move(load), finished = finished_]() mutable {
    std::exchange(task, {})();  // Lets go of the result before the loop hears of it.
    eventfd_write(finished->get(), 1);
  }).detach();
}

void SettingsLoader::on_readable() {
  const Done done = std::move(done_);
  done(std::move(result_));
}

}  // namespace snaprelay::service
