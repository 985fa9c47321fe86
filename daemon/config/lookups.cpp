#include <condition_variable>
#include <mutex>
#include <thread>

#include "config/sections.hpp"

namespace snaprelay::config {
namespace {

/// A working name server answers well within this. A dead one takes 10 s or more for each name,
/// which a restart's players would spend waiting.
constexpr std::chrono::seconds kLookupPatience{1};
constexpr size_t kLookupThreads = 16;

/// Shared with threads that may outlast the load.
struct Lookups {
  std::function<std::vector<Ip>(const HostPort&)> look_up;
  std::mutex mutex;
  std::condition_variable answered;
  std::vector<HostPort> waiting;
  std::map<std::string, HostPort> answers;

  void work() {
    std::unique_lock lock(mutex);
    while (!waiting.empty()) {
      HostPort name = std::move(waiting.back());
      waiting.pop_back();
      lock.unlock();
      try {
        name.ips = look_up(name);
      } catch (const std::exception& error) {
        name.fault = error.what();
      }
      lock.lock();
      answers.emplace(name.host, name);
      answered.notify_one();
    }
  }
};

void look_up_what_answers(const std::vector<HostPort*>& names, const Machine& machine) {
  const auto lookups = std::make_shared<Lookups>();
  lookups->look_up = machine.look_up;
  std::unique_lock lock(lookups->mutex);
  std::set<std::string> hosts;
  for (const HostPort* name : names) {
    if (hosts.insert(name->host).second) lookups->waiting.push_back(*name);
  }
  for (size_t i = 0; i < std::min(hosts.size(), kLookupThreads); ++i) {
    std::thread([lookups] { lookups->work(); }).detach();
  }
  lookups->answered.wait_for(lock, kLookupPatience,
                             [&] { return lookups->answers.size() == hosts.size(); });
  lookups->waiting.clear();
  for (HostPort* name : names) {
    const auto answer = lookups->answers.find(name->host);
    if (answer == lookups->answers.end()) {
      name->fault =
          Error(name->position, "cannot resolve " + quote(name->host) + ": no answer yet").what();
    } else {
      name->ips = answer->second.ips;
      name->fault = answer->second.fault;
    }
  }
}

}  // namespace

void resolve_addresses(Settings& settings, const Machine& machine) {
  std::map<std::string, std::vector<Ip>> known;
  const auto insist = [&](HostPort& address) {
    std::vector<Ip>& ips = known[address.host];
    if (ips.empty()) ips = machine.look_up(address);
    address.ips = ips;
  };
  std::vector<HostPort*> may_fail;
  const auto fill = [&](HostPort& address) {
    if (machine.unresolved == Unresolved::refuse || !address.is_name()) return insist(address);
    may_fail.push_back(&address);
  };
  if (settings.metrics_listen) insist(*settings.metrics_listen);
  for (Route& route : settings.routes) {
    fill(route.listen);
    for (HostPort& upstream : route.upstreams) fill(upstream);
  }
  look_up_what_answers(may_fail, machine);
}

}  // namespace snaprelay::config
