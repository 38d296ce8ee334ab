#pragma once

#include "format/foreign/reader.hpp"
#include "format/strk/salvager.hpp"
#include "pipeline/codec.hpp"
#include "pipeline/formats/catalog.hpp"

namespace streak::pipeline {

// What an input is read for.
struct Purpose {
  const Format* to = nullptr;  // Null for plain bytes, or for none.
  bool only_tests = false;
  bool salvages = false;  // For .strk.
  Settings settings;
};

struct Encoded {
  Report report;
  std::vector<std::byte> late_header;  // If not empty, it must be written over the output's start.
};

// An input of any format, on its way through a codec.
class Reading {
 public:
  Reading(io::Source& input, const Format& format, Purpose purpose, Codec& codec);

  const Format& format() const { return *format_; }
  const Settings& settings() const { return purpose_.settings; }
  std::span<const Array> arrays() const { return foreign_ ? foreign_->arrays() : std::span<const Array>{}; }
  // If it can be told ahead.
  std::optional<uint64_t> plain_size() const;

  // One of these, once, as the purpose says. Plain bytes can only be encoded.
  Report test(const Request& request);
  Report decode(io::Sink& sink, const Request& request);
  Encoded encode(io::Sink& sink, const Request& request);

  // These two once all is read.
  std::span<const std::string> warnings() const {
    return foreign_ ? foreign_->warnings() : std::span<const std::string>{};
  }
  // What salvaging has found wrong.
  std::vector<std::string> damage() const;

 private:
  std::unique_ptr<foreign::Reader> make_foreign_reader() const;
  Report write_with(format::Writer& writer, const Request& request);

  io::Source* input_;
  const Format* format_;
  Purpose purpose_;
  Codec* codec_;
  std::unique_ptr<format::Reader> reader_;  // Null for plain bytes.
  // The same reader, if it is of that kind.
  const foreign::Reader* foreign_ = nullptr;
  const strk::Salvager* salvager_ = nullptr;
};

}  // namespace streak::pipeline
