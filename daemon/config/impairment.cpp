#include "config/input/units.hpp"
#include "config/sections.hpp"
#include "impair/presets.hpp"

namespace snaprelay::config {
namespace {

constexpr Duration kMaxInjectedDelay = std::chrono::seconds(60);
constexpr Duration kShortestPeriod = std::chrono::milliseconds(1);
constexpr Duration kLongestPeriod = std::chrono::hours(24);
constexpr size_t kMaxSteps = 1024;
constexpr double kMinBitsPerSecond = 100;
// Far beyond any real network, so that only a wrong unit is refused.
constexpr double kMaxBitsPerSecond = 1e12;
constexpr double kMaxBurstPackets = 1e6;
constexpr uint64_t kMaxQueueBytes = 1 << 30;

/// The keys of one direction's conditions, and `others`.
yaml::Map condition_keys(const yaml::Node& node, yaml::Words others) {
  others.insert(others.end(), kConditionKeys.begin(), kConditionKeys.end());
  return node.map(others);
}

/// One direction's conditions, as each map that speaks of it overrides the one before.
class ConditionLayers {
 public:
  explicit ConditionLayers(Direction direction) : direction_(direction) {}

  /// The map's own keys, then those that it has for this direction.
  void add(const yaml::Map& keys) {
    apply(keys);
    if (const auto own = keys.find(name(direction_))) apply(condition_keys(*own, {}));
  }

  impair::Conditions result() const {
    impair::Conditions result = conditions_;
    if (!burst_length_) return result;
    const double length = burst_length_->number();
    if (length < 1 || length > kMaxBurstPackets)
      burst_length_->reject("expected 1 to 1000000 packets");
    if (result.loss == 0) return result;
    if (result.loss > length / (length + 1)) {
      burst_length_->reject("bursts this short cannot add up to so much loss");
    }
    result.burst = impair::Burst::of_mean(result.loss, length);
    result.loss = 0;
    return result;
  }

  /// Fails if `burst.length` had no loss to shape.
  void require_loss_for_bursts() const {
    if (burst_length_ && conditions_.loss == 0) {
      burst_length_->reject("a burst length only groups the losses; set loss too");
    }
  }

 private:
  void apply(const yaml::Map& keys) {
    if (const auto preset = keys.find("preset")) apply_preset(*preset);
    impair::Conditions& c = conditions_;
    if (const auto node = keys.find("delay")) c.delay = node->duration({}, kMaxInjectedDelay);
    if (const auto node = keys.find("jitter")) c.jitter = node->duration({}, kMaxInjectedDelay);
    if (const auto node = keys.find("distribution")) {
      c.distribution =
          static_cast<impair::Distribution>(node->choice({"uniform", "normal", "pareto"}));
    }
    if (const auto node = keys.find("correlation")) c.correlation = node->percentage();
    if (const auto node = keys.find("reorder")) c.reorder = node->boolean();
    if (const auto node = keys.find("loss")) c.loss = node->percentage();
    if (const auto node = keys.find("burst")) apply_burst(*node);
    if (const auto node = keys.find("duplicate")) c.duplicate = node->percentage();
    if (const auto node = keys.find("corrupt")) c.corrupt = node->percentage();
    if (const auto node = keys.find("rate")) c.rate_bits_per_second = read_rate(*node);
    if (const auto node = keys.find("queue")) c.queue_bytes = read_queue(*node);
    if (const auto node = keys.find("spike")) apply_spike(*node);
    if (const auto node = keys.find("blackout")) {
      c.blackout = node->is("off") ? impair::Spell{} : read_spell(node->map({"every", "for"}));
    }
  }

  void apply_preset(const yaml::Node& node) {
    yaml::Words names;
    for (const impair::Preset& preset : impair::presets()) names.push_back(preset.name);
    names.emplace_back("none");
    const size_t index = node.choice(names);
    conditions_ = node.is("none") ? impair::Conditions{}
                                  : impair::presets()[index].conditions.towards(direction_);
    burst_length_.reset();
  }

  void apply_burst(const yaml::Node& node) {
    conditions_.burst = {};
    burst_length_.reset();
    if (node.is("off")) return;
    const yaml::Map keys = node.map({"length", "enter", "leave", "loss"});
    burst_length_ = keys.find("length");
    if (burst_length_) {
      for (const char* key : {"enter", "leave", "loss"}) {
        keys.forbid(key, "cannot go with \"length\", which works it out");
      }
      return;
    }
    conditions_.burst.enter = keys.require("enter").percentage();
    conditions_.burst.leave = keys.require("leave").percentage();
    if (const auto loss = keys.find("loss")) conditions_.burst.loss = loss->percentage();
  }

