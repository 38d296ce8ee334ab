#include "formats/array_plan.hpp"

#include "formats/gzip.hpp"
#include "formats/png/writer.hpp"
#include "formats/pnm.hpp"
#include "formats/recognise.hpp"
#include "spec/nifti.hpp"
#include "spec/npy.hpp"
#include "spec/values.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

bool is_nifti(ByteView start) try { return Nifti::parse(start).has_value(); } catch (const Error&) {
  return false;
}

}  // namespace

bool is_array_suffix(std::string_view suffix) {
  return is_header_suffix(suffix) || suffix == ".nii" || suffix == ".nii.gz" || suffix == ".png";
}

bool is_header_suffix(std::string_view suffix) { return suffix == ".npy" || suffix == ".pgm" || suffix == ".ppm"; }

ArrayPlanner::ArrayPlanner(std::string suffix, Effort effort, const InputFile& input, Settings settings,
                           std::optional<uint64_t> plain_size)
    : suffix_{std::move(suffix)},
      effort_{effort},
      input_{&input},
      settings_{std::move(settings)},
      plain_size_{plain_size},
      given_{input.given_array(settings_)} {}

ArrayPlan ArrayPlanner::plan(ByteView first_bytes) {
  if (input_->arrays().empty()) {
    if (is_of_kind(first_bytes)) return {};
    if (suffix_ == ".nii.gz" && effort_ == Effort::convert && is_nifti(first_bytes)) return {.zips = true};
  }
  choose_array(first_bytes);
  if (!plan_.missing.empty() && effort_ != Effort::salvage)
    fail(ErrorCode::invalid_argument, "it cannot become {}: {}", suffix_, plan_.missing);
  if (!plan_.array) return {.missing = plan_.missing};
  plan_.zips = suffix_ == ".nii.gz";
  return plan_;
}

bool ArrayPlanner::is_of_kind(ByteView first_bytes) const {
  if (suffix_ == ".nii") return is_nifti(first_bytes);
  if (suffix_ == ".nii.gz") return starts_like_gzip(first_bytes) && nifti.resembles(first_bytes);
  if (suffix_ == ".png") return png.resembles(first_bytes);
  const std::string_view text = text::as_text(first_bytes);
  return suffix_ == ".npy" ? text.starts_with(npy_magic) : starts_like_pnm(text);
}

// Nothing if the settings give the bytes another shape, or if it has a fault, which may then be what is missing.
std::optional<ArraySpec> ArrayPlanner::own_header(ByteView first_bytes) try {
  auto own = parse_header(first_bytes);
  if (own && given_ && own->shape != settings_.shape) return std::nullopt;
  if (own && plain_size_) own->check_file_size(*plain_size_);
  return own;
} catch (const Error& error) {
  if (!given_) plan_.missing = error.what();
  return std::nullopt;
}

// Sets the plan's array, or else what is missing.
void ArrayPlanner::choose_array(ByteView first_bytes) {
  const bool converts = effort_ == Effort::convert;
  const bool is_pnm = suffix_ == ".pgm" || suffix_ == ".ppm";
  const bool is_foreign_input = is_foreign(&input_->format());
  auto own = converts && input_->arrays().empty() ? own_header(first_bytes) : std::nullopt;
  if (own) check_agreement(*own, settings_);
  if (own && is_pnm) {
    own.reset();
    if (!given_ && !is_foreign_input)
      plan_.missing = fmt::format("an array goes to {} only with {}", suffix_, option_name(settings_, "box"));
  }
  if (!converts && !is_header_suffix(suffix_)) plan_.missing = "only whole, intact data is converted";
  if (!plan_.missing.empty()) return;
  if (own) {
    plan_.own_header = own;
    take_if_it_suits(info_of(value_spec(*own)));
  } else if (given_) {
    take_if_it_suits(*given_);
  } else if (is_foreign_input && is_header_suffix(suffix_)) {
    // Unless asked, .strk gives back just what it was given. Other formats go to .npy as one row.
    if (is_pnm)
      fail(ErrorCode::invalid_argument, "it has no shape, so .pgm and .ppm need {}", option_name(settings_, "shape"));
    plan_ = {.array = ArrayInfo{.shape = {0}, .sample_bytes = settings_.width, .dtype = settings_.dtype},
             .is_one_row = true};
  } else {
    plan_.missing = unpacking_advice(first_bytes);
    if (plan_.missing.empty()) plan_.missing = fmt::format("{} gives it a header", option_name(settings_, "shape"));
  }
}

void ArrayPlanner::take_if_it_suits(const ArrayInfo& array) {
  const ArraySpec header = array.header();
  if (suffix_ == ".png" && array.attributes && !array.attributes->colour_space.empty()) {
    plan_.missing = fmt::format("its colours are {}, and a PNG's are RGB, or grey from black to white",
                                text::quoted(array.attributes->colour_space));
    return;
  }
  try {
    if (suffix_ == ".png") check_picture(header);
    if (suffix_.starts_with(".nii")) Nifti{header.dtype, header.shape}.bytes();
    plan_.array = array;
  } catch (const Error& error) {
    const bool slice_helps = suffix_ == ".png" && header.shape.size() > 2;
    plan_.missing =
        error.what() + (slice_helps ? fmt::format("; {} picks a slice", option_name(settings_, "box")) : "");
  }
}

}  // namespace streak::formats
