#pragma once

#include "analyze/input.hpp"
#include "analyze/packets.hpp"

namespace snaprelay::analyze {

/// Whether content that starts like this is a pcap or pcapng file.
bool is_capture(Bytes head);

/// Such as "802.11", for one of libpcap's DLT_ values.
std::string link_type_name(int link_type);

/// Reads the UDP datagrams of a pcap or pcapng file. Throws if it is damaged.
class CaptureReader {
 public:
  /// See CopyFilter for `all_repeats`.
  explicit CaptureReader(Input input, bool all_repeats = false);
  ~CaptureReader();

  /// Nothing at the end. The payload is valid until the next call.
  std::optional<Datagram> next();

  uint64_t packets() const;
  Skipped skipped() const;
  /// What was read so far should be read again with `all_repeats`.
  bool needs_all_repeats_dropped() const;
  /// The file ended inside a packet.
  bool cut_short() const;
  const Input& input() const;

 private:
  struct Source;
  std::unique_ptr<Source> source_;
};

}  // namespace snaprelay::analyze
