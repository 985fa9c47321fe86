#pragma once

#include <string>
#include <string_view>
#include <vector>

// These throw an Error that starts with the path.
namespace snaprelay::config {

/// The whole of a file that has at most `limit_bytes`. It gives up on a pipe that stays silent.
std::string read_file(const std::string& path, size_t limit_bytes);

/// The files that a shell would find for the pattern, sorted. There may be none.
std::vector<std::string> matching_files(const std::string& pattern);

/// UTF-8 with "\n" line ends and no byte order mark, from text as any editor may have saved it.
std::string normalise_text(std::string_view bytes);

}  // namespace snaprelay::config
