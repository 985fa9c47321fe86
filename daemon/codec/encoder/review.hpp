#pragma once

#include "codec/encoder/choice.hpp"
#include "codec/encoder/records/samples.hpp"

namespace snaprelay::codec {

/// Finds the best Choice for a lane, by coding samples of its frames in each way that may suit
/// them. The work comes in steps of about a millisecond.
class Review {
 public:
  /// Work that an earlier review has shown to be needless.
  struct Shortcuts {
    bool skips_bytes = false;
    /// Keeps to the lane's shape, if it has one, and looks only for hints.
    bool skips_search = false;
  };

  struct Verdict {
    Choice choice;
    /// What the later samples took in that way.
    double payload_bytes = 0;
    Shortcuts shortcuts;
  };

  struct Case {
    std::vector<records::Sample> samples;
    /// What the lane uses now.
    Choice current;
    /// The schema's kind that the frames are of, if they fit it.
    std::optional<size_t> kind;
    /// The share of its bytes that a rival must save, since a change forgets what was learned.
    double margin = 0;
    Shortcuts shortcuts;
  };

  explicit Review(Case own) : case_(std::move(own)) {}

  /// The verdict, once there is one. Only the profile and the direction of `basis` count.
  std::optional<Verdict> step(ChoiceWriter& writer, Basis basis);

  size_t sample_bytes() const;

 private:
  struct Candidate {
    Choice choice;
    /// A weighted mean of payload bytes.
    double cost = 0;
  };

  void propose(bool has_hints);
  void add_hinted(ChoiceWriter& writer, const Basis& basis, const Choice& plain,
                  std::vector<Candidate>& out) const;
  void try_shape(ChoiceWriter& writer, const Basis& basis, const Choice& plain);
  void pick_finalists(ChoiceWriter& writer, const Basis& basis);
  double trial(ChoiceWriter& writer, Basis basis, const Choice& choice, size_t frames) const;
  Verdict verdict() const;

  Case case_;
  enum class Stage : uint8_t { proposing, heats, final } stage_ = Stage::proposing;
  /// Without hints. The heats try each inferred shape on a few samples, and the best goes on.
  std::vector<Choice> shapes_;
  std::optional<Candidate> best_shape_;
  std::vector<Candidate> finalists_;
  size_t next_ = 0;
};

}  // namespace snaprelay::codec
