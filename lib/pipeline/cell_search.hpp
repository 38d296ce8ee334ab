#pragma once

#include "pipeline/cell.hpp"
#include "pipeline/framer.hpp"
#include "pipeline/report.hpp"
#include "pipeline/verifier.hpp"

namespace streak::pipeline {

// Makes frames of cells on one lane: guesses the layout, has the engine find the runs, and looks again if in doubt.
class CellSearch {
 public:
  struct Setup {
    Framer framer;
    size_t piece_bytes;  // The engine's.
    bool verify;
  };

  CellSearch(engine::Lane& lane, const Setup& setup, StageTimes& times, Verifier& verifier)
      : lane_{&lane}, setup_{&setup}, times_{&times}, verifier_{&verifier} {}

  // The engine may work in the background from the one to the other. The frame lasts until the next cell.
  void start(const Cell& cell);
  Frame finish();

  // All of the cell's bytes.
  ByteView whole();

 private:
  detect::Subject subject();
  size_t capacity() const { return run_capacity(cell_.size(), guess_.layout.width); }
  void start_finding();
  void add_items_in_pieces();
  std::optional<RunList> finish_finding();
  bool reconsider_layout(const RunList& runs);
  Frame frame_of(const RunList& list);

  engine::Lane* lane_;
  const Setup* setup_;
  StageTimes* times_;
  Verifier* verifier_;
  Cell cell_;
  detect::Guess guess_;
  std::array<std::byte, max_width> head_{};
  std::array<std::byte, max_width> tail_{};
};

}  // namespace streak::pipeline
