#pragma once

#include "codec/format/records/stats.hpp"

// A state is a StateHead, the layout's cells, a History per table, and the statistics, each padded
// to 8 bytes. A prior is a row of states without histories.
namespace snaprelay::codec::records {

struct StateHead {
  Distribution distances;
  /// How many frames the statistics have seen.
  uint32_t age = 0;
  uint32_t history_bytes = 0;
  uint32_t stats_bytes = 0;
  uint16_t layout_bytes = 0;
  uint16_t kind = 0;
};

struct StateView {
  StateHead head;
  Bytes layout;
  Bytes histories;
  Bytes stats;

  /// Takes a state off the front of `in`. False if there is none.
  bool load(Bytes& in) {
    Reader reader(in);
    const Bytes bytes = reader.raw(sizeof head);
    if (!reader.ok()) return false;
    head = load_as<StateHead>(bytes.data());
    layout = reader.raw(head.layout_bytes);
    reader.raw(padded(head.layout_bytes) - head.layout_bytes);
    histories = reader.raw(head.history_bytes);
    stats = reader.raw(head.stats_bytes);
    in = reader.rest();
    return reader.ok();
  }
};

}  // namespace snaprelay::codec::records
