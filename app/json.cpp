// Apart from info and bench, so that nlohmann's slow header is compiled once.
#include "json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "console.hpp"
#include "support/text.hpp"

namespace streak::app {
namespace {

using Json = nlohmann::ordered_json;

// dump() cannot round, nor put spaces on one line. Indented by 0, it breaks the line at each comma and bracket.
std::string to_line(const Json& object) {
  std::vector<std::string> members;
  for (const auto& [key, value] : object.items()) {
    std::string text = value.is_number_float() ? fmt::format("{:.4f}", value.get<double>())
                                               : value.dump(0, ' ', false, Json::error_handler_t::replace);
    for (size_t at = 0; (at = text.find(",\n", at)) != std::string::npos;) text[++at] = ' ';
    std::erase(text, '\n');
    members.push_back(fmt::format(R"("{}": {})", key, text::printable_json(std::move(text))));
  }
  return fmt::format("{{{}}}\n", fmt::join(members, ", "));
}

Json with_sizes(Json object, uint64_t plain_size, uint64_t encoded_size) {
  object["plain_bytes"] = plain_size;
  object["encoded_bytes"] = encoded_size;
  object["ratio"] = ratio(plain_size, encoded_size);
  return object;
}

}  // namespace

std::string json_string(std::string_view text) {
  return text::printable_json(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string json_line(std::string_view file, const StrkInfo& strk) {
  Json object = with_sizes({{"file", file}}, strk.file.plain_size, strk.file.encoded_size);
  object["runs"] = strk.runs;
  object["width"] = strk.widths.empty() ? Json{} : Json(strk.widths.front());
  object["widths"] = strk.widths;
  object["stride"] = strk.strides.empty() ? Json{} : Json(strk.strides.front());
  object["strides"] = strk.strides;
  object["frames"] = strk.frames;
  object["codings"] = Json::object();
  for (const auto& [coding, frames] : strk.frames_by_coding) object["codings"][std::string{coding}] = frames;
  object["streams"] = strk.file.streams;
  if (strk.array) {
    object["shape"] = strk.array->shape;
    object["dtype"] = strk.array->dtype.str();
  }
  return to_line(object);
}

std::string json_line(std::string_view file, const ForeignInfo& foreign) {
  Json object = with_sizes({{"file", file}, {"format", foreign.format}}, foreign.plain_size, foreign.encoded_size);
  object["arrays"] = foreign.arrays;
  object["shape"] = foreign.first ? foreign.first->shape : std::vector<uint64_t>{};
  if (foreign.first) object["dtype"] = foreign.first->dtype.str();
  return to_line(object);
}

std::string json_line(std::string_view file, const BenchResult& result) {
  const io::Report& report = result.report;
  Json object =
      with_sizes({{"file", file}, {"engine", report.engine}, {"level", result.level}, {"threads", report.threads}},
                 report.plain_size, report.encoded_size);
  object["encode_gb_per_s"] = rate(report.plain_size, result.encode_seconds);
  object["decode_gb_per_s"] = rate(report.plain_size, result.decode_seconds);
  return to_line(object);
}

}  // namespace streak::app