  void apply_spike(const yaml::Node& node) {
    conditions_.spike = {};
    conditions_.spike_delay = {};
    if (node.is("off")) return;
    const yaml::Map keys = node.map({"every", "for", "delay"});
    conditions_.spike = read_spell(keys);
    conditions_.spike_delay = keys.require("delay").duration(kShortestPeriod, kMaxInjectedDelay);
  }

  static impair::Spell read_spell(const yaml::Map& keys) {
    const impair::Spell spell{keys.require("every").duration(kShortestPeriod, kLongestPeriod),
                              keys.require("for").duration(kShortestPeriod, kLongestPeriod)};
    if (spell.length >= spell.every) keys.require("for").reject("must be shorter than \"every\"");
    return spell;
  }

  /// netem counts its queue in packets, so a bare number could mean either.
  static size_t read_queue(const yaml::Node& node) {
    const size_t bytes = node.bytes(0, kMaxQueueBytes);
    if (bytes > 0 && node.text().find_first_not_of("0123456789") == std::string::npos) {
      node.reject(quote(node.text()) +
                  " needs a unit, as the queue counts bytes and not packets; write " + node.text() +
                  "B or " + node.text() + "KiB");
    }
    return bytes;
  }

  static double read_rate(const yaml::Node& node) {
    if (node.is("off")) return 0;
    const double rate = node.parse(parse_rate);
    if (rate < kMinBitsPerSecond || rate > kMaxBitsPerSecond) {
      node.reject(quote(node.text()) + " is not between 100bit/s and 1000Gbit/s, or off");
    }
    return rate;
  }

  Direction direction_;
  impair::Conditions conditions_;
  std::optional<yaml::Node> burst_length_;
};

impair::Step read_step(const yaml::Map& base, const yaml::Map* own) {
  ConditionLayers to_client(Direction::to_client);
  ConditionLayers to_server(Direction::to_server);
  for (ConditionLayers* layers : {&to_client, &to_server}) {
    layers->add(base);
    if (own != nullptr) layers->add(*own);
  }
  const impair::Step step{.to_client = to_client.result(), .to_server = to_server.result()};
  if (own == nullptr && step.to_client.mean_loss() == 0 && step.to_server.mean_loss() == 0) {
    to_client.require_loss_for_bursts();
    to_server.require_loss_for_bursts();
  }
  return step;
}

void read_sequence(const yaml::Node& sequence, const yaml::Map& base, impair::Settings& settings) {
  if (const auto repeat = base.find("repeat")) settings.repeat = repeat->boolean();
  const std::vector<yaml::Node> items = sequence.list();
  if (items.empty() || items.size() > kMaxSteps) {
    sequence.reject("expected 1 to " + std::to_string(kMaxSteps) + " steps");
  }
  for (const yaml::Node& item : items) {
    const yaml::Map keys = condition_keys(item, {"for", "to_client", "to_server"});
    impair::Step& step = settings.steps.emplace_back(read_step(base, &keys));
    if (!settings.repeat && &item == &items.back() && !keys.find("for")) return;
    step.length = keys.require("for").duration(kShortestPeriod, kLongestPeriod);
  }
  // When the last step's time is up, what was set outside the sequence is left.
  if (!settings.repeat) {
    const yaml::Map nothing(sequence, {});
    settings.steps.push_back(read_step(base, &nothing));
  }
}

}  // namespace

Impairment read_impairment(const yaml::Node& node) {
  Impairment impairment;
  if (node.is("off") || node.is("false")) return impairment;
  for (const impair::Preset& preset : impair::presets()) {
    if (node.is(preset.name)) node.forbid_value_without("preset");
  }
  const yaml::Map keys =
      condition_keys(node, {"seed", "clients", "to_client", "to_server", "sequence", "repeat"});
  if (const auto seed = keys.find("seed")) impairment.settings.seed = seed->parse(parse_unsigned);
  if (const auto clients = keys.find("clients")) {
    impairment.clients = read_networks(*clients);
    if (impairment.clients.empty()) clients->reject("the list is empty; leave it out for everyone");
  }
  if (const auto sequence = keys.find("sequence")) {
    read_sequence(*sequence, keys, impairment.settings);
  } else {
    keys.forbid("repeat", "needs a \"sequence\" to repeat");
    impairment.settings.steps.push_back(read_step(keys, nullptr));
  }
  return impairment;
}

std::string describe(const Impairment& impairment) {
  constexpr size_t kNetworksShown = 4;
  std::string text = impair::describe(impairment.settings);
  for (size_t i = 0; impairment.active() && i < impairment.clients.size(); ++i) {
    if (i == kNetworksShown) return text + " and more";
    text += (i == 0 ? "; only for " : ", ") + impairment.clients[i].text();
  }
  return text;
}

}  // namespace snaprelay::config
