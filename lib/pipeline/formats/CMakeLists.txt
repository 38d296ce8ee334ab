# The pipeline for files of any format. Only the command uses it.
target_sources(streak_foreign PRIVATE array_sink.cpp catalog.cpp description.cpp reading.cpp)
