#include "config/flags.hpp"

#include <algorithm>

#include "config/input/yaml_tree.hpp"
#include "config/sections.hpp"
#include "impair/presets.hpp"

// Flags are turned into the document that a file would have held, and that is read as usual.
namespace snaprelay::config {
namespace {

constexpr Flag kRouteFlags[] = {
    {"listen", "[HOST]:PORT",
     "Where clients send; :PORT is every address, and PORT may be a range"},
    {"upstream", "HOST:PORT", "Where the relay sends; repeat it for several servers", true},
    {"balance-by", "WHAT", "What picks one of them: address_and_port (the default) or address"},
    {"mode", "MODE", "forward (the default), encode or decode"},
    {"name", "NAME", "The route's name in logs and metrics (default: default)"},
    {"upstream-source", "CIDR", "Give each client its own source address from this network"},
    {"idle-timeout", "TIME", "End a session after this long without traffic"},
    {"max-sessions", "N", "Refuse newcomers beyond this many"},
};

constexpr Flag kLinkFlags[] = {
    {"schema", "FILE", "encode: the game's schema"},
    {"profile", "FILE", "encode: a profile from `snaprelay train`"},
    {"secret-key-file", "FILE", "encode: encrypt the link with this key", true},
    {"server-key", "KEY", "decode: the encode route's public key; repeat it for a second", true},
    {"token", "JWT", "decode: the matchmaker's token"},
    {"dejitter", "DELAY", "decode: off, auto or a duration"},
    {"late", "WHAT", "deliver or drop a frame that a newer one overtook"},
    {"plain-clients", "BOOL", "encode: also forward players who have no link (default: false)"},
    {"repair", "MODE", "encode: auto rebuilds what the network loses, both ways (default: off)"},
    {"mtu", "BYTES", "The largest packet of the coded link, or auto (the default)"},
};

constexpr Flag kServiceFlags[] = {
    {"metrics", "[HOST]:PORT", "Serve /metrics, /healthz and /readyz here"},
    {"admin-socket", "PATH", "The socket for top, why, reload and the like, or off"},
    {"workers", "N", "Threads that relay (default: auto)"},
    {"log-level", "LEVEL", "debug, info, warning, error or off"},
    {"log-format", "FORMAT", "auto, text, journal or json"},
};

constexpr Flag kImpairmentFlags[] = {
    {"preset", "NAME",
     "lan, broadband, wifi, bad-wifi, 5g, 4g, 3g, intercontinental, leo or satellite"},
    {"delay", "TIME", "Delay each way, such as 40ms"},
    {"jitter", "TIME", "Vary the delay by plus or minus this much"},
    {"distribution", "NAME", "Of the jitter: uniform (the default), normal or pareto"},
    {"correlation", "PERCENT", "Between one packet's jitter and the next one's"},
    {"reorder", "BOOL", "Whether jitter may reorder packets (default: true)"},
    {"loss", "PERCENT", "Drop this share each way, such as 2%"},
    {"burst-length", "PACKETS", "Group the losses into bursts of this mean length"},
    {"burst-enter", "PERCENT", "Gilbert-Elliott: the chance that a burst begins"},
    {"burst-leave", "PERCENT", "Gilbert-Elliott: the chance that it ends"},
    {"burst-loss", "PERCENT", "Gilbert-Elliott: loss inside it (default: 100%)"},
    {"duplicate", "PERCENT", "Send this share twice"},
    {"corrupt", "PERCENT", "Flip a bit in this share"},
    {"rate", "RATE", "Limit each session each way, such as 512kbit/s"},
    {"queue", "SIZE", "What may wait for the rate limit (default: 64KiB)"},
    {"spike-every", "TIME", "Have a lag spike this often"},
    {"spike-for", "TIME", "How long a spike lasts"},
    {"spike-delay", "TIME", "The delay that a spike adds"},
    {"blackout-every", "TIME", "Drop everything this often"},
    {"blackout-for", "TIME", "How long a blackout lasts"},
    {"direction", "WAY", "Impair only to_client or to_server (default: both)"},
    {"clients", "CIDR", "Impair only these clients; may be repeated", true},
    {"seed", "N", "Give every session the same decisions, run after run"},
};

/// A map under construction.
class MapBuilder {
 public:
  MapBuilder& section(const std::string& key) { return sections_[key]; }
  bool empty() const { return values_.empty() && sections_.empty(); }
  void set(const std::string& key, yaml::Tree::Pointer value) { values_[key] = std::move(value); }

  yaml::Tree::Pointer build() const {
    auto entries = values_;
    for (const auto& [key, section] : sections_) entries[key] = section.build();
    yaml::Tree map{.kind = yaml::Tree::Kind::map};
    for (const auto& [key, value] : entries) {
      const yaml::Tree name{.kind = yaml::Tree::Kind::scalar, .source = value->source, .text = key};
      map.children.insert(map.children.end(), {std::make_shared<yaml::Tree>(name), value});
    }
    return std::make_shared<yaml::Tree>(std::move(map));
  }

