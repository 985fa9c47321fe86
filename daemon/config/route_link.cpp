#include "config/schema/file.hpp"
#include "config/sections.hpp"

namespace snaprelay::config {
namespace {

/// No real-time game is playable behind a longer wait.
constexpr Duration kMaxDejitterDelay = std::chrono::seconds(2);

void refuse_keys_of_other_modes(const yaml::Map& keys, Mode mode) {
  const std::string this_one = ", and this is a" + std::string(mode == Mode::encode ? "n " : " ") +
                               std::string(name(mode)) + " route";
  if (mode != Mode::encode) {
    const std::string why = mode == Mode::decode ? ", which gets it over the link" : "";
    for (const char* key : {"schema", "profile"}) {
      keys.forbid(key, std::string("is for encode routes").append(this_one).append(why));
    }
    for (const char* key : {"secret_key_file", "secret_key_credential", "tokens"}) {
      keys.forbid(key, "is for encode routes" + this_one);
    }
  }
  if (mode == Mode::decode) return;
  for (const char* key : {"server_key", "token"})
    keys.forbid(key, "is for decode routes" + this_one);
}

/// A default that is only spelt out does no harm, so one template can serve every mode.
void refuse_idle_settings(const yaml::Map& keys, const Route& route) {
  if (route.mode != Mode::decode && route.dejitter.kind != Dejitter::Kind::off) {
    keys.forbid("dejitter", "is for decode routes, which know when each frame was sent");
  }
  if (route.mode != Mode::encode && route.link.repair != link::Repair::off) {
    keys.forbid("repair", "is for encode routes, where it covers both directions");
  }
  if (route.mode != Mode::encode && route.plain_clients) {
    keys.forbid("plain_clients", "is for encode routes; this route takes no other clients");
  }
  if (route.mode != Mode::forward) return;
  const link::Settings usual;
  const link::Settings& set = route.link;
  const auto refuse_if = [&](bool changed, std::string_view key) {
    if (changed) keys.forbid(key, "sets up the coded link, which a forward route does not have");
  };
  refuse_if(set.mtu != link::kAutoMtu && set.mtu != link::kBaseMtu, "mtu");
  refuse_if(set.late != usual.late, "late");
  refuse_if(set.tail_resend != usual.tail_resend, "tail_resend");
  refuse_if(set.reference_limit_bytes != usual.reference_limit_bytes, "reference_limit");
  refuse_if(set.fragment_limit_bytes != usual.fragment_limit_bytes, "fragment_limit");
  refuse_if(set.decode_bytes_per_second != usual.decode_bytes_per_second,
            "max_decode_bytes_per_second");
}

bool says_off(const yaml::Node& node) {
  // Tools that rewrite YAML 1.1 turn off into false.
  return node.is("off") || node.is("false") || node.is("no");
}

size_t read_mtu(const yaml::Node& node) {
  if (node.is("auto")) return link::kAutoMtu;
  if (node.text().find_first_of("0123456789") == std::string::npos) {
    node.reject(quote(node.text()) + " is not auto or a number of bytes such as 1200");
  }
  return node.bytes(link::kMinMtu, kMaxFrameBytes);
}

void read_link_settings(const yaml::Map& keys, link::Settings& link) {
  // Each limit must leave room for the largest frame.
  constexpr uint64_t kMinLimitBytes = 128 << 10;
  constexpr uint64_t kMaxLimitBytes = 1 << 30;
  const auto mtu = keys.find("mtu");
  link.mtu = mtu ? read_mtu(*mtu) : link::kAutoMtu;
  if (const auto late = keys.find("late")) {
    link.late = static_cast<link::Late>(late->choice({"deliver", "drop"}));
  }
  if (const auto resend = keys.find("tail_resend")) link.tail_resend = resend->boolean();
  if (const auto repair = keys.find("repair"); repair && !says_off(*repair)) {
    link.repair = static_cast<link::Repair>(repair->choice({"off", "auto"}));
  }
  if (const auto limit = keys.find("reference_limit")) {
    link.reference_limit_bytes = limit->bytes(kMinLimitBytes / 2, kMaxLimitBytes);
  }
  if (const auto limit = keys.find("fragment_limit")) {
    link.fragment_limit_bytes = limit->bytes(kMinLimitBytes, kMaxLimitBytes);
  }
  if (const auto limit = keys.find("max_decode_bytes_per_second")) {
    link.decode_bytes_per_second = limit->bytes(kMinLimitBytes / 2, kMaxLimitBytes);
  }
}

Dejitter read_dejitter(const yaml::Node& node) {
  if (node.text().find_first_of("0123456789") != std::string::npos) {
    const Duration delay = node.duration({}, kMaxDejitterDelay);
    return {delay > Duration{} ? Dejitter::Kind::fixed : Dejitter::Kind::off, delay};
  }
  if (says_off(node)) return {};
  if (node.is("auto")) return {Dejitter::Kind::automatic};
  node.reject(quote(node.text()) + " is not off, auto or a duration such as 30ms");
}

std::shared_ptr<const codec::Profile> read_profile(const yaml::Node& name, bool is_schema,
                                                   LoadContext& loading) {
  const std::string path = loading.locate(name);
  auto& profile = loading.profiles[(is_schema ? "schema " : "profile ") + path];
  if (profile) return profile;
  std::string fault;
  if (is_schema) {
    const std::string text = loading.read(name, path, yaml::kMaxFileBytes);
    profile = codec::Profile::from_schema(parse_schema(text, path), fault);
  } else {
    const std::string bytes = loading.read(name, path, codec::kMaxProfileBytes);
    profile = codec::Profile::parse(as_bytes(bytes), fault);
  }
  if (!profile) name.reject(path + ": " + fault);
  return profile;
}

}  // namespace

void read_link(const yaml::Map& keys, LoadContext& loading, Route& route) {
  refuse_keys_of_other_modes(keys, route.mode);
  read_link_settings(keys, route.link);
  if (const auto dejitter = keys.find("dejitter")) route.dejitter = read_dejitter(*dejitter);
  if (const auto plain = keys.find("plain_clients")) route.plain_clients = plain->boolean();
  refuse_idle_settings(keys, route);

  if (const auto profile = keys.find("profile")) {
    keys.forbid("schema", "cannot go with \"profile\", which holds the schema it was trained with");
    route.link.profile = read_profile(*profile, false, loading);
  } else if (const auto schema = keys.find("schema")) {
    route.link.profile = read_profile(*schema, true, loading);
  }
}

}  // namespace snaprelay::config
