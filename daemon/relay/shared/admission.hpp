#pragma once

#include <list>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/token_bucket.hpp"
#include "config/settings.hpp"
#include "metrics/drop_reason.hpp"
#include "net/address.hpp"

namespace snaprelay::relay {

/// An IPv4 address as it is. An IPv6 subscriber has a whole /64 to pick addresses from.
net::Ip subscriber_network(net::Ip ip);
/// The public key's first eight digits. The first release did not record a session's key.
std::string key_name(uint32_t key_id);

/// Holds one route's session limits across all workers. It is locked when a session opens, settles
/// or closes, and never for a packet in between.
class Admission {
  struct Entry;
  using Entries = std::list<Entry>;

 public:
  /// Whoever has a slot derives from this, so that an eviction can name it.
  class Holder {};

  /// A session's place, which it gives up when destroyed. Until it settles it may be evicted.
  class Slot {
   public:
    Slot() = default;
    Slot(Slot&& other) noexcept
        : admission_(std::exchange(other.admission_, nullptr)), entry_(other.entry_) {}
    ~Slot();

    explicit operator bool() const { return admission_ != nullptr; }
    void assign(Holder& holder);
    void settle();
    /// Counts it against a token. Past the limit, the token's oldest session is evicted, and its
    /// worker is returned.
    std::optional<size_t> count_against(uint64_t token_id, size_t limit, Instant opened_at);
    /// Counts it among the users of a key.
    void use_key(uint32_t key_id);
    /// Leaves it to next_evicted(), for a session that cannot be closed just now.
    void evict(metrics::CloseReason reason);
    metrics::CloseReason eviction_reason() const;

   private:
    friend class Admission;
    Slot(Admission* admission, Entries::iterator entry) : admission_(admission), entry_(entry) {}

    Admission* admission_ = nullptr;
    Entries::iterator entry_;
  };

  struct Decision {
    /// Empty if the newcomer is refused.
    Slot slot;
    metrics::DropReason refusal{};
    /// The worker that must now close a session: see next_evicted().
    std::optional<size_t> evicted_from;
  };

  explicit Admission(size_t workers) : evicted_(workers) {}

  /// Lower limits refuse newcomers and end nobody's session.
  void set_limits(const config::Route& route);

  /// On a full route, the oldest session that has not settled makes room.
  Decision admit(const net::Ip& client, size_t worker, Instant now);
  /// For a session from before a restart, whatever the limits.
  Slot readmit(const net::Ip& client, size_t worker);
  /// Evicts the oldest session that has not settled, other than `keep`, and returns its worker.
  std::optional<size_t> evict_for(const Slot& keep);
  /// A session that this worker must close; null if there is none.
  Holder* next_evicted(size_t worker);

  size_t size() const;
  /// By key_name(), with 0 for a key of the route that none uses.
  std::map<std::string, size_t> sessions_by_key() const;

 private:
  struct Entry {
    net::Ip network;
    size_t worker;
    Entries* list;
    Holder* holder = nullptr;
    std::optional<uint64_t> token_id;
    std::optional<uint32_t> key_id;
    Instant opened_at;
    metrics::CloseReason eviction_reason = metrics::CloseReason::evicted;
  };

  Slot add(const net::Ip& network, size_t worker);
  size_t evict_oldest();
  void evict(Entries::iterator entry, metrics::CloseReason reason);
  void forget_token(Entries::iterator entry);
  void forget_key(Entry& entry);
  static void transfer(Entries::iterator entry, Entries& to);

  mutable std::mutex mutex_;
  size_t max_sessions_ = 0;
  size_t max_per_network_ = 0;
  size_t max_per_second_ = 0;
  TokenBucket newcomers_{0, 0};
  /// Oldest first.
  Entries unsettled_;
  Entries settled_;
  std::vector<Entries> evicted_;
  std::unordered_map<net::Ip, size_t, net::SecretHash> per_network_;
  std::multimap<uint64_t, Entries::iterator> by_token_;
  std::map<uint32_t, size_t> per_key_;
  std::vector<uint32_t> configured_keys_;
};

}  // namespace snaprelay::relay
