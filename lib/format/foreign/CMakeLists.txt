find_package(nlohmann_json 3.10 REQUIRED)

# Only the command uses these.
add_library(streak_foreign STATIC
  array.cpp
  binvox.cpp
  bit_encoder.cpp
  bmp.cpp
  coco.cpp
  coco_finder.cpp
  counts.cpp
  csv.cpp
  csv_columns.cpp
  csv_table.cpp
  dicom.cpp
  dicom_header.cpp
  encoder.cpp
  frame_builder.cpp
  input.cpp
  masks.cpp
  npy.cpp
  packbits.cpp
  pairs.cpp
  picture.cpp
  plain_text.cpp
  pnm.cpp
  python_json.cpp
  reader.cpp
  simg.cpp
  table.cpp
  tga.cpp
  transposer.cpp
  writer.cpp)
target_link_libraries(streak_foreign PUBLIC streak_core PRIVATE nlohmann_json::nlohmann_json)
