#include "codec/encoder/choice.hpp"

#include "codec/encoder/records/record_choices.hpp"
#include "codec/format/profile_parts.hpp"

namespace snaprelay::codec {

bool ChoiceWriter::split(const Choice& choice, const Basis& basis, Bytes frame) {
  if (choice.layout == nullptr) return false;
  const records::Layout& layout = *choice.layout;
  if (layout.has_cells())
    return records::split_by_layout(layout, frame, choice.counts, split_.tables.records);
  return schema::split_as(records::kind_of(model_of(basis, choice.method), layout), frame,
                          split_.tables);
}

bool ChoiceWriter::split_by_schema(const Basis& basis, Bytes frame) {
  return describes(basis.profile, basis.direction) &&
         schema::split_frame(*basis.profile->schema(), basis.direction, frame, split_.tables);
}

Form ChoiceWriter::write(const Choice& choice, bool fits, const Basis& basis, Bytes frame,
                         uint32_t distance, Buffer& payload, State& next, records::Costs* costs) {
  size_t table_bytes = 0;
  for (const Bytes table : split_.tables.records) table_bytes += table.size();
  fits &= table_bytes <= records::most_table_bytes(frame.size());
  if (fits) {
    records::RecordChoices choices(choice.counts);
    split_.layout = choice.layout;
    bitstream_.write_records(basis, choice.method, split_, distance, &choices, payload, next,
                             costs);
    if (payload.size() < frame.size()) return Form::coded;
  }
  // A schema's models go on learning from a stored frame; an inferred layout's would not.
  const bool is_by_schema = fits && choice.method == Method::schema;
  if (!is_by_schema && bitstream_.write_bytes(basis, frame, distance, aligner_, payload, next))
    return Form::coded;
  payload.clear();
  bitstream_.absorb(basis, frame, next);
  return Form::stored;
}

}  // namespace snaprelay::codec
