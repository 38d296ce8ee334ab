// What info and bench find, and what convert has done, and how --json prints it: one object a line.
#pragma once

#include "plan.hpp"

namespace streak::app {

struct StrkInfo {
  io::FileInfo file;
  uint64_t frames = 0;
  uint64_t runs = 0;
  // These two have the most used first.
  std::vector<size_t> widths;
  std::vector<size_t> strides;
  std::vector<std::pair<std::string_view, uint64_t>> frames_by_coding;
  std::optional<Entry> array;
  Attributes attributes;
};

struct ForeignInfo {
  std::string_view format;
  uint64_t plain_size = 0;
  uint64_t encoded_size = 0;
  size_t arrays = 0;
  std::optional<Entry> first;
  Attributes attributes;
};

struct BenchResult {
  int level = 0;
  io::Report report;
  double encode_seconds = 0;
  double decode_seconds = 0;
};

// One that is not finite is the string "inf", "-inf" or "nan".
std::string json_number(long double number);

std::string json_line(std::string_view file, const StrkInfo& strk);
std::string json_line(std::string_view file, const ForeignInfo& foreign);
std::string json_line(std::string_view file, const BenchResult& result);

// For convert --json: prints what became of each input.
class ConvertReport {
 public:
  explicit ConvertReport(const Command& command);

  void add(const Task& task, std::vector<std::string> warnings);
  void add_failure(const Task& task, const std::exception& failure) const;
  // Inputs that go into one output are held until it is known whether that was written.
  void finish(bool is_written);

 private:
  bool prints_;
  bool has_one_output_;
  std::vector<std::pair<const Task*, std::vector<std::string>>> held_;
};

}  // namespace streak::app
