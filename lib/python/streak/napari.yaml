name: streak-codec
display_name: streak
contributions:
  commands:
    - id: streak-codec.get_reader
      title: Open a .strk file
      python_name: streak._napari:get_reader
  readers:
    - command: streak-codec.get_reader
      filename_patterns: ["*.strk"]
