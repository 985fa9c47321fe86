#include "codec/encoder/review.hpp"

#include "codec/encoder/records/infer.hpp"
#include "codec/encoder/records/infer_body.hpp"
#include "codec/encoder/records/infer_hints.hpp"
#include "codec/format/versions.hpp"
#include "schema/recognise/recognise.hpp"

namespace snaprelay::codec {
namespace {

/// Smaller frames hold too few records to find a layout in one of them, or in any number.
constexpr size_t kLeastBytesAlone = 256;
constexpr size_t kLeastInferredBytes = 24;
constexpr size_t kRecognisedSamples = 6;
/// Predictors start to pay from about the fourth frame.
constexpr size_t kHeatSamples = 7;
/// A trial of fewer frames says little about how the models will do once they have learned.
constexpr size_t kTellingSamples = 12;

/// A change must also save this much on each frame, since at a quiet time any way will do.
constexpr double kLeastSavedBytes = 1.5;
/// A way that takes this many times the winner's bytes is not tried again for a while.
constexpr double kFarBehind = 1.3;

/// What a trial's bytes are multiplied by, for what it cannot show.
double handicap(const Choice& choice, size_t samples, bool schema_has_body) {
  const bool is_short = samples < kTellingSamples;
  // Its author knows the frames that the samples lack.
  if (choice.method == Method::schema)
    return !is_short ? 0.98 : samples < kHeatSamples ? 0.62 : 0.8;
  // The record codec is the faster, and gains more from here on: on the traces, a tenth more.
  if (choice.method == Method::bytes) return 1.06;
  // A lone struct's models see one value a frame, so a trial ends before they have learned.
  const std::vector<records::TablePlan>& tables = choice.layout->plan.tables;
  if (tables.size() == 1 && tables[0].fixed_count == 1) return 0.85;
  // No other model comes near that of rigid bodies, once they move and it has learned how.
  if (!schema_has_body && choice.layout->has_cells() && records::has_body(choice.layout->shape()))
    return 0.75;
  // Keys show that the records are real, before any prediction of them pays.
  const bool has_keys = std::ranges::any_of(
      tables, [](const records::TablePlan& table) { return table.key != records::kNone; });
  return !has_keys || !is_short ? 1 : samples < kHeatSamples ? 0.7 : 0.85;
}

Choice with_hints(const Basis& basis, Choice choice, const records::Hints& hints) {
  const records::Layout& layout = *choice.layout;
  choice.layout = records::make_layout(model_of(basis, choice.method), layout.kind_index,
                                       records::layout_bytes(layout.shape(), hints));
  return choice;
}

}  // namespace

size_t Review::sample_bytes() const {
  size_t size_bytes = 0;
  for (const records::Sample& sample : case_.samples) size_bytes += sample.frame.size();
  return size_bytes;
}

std::optional<Review::Verdict> Review::step(ChoiceWriter& writer, Basis basis) {
  basis.reference = nullptr;
  if (stage_ == Stage::proposing) {
    propose(has_hints(writer.bitstream().version()));
    stage_ = Stage::heats;
  } else if (stage_ == Stage::heats && next_ < shapes_.size()) {
    try_shape(writer, basis, shapes_[next_++]);
  } else if (stage_ == Stage::heats) {
    pick_finalists(writer, basis);
    stage_ = Stage::final;
    next_ = finalists_.size() == 1 && case_.samples.size() == 1 ? 1 : 0;
  } else {
    Candidate& finalist = finalists_[next_++];
    finalist.cost = trial(writer, basis, finalist.choice, case_.samples.size());
  }
  return stage_ == Stage::final && next_ == finalists_.size() ? std::optional(verdict())
                                                              : std::nullopt;
}

void Review::propose(bool has_hints) {
  const std::vector<records::Sample>& samples = case_.samples;
  const auto add = [&](Bytes shape, const records::Counts& counts) {
    const Choice choice{Method::inferred, records::make_layout(nullptr, 0, shape), counts};
    if (choice.layout != nullptr && std::ranges::count(shapes_, choice) == 0)
      shapes_.push_back(choice);
  };
  if (samples.back().frame.size() < kLeastInferredBytes) return;
  if (case_.shortcuts.skips_search) {
    if (case_.current.method == Method::inferred)
      add(case_.current.layout->shape(), case_.current.counts);
    return;
  }
  std::vector<Bytes> frames;
  const size_t spacing = (samples.size() + kRecognisedSamples - 1) / kRecognisedSamples;
  for (size_t at = (samples.size() - 1) % spacing; at < samples.size(); at += spacing)
    frames.emplace_back(samples[at].frame);
  if (const std::optional<schema::Kind> kind =
          has_hints ? schema::recognise(frames) : std::nullopt) {
    add(records::serialised_shape(*kind), {});
    // Few frames of any other kind parse by chance, unless they are short.
    if (frames.back().size() >= kLeastBytesAlone) return;
  }
  if (samples.size() == 1 && frames[0].size() < kLeastBytesAlone) return;
  for (const records::Proposal& proposal : records::propose_shapes(samples))
    add(proposal.cells, proposal.counts);
}

/// Adds the choice with each set of hints that the samples suggest, the likeliest first.
void Review::add_hinted(ChoiceWriter& writer, const Basis& basis, const Choice& plain,
                        std::vector<Candidate>& out) const {
  if (!has_hints(writer.bitstream().version())) return;
  const records::Plan& plan = plain.layout->plan;
  std::vector<records::TableSamples> tables;
  for (const records::TablePlan& table : plan.tables) tables.emplace_back(table.record_bytes);
  uint32_t gap = 0;
  for (const records::Sample& sample : case_.samples) {
    gap += sample.gap;
    if (!writer.split(plain, basis, sample.frame)) continue;
    for (size_t index = 0; index < tables.size(); ++index)
      tables[index].add(writer.tables().records[index], gap);
    gap = 0;
  }
  const records::FoundHints found = records::find_hints(
      records::kind_of(model_of(basis, plain.method), *plain.layout), plan, tables);
  for (const records::Hints* hints : {&found.hints, &found.sporadic}) {
    if (hints->empty()) continue;
    Choice choice = with_hints(basis, plain, *hints);
    // The payload that brings them must still be shorter than its frame.
    if (choice.layout != nullptr && 2 * (choice.layout->bytes.size() - choice.layout->shape_bytes) <
                                        case_.samples.back().frame.size())
      out.push_back({std::move(choice)});
  }
}

void Review::try_shape(ChoiceWriter& writer, const Basis& basis, const Choice& plain) {
  const double cost = shapes_.size() == 1 ? 0 : trial(writer, basis, plain, kHeatSamples);
  // The earlier shapes are the likelier, and a few frames are thin evidence.
  const double share = case_.samples.size() < kHeatSamples ? 0.88 : 0.96;
  if (!best_shape_ || cost < best_shape_->cost * share) best_shape_ = {plain, cost};
}

void Review::pick_finalists(ChoiceWriter& writer, const Basis& basis) {
  std::vector<Candidate> all = {{case_.current}};
  const auto add_with_hints = [&](const Choice& plain) {
    const size_t before = all.size();
    add_hinted(writer, basis, plain, all);
    // Hints from the first few samples may do harm, so they must beat having none again. Only a
    // long review of an inferred layout saves that time.
    if (all.size() == before || plain.method == Method::schema ||
        case_.samples.size() < kTellingSamples || case_.current.layout == nullptr ||
        case_.current.layout->is_plain())
      all.push_back({plain});
  };
  if (case_.kind)
    add_with_hints({Method::schema, model_of(basis, Method::schema)->layout(*case_.kind)});
  if (best_shape_) add_with_hints(best_shape_->choice);
  if (!case_.shortcuts.skips_bytes) all.emplace_back();
  for (Candidate& candidate : all) {
    if (std::ranges::count(finalists_, candidate.choice, &Candidate::choice) == 0)
      finalists_.push_back(std::move(candidate));
  }
}

/// Codes the last so many samples from scratch, each against the one before.
double Review::trial(ChoiceWriter& writer, Basis basis, const Choice& choice, size_t frames) const {
  const auto samples = std::span(case_.samples).last(std::min(frames, case_.samples.size()));
  std::array<State, 2> states;
  Buffer payload;
  double cost = 0;
  double weights = 0;
  bool fits_all = true;
  for (size_t at = 0; at < samples.size(); ++at) {
    const Bytes frame = samples[at].frame;
    const bool fits = writer.split(choice, basis, frame);
    const Form form =
        writer.write(choice, fits, basis, frame, samples[at].gap, payload, states[at % 2]);
    basis.reference = &states[at % 2];
    fits_all &= fits || choice.method == Method::bytes;
    // The later a frame, the more it is like those to come.
    const double weight = at == 0 ? 1.0 / 64
                                  : static_cast<double>(at * at) /
                                        static_cast<double>(samples.size() * samples.size());
    cost += weight * static_cast<double>(form == Form::coded ? payload.size() : frame.size());
    weights += weight;
  }
  const bool schema_has_body =
      case_.kind && model_of(basis, Method::schema)->layout(*case_.kind)->plan.bodies != 0;
  // Each frame that does not fit makes the models start again, so they will not do better later.
  return cost / weights *
         (fits_all ? handicap(choice, samples.size(), schema_has_body) : kFarBehind);
}

Review::Verdict Review::verdict() const {
  const Choice& current = case_.current;
  const auto charged = [&](const Candidate& candidate) {
    const Choice& choice = candidate.choice;
    if (choice == current) return candidate.cost;
    const bool keeps_models =
        choice.method == current.method && choice.layout->plan.is_like(current.layout->plan);
    return keeps_models
               ? candidate.cost * (1 + case_.margin / 8)
               : candidate.cost * (1 + case_.margin) +
                     (current.method == Method::bytes ? kLeastSavedBytes / 3 : kLeastSavedBytes);
  };
  const Candidate& best = *std::ranges::min_element(finalists_, {}, charged);
  const auto is_behind = [&](Method method, double times) {
    return std::ranges::all_of(finalists_, [&](const Candidate& own) {
      return own.choice.method != method || own.cost >= times * best.cost + kLeastSavedBytes;
    });
  };
  Verdict verdict{best.choice, best.cost};
  if (case_.samples.size() == 1) return verdict;
  verdict.shortcuts.skips_bytes = is_behind(Method::bytes, kFarBehind);
  if (case_.samples.size() < kHeatSamples) return verdict;
  const Method method = best.choice.method;
  verdict.shortcuts.skips_search =
      method == Method::inferred
          ? current.method == method &&
                std::ranges::equal(best.choice.layout->shape(), current.layout->shape())
          : is_behind(Method::inferred, method == Method::schema ? 1 : kFarBehind);
  return verdict;
}

}  // namespace snaprelay::codec
