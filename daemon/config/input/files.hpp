#pragma once

#include <string>
#include <string_view>

// These throw an Error that starts with the path.
namespace snaprelay::config {

/// The whole of a file that has at most `limit_bytes`.
std::string read_file(const std::string& path, size_t limit_bytes);

/// UTF-8 with "\n" line ends and no byte order mark, from text as any editor may have saved it.
std::string normalise_text(std::string_view bytes);

}  // namespace snaprelay::config
