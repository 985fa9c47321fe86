#include <algorithm>
#include <cmath>

#include "analyze/report.hpp"
#include "analyze/text.hpp"
#include "base/text.hpp"

namespace snaprelay::analyze {
namespace {

constexpr size_t kPageColumns = 80;
constexpr size_t kLabelColumns = 23;
constexpr size_t kBarColumns = 24;
constexpr size_t kFieldsShown = 12;
/// A few stored frames, such as a game's handshake, are usual and not worth a remark.
constexpr double kNotableStoredShare = 0.05;
/// Coding that leaves less than this share of the bytes is at work, whatever the headers take.
constexpr double kShrunkShare = 0.75;
/// Frames smaller than the link's own header and ACK cannot gain, however well they shrink.
constexpr double kTinyFrameBytes = 16;

std::string left_aligned(std::string text, size_t columns) {
  text.resize(std::max(text.size(), columns), ' ');
  return text;
}

std::string right_aligned(const std::string& text, size_t columns) {
  return std::string(columns > text.size() ? columns - text.size() : 1, ' ') + text;
}

std::string as_percent(double share) {
  const double percent = 100 * std::abs(share);
  return format_number(percent, percent < 10 || (percent > 99 && percent < 100) ? 1 : 0) + "%";
}

std::string as_change(double saving) {
  return (saving < 0 ? "adds " : "saves ") + as_percent(saving);
}

class TextReport {
 public:
  TextReport(const Analysis& analysis, bool unicode) : analysis_(analysis), unicode_(unicode) {}

  std::string run() {
    heading();
    direction("Server to client", analysis_.to_client);
    if (!analysis_.survey.is_trace) direction("Client to server", analysis_.to_server);
    if (analysis_.prediction) out_ += prediction_as_text(*analysis_.prediction);
    out_ += "\n";
    for (const std::string& note : analysis_.survey.notes) paragraph(note);
    if (!analysis_.survey.notes.empty()) out_ += "\n";
    paragraph(verdict());
    return out_;
  }

 private:
  void paragraph(std::string_view text, std::string_view indent = "") {
    while (!text.empty()) {
      const size_t room = kPageColumns - indent.size();
      size_t end = text.size() <= room ? text.size() : text.rfind(' ', room);
      if (end == std::string_view::npos) end = std::min(text.find(' '), text.size());
      out_.append(indent).append(text.substr(0, end)).append("\n");
      text.remove_prefix(std::min(text.size(), end + 1));
    }
  }

  std::string bar(double share) const {
    constexpr std::array<const char*, 8> kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    const size_t eighths = std::max<size_t>(1, std::lround(share * kBarColumns * 8));
    if (!unicode_) return eighths < 4 ? "|" : std::string((eighths + 4) / 8, '#');
    std::string text;
    for (size_t i = 0; i < eighths / 8; ++i) text += "█";
    return text + kEighths[eighths % 8];
  }

  void heading() {
    out_ += printable(analysis_.survey.name) + "\n";
    const double seconds = analysis_.player_seconds / analysis_.survey.players.size();
    paragraph(describe(analysis_.survey) + ", " + format_number(seconds, 1) + " s" +
                  (analysis_.survey.players.size() > 1 ? " each on average" : ""),
              "  ");
    const schema::Schema* schema = analysis_.profile ? analysis_.profile->schema() : nullptr;
    std::string given = schema == nullptr      ? "no schema"
                        : schema->name.empty() ? "a schema"
                                               : "schema " + printable(schema->name);
    if (analysis_.profile)
      given += ", profile of " + format_count(analysis_.profile->bytes().size(), "byte");
    paragraph(
        given + ", ACK distance " +
            (analysis_.ack_distance ? std::to_string(*analysis_.ack_distance) : "as recorded"),
        "  ");
  }

  void direction(const std::string& title, const Traffic& traffic) {
    out_ += "\n" + title + ": " + format_count(traffic.frames, "frame");
    if (traffic.frames == 0) {
      out_ += "\n";
      const double acks = analysis_.kbit_per_second(traffic.coded);
      if (acks > 0) paragraph("ACKs would take " + format_number(acks, 1) + " kbit/s.", "  ");
      return;
    }
    out_ += ", all decoded and compared\n";
    comparison(traffic);
    const auto micros = [&](Duration sum) {
      return format_number(traffic.us_per_frame(sum), 1) + (unicode_ ? " µs" : " us");
    };
    out_ += "  CPU per frame: encode " + micros(traffic.encode_time) + ", decode " +
            micros(traffic.decode_time) +
            " (zstd with reference: " + micros(traffic.zstd_prefix_time) + ")\n";
    if (traffic.stored_frames > kNotableStoredShare * traffic.frames) {
      paragraph(
          share_of(traffic, traffic.stored_frames) + " would not shrink, and went as they are.",
          "  ");
    }
    if (traffic.schema_misses > 0) {
      paragraph(share_of(traffic, traffic.schema_misses) +
                    " fit no message of the schema. The first has " + traffic.first_miss + ".",
                "  ");
    }
    if (traffic.schema_set_aside > kNotableStoredShare * traffic.frames) {
      paragraph(share_of(traffic, traffic.schema_set_aside) +
                    " fit the schema but came out smaller without it, so they are left out of its "
                    "fields' costs.",
                "  ");
    }
    if (!traffic.fields.empty()) field_costs(traffic);
    for (const codec::Finding& finding : traffic.found) {
      out_ += "\n";
      paragraph("Found in " + share_of(traffic, finding.frames) + ": " + finding.format + ", with",
                "  ");
      for (const std::string& part : finding.parts) paragraph(part, "    ");
    }
  }