 private:
  std::map<std::string, yaml::Tree::Pointer> values_;
  std::map<std::string, MapBuilder> sections_;
};

/// By flag name.
using FlagValues = std::map<std::string, yaml::Tree::Pointer>;

yaml::Tree::Pointer flag_value(const std::string& flag, const std::vector<std::string>& texts) {
  yaml::Tree tree{.source = std::make_shared<const std::string>("--" + flag)};
  if (texts.size() == 1) {
    tree.kind = yaml::Tree::Kind::scalar;
    tree.text = texts.front();
  } else {
    tree.kind = yaml::Tree::Kind::list;
    for (const std::string& text : texts) tree.children.push_back(flag_value(flag, {text}));
  }
  return std::make_shared<yaml::Tree>(std::move(tree));
}

std::string replaced(std::string text, char from, char to) {
  std::replace(text.begin(), text.end(), from, to);
  return text;
}

FlagValues group_by_flag(const Words& words, std::span<const Flag> flags) {
  yaml::Words names;
  for (const Flag& flag : flags) names.push_back(flag.name);
  std::map<std::string, std::vector<std::string>> texts;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    const std::string name = replaced(word.substr(0, equals), '_', '-');
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end())
      throw Error({}, "unknown setting " + quote(name) + suggest(name, names));
    if (equals == word.npos) throw Error({"--" + name}, "needs a value");
    if (texts.contains(name) && !flags[found - names.begin()].many) {
      throw Error({"--" + name}, "is given twice");
    }
    texts[name].push_back(word.substr(equals + 1));
  }
  FlagValues values;
  for (const auto& [name, list] : texts) values[name] = flag_value(name, list);
  return values;
}

void require_together(const FlagValues& values, const std::vector<std::string>& flags) {
  for (const std::string& given : flags) {
    for (const std::string& other : flags) {
      if (values.contains(given) && !values.contains(other)) {
        throw Error({"--" + given}, "needs --" + other + " too");
      }
    }
  }
}

/// Moves the impairment flags out of `values`.
MapBuilder take_impairment(FlagValues& values) {
  require_together(values, {"burst-enter", "burst-leave"});
  if (values.contains("burst-loss")) require_together(values, {"burst-loss", "burst-enter"});
  require_together(values, {"spike-every", "spike-for", "spike-delay"});
  require_together(values, {"blackout-every", "blackout-for"});
  MapBuilder impair;
  MapBuilder* conditions = &impair;
  if (const auto direction = values.extract("direction")) {
    const yaml::Words ways = {"to_client", "to_server", "both"};
    const std::string way(ways[yaml::Node(direction.mapped(), "").choice(ways)]);
    if (way != "both") conditions = &impair.section(way);
  }
  for (const Flag& flag : kImpairmentFlags) {
    const auto given = values.extract(std::string(flag.name));
    if (!given) continue;
    const std::string& name = given.key();
    if (const size_t dash = name.find('-'); dash != name.npos) {
      conditions->section(name.substr(0, dash)).set(name.substr(dash + 1), given.mapped());
    } else {
      (name == "seed" || name == "clients" ? impair : *conditions).set(name, given.mapped());
    }
  }
  return impair;
}

}  // namespace

std::span<const FlagGroup> run_flags() {
  static constexpr FlagGroup kGroups[] = {{"One route", kRouteFlags},
                                          {"Coded link", kLinkFlags},
                                          {"Service", kServiceFlags},
                                          {"Impairment", kImpairmentFlags}};
  return kGroups;
}

std::span<const Flag> impairment_flags() { return kImpairmentFlags; }

Settings settings_from_words(const Words& words, Unresolved unresolved) {
  std::vector<Flag> flags;
  for (const FlagGroup& group : run_flags())
    flags.insert(flags.end(), group.flags.begin(), group.flags.end());
  FlagValues values = group_by_flag(words, flags);
  if (!values.contains("listen") || !values.contains("upstream")) {
    throw Error({}, "give a config file with -c, or both --listen and --upstream");
  }
  values.emplace("name", flag_value("name", {"default"}));
  values.emplace("mode", flag_value("mode", {"forward"}));

  MapBuilder top;
  MapBuilder route;
  if (const MapBuilder impair = take_impairment(values); !impair.empty()) {
    route.set("impair", impair.build());
  }
  for (const auto& [name, value] : values) {
    if (name == "workers") {
      top.set(name, value);
    } else if (name == "metrics") {
      top.section(name).set("listen", value);
    } else if (name.starts_with("log-") || name.starts_with("admin-")) {
      top.section(name.substr(0, name.find('-'))).set(name.substr(name.find('-') + 1), value);
    } else {
      route.set(replaced(name, '-', '_'), value);
    }
  }
  top.set("routes", std::make_shared<yaml::Tree>(
                        yaml::Tree{.kind = yaml::Tree::Kind::list, .children = {route.build()}}));
  const Machine machine{.unresolved = unresolved};
  return read_settings({top.build(), ""}, {machine});
}

Impairment impairment_from_words(const Words& words) {
  if (words.size() == 1 && lower(words.front()) == "off") return {};
  for (const std::string& word : words) {
    if (lower(word) == "off") throw Error({}, "\"off\" cannot go with other settings");
    for (const impair::Preset& preset : impair::presets()) {
      if (lower(word) == preset.name) throw Error({}, "write --preset " + word);
    }
  }
  FlagValues values = group_by_flag(words, impairment_flags());
  return read_impairment({take_impairment(values).build(), ""});
}

}  // namespace snaprelay::config
