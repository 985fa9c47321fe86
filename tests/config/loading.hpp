#pragma once

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <map>

#include "config/load.hpp"

namespace snaprelay::config {

using Files = std::map<std::string, std::string>;

/// Loads `text` as etc/relay.yaml, on a machine that has only `files` and two host names.
inline Settings loaded(std::string_view text, const Files& files = {},
                       Unresolved unresolved = Unresolved::refuse) {
  const auto read = [&](const std::string& path, size_t /*limit_bytes*/) {
    if (!files.contains(path)) throw Error({path}, "no such file");
    return files.at(path);
  };
  const auto look_up = [](HostPort address) {
    if (address.host == "game.example") address.host = "192.0.2.7";
    if (address.host == "self.example") address.host = "127.0.0.1";
    if (address.is_name()) throw Error(address.position, "cannot resolve");
    return resolve(address);
  };
  const auto glob = [&](const std::string& pattern) {
    std::vector<std::string> paths;
    for (const auto& file : files) {
      if (fnmatch(pattern.c_str(), file.first.c_str(), FNM_PATHNAME) == 0)
        paths.push_back(file.first);
    }
    return paths;
  };
  return parse_settings(text, "etc/relay.yaml", {read, look_up, glob, unresolved});
}

/// A file of one route, with `more` as its sixth line.
inline std::string with_route(const std::string& more, const std::string& mode = "encode") {
  return "routes:\n  - name: arena\n    mode: " + mode +
         "\n    listen: 0.0.0.0:7777\n    upstream: 127.0.0.1:27960\n    " + more + "\n";
}

template <typename Action>
std::string complaint_of(Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "accepted";
}

/// Whether loading fails at `place`, given as "LINE:COLUMN" or empty, and says `words`.
inline testing::AssertionResult refused(std::string_view text, const std::string& place,
                                        std::string_view words, const Files& files = {}) {
  const std::string said = complaint_of([&] { loaded(text, files); });
  const bool placed = said.starts_with("etc/relay.yaml:" + place + (place.empty() ? "" : ": "));
  return testing::AssertionResult(placed && said.find(words) != said.npos) << said;
}

}  // namespace snaprelay::config