  static std::string share_of(const Traffic& traffic, uint64_t frames) {
    return format_count(frames, "frame") + " (" +
           as_percent(static_cast<double>(frames) / traffic.frames) + ")";
  }

  void comparison(const Traffic& traffic) {
    std::vector<std::pair<const char*, Cost>> rows = {{"as it is", traffic.raw},
                                                      {"zstd", traffic.zstd},
                                                      {"zstd with reference", traffic.zstd_prefix}};
    if (traffic.native) rows.emplace_back("the game's own codec", *traffic.native);
    rows.emplace_back("snaprelay", traffic.coded);
    double most_bytes = 0;
    for (const auto& row : rows) most_bytes = std::max(most_bytes, row.second.network_bytes);

    out_ += std::string(kLabelColumns, ' ') + "     bytes per frame     kbit/s\n";
    out_ += std::string(kLabelColumns, ' ') + "   payload  +headers per player\n";
    for (const auto& [label, cost] : rows) {
      const double rate = analysis_.kbit_per_second(cost);
      out_ += left_aligned(std::string("  ") + label, kLabelColumns) +
              right_aligned(format_number(traffic.per_frame(cost.payload_bytes), 1), 10) +
              right_aligned(format_number(traffic.per_frame(cost.network_bytes), 1), 10) +
              right_aligned(rate > 0 ? format_number(rate, 1) : "-", 11) + "  " +
              bar(cost.network_bytes / most_bytes) + "\n";
    }
  }

  void field_costs(const Traffic& traffic) {
    constexpr size_t kNameColumns = kLabelColumns + 14;
    std::vector<FieldCost> rows = traffic.fields;
    double total_bits = 0;
    for (const FieldCost& row : rows) total_bits += row.bits;
    if (rows.size() > kFieldsShown + 1) {
      FieldCost others{"(" + format_count(rows.size() - kFieldsShown, "other field") + ")"};
      for (; rows.size() > kFieldsShown; rows.pop_back()) others.bits += rows.back().bits;
      rows.push_back(others);
    }
    const double most_bits = std::max(rows.front().bits, rows.back().bits);
    out_ += "\n" + left_aligned("  Where the bits go", kNameColumns) + "bits/frame  share\n";
    for (const FieldCost& row : rows) {
      out_ += left_aligned("  " + row.name, kNameColumns) +
              right_aligned(format_number(row.bits / traffic.frames, 1), 10) +
              right_aligned(as_percent(row.bits / total_bits), 7) + "  " +
              bar(row.bits / most_bits) + "\n";
    }
  }

  std::string verdict() const {
    if (analysis_.verdict() == Verdict::inconclusive) {
      return "No verdict. Record a minute of play, in both directions.";
    }
    const Traffic& down = analysis_.to_client;
    const Traffic& up = analysis_.to_server;
    std::string effect = "with all headers counted it " + as_change(analysis_.saving());
    if (down.frames > 0 && up.frames > 0) {
      effect += " (to the client it " + as_change(saving_of(down)) + ", to the server it " +
                as_change(saving_of(up)) + ")";
    }
    if (down.native) {
      effect += ". Against the game's own codec it " +
                as_change(1 - down.coded_beside_native_bytes / down.native->network_bytes);
    }
    if (analysis_.verdict() == Verdict::helps) return "The relay would help: " + effect + ".";

    const double raw_bytes = down.raw.payload_bytes + up.raw.payload_bytes;
    const bool shrinks =
        down.coded.payload_bytes + up.coded.payload_bytes < kShrunkShare * raw_bytes;
    const bool tiny = raw_bytes < kTinyFrameBytes * (down.counted_frames + up.counted_frames);
    const std::string reason =
        shrinks || tiny
            ? " The datagrams are so small that headers take what coding saves."
            : " The datagrams hardly shrink, so they are probably compressed or encrypted already.";
    if (analysis_.verdict() == Verdict::marginal)
      return "The relay would help little: " + effect + "." + reason;
    return "The relay would not help: " + effect + "." + reason +
           " A forward route gives metrics and impairment, and adds no bytes.";
  }

  const Analysis& analysis_;
  bool unicode_;
  std::string out_;
};

}  // namespace

std::string describe(const Survey& survey) {
  if (survey.is_trace) return "a trace of one player";
  const Peer& server = survey.players[0].server;
  const bool one_server =
      std::all_of(survey.players.begin(), survey.players.end(),
                  [&](const Player& player) { return player.server == server; });
  return "a capture of " + format_count(survey.players.size(), "player") +
         (one_server ? " on the server " + server.text()
                     : " on servers at port " + std::to_string(server.port));
}

std::string report_as_text(const Analysis& analysis, bool unicode) {
  return TextReport(analysis, unicode).run();
}

}  // namespace snaprelay::analyze
