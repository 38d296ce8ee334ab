// info, bench, help and bad usage.
#include "cli/shell.hpp"

namespace streak::test {

TEST_CASE_FIXTURE(Shell, "info describes a file, or a pipe of several") {
  // Three runs of a thousand two-byte items.
  ok(R"(for value in ab cd ef; do printf "$value%.0s" {1..1000}; done | streak encode -1 -o 'a"b')");
  CHECK(ok(R"(streak info --json 'a"b')") ==
        R"({"file": "a\"b", "plain_bytes": 6000, "encoded_bytes": 114, "ratio": 52.6316, "runs": 3, "width": 2, )"
        R"("widths": [2], "stride": null, "strides": [], "frames": 1, "codings": {"runs": 1}, "streams": 1})"
        "\n");
  CHECK(ok(R"(cat 'a"b' 'a"b' | streak info)") ==
        "standard input\n  plain    11.72 KiB (12000 bytes)\n  encoded  228 B (228 bytes)\n  ratio    52.63\n"
        "  runs     6\n  width    2\n  stride   -\n  frames   2 (2 runs)\n  streams  2\n");
  CHECK(contains(ok(R"(streak info -v 'a"b')"),
                 "frame at 0: runs, 6000 bytes in 18, 3 runs, width 2, phase 0, stride 0\n"));
  fails("streak info labels", 1, "streak: labels: offset 0: not a .strk file");
  fails(R"(streak info 'a"b' >/dev/full)", 1, "cannot write standard output");
}

TEST_CASE_FIXTURE(Shell, "info -r ends with a total of the files that it could read") {
  ok("mkdir d; head -c 1000 /dev/zero | streak -o d/a.strk; cp d/a.strk d/b.strk; echo text >d/c.strk");
  CHECK(ok("{ streak info -r d 2>/dev/null || true; } | tail -4") ==
        "total of 2 files\n  plain    1.95 KiB (2000 bytes)\n  encoded  194 B (194 bytes)\n  ratio    10.31\n");
  CHECK_FALSE(contains(ok("rm d/c.strk; streak info -r d --json"), "total"));
}

TEST_CASE_FIXTURE(Shell, "convert --json says what became of each input") {
  ok("printf 'P5 2 1 255 ab' >a.pgm; printf 'P5 2 1 255 a' >b.pgm");
  const std::string lines = ok("streak convert --json --to npy a.pgm b.pgm 2>/dev/null || test $? = 1");
  CHECK(lines.starts_with(R"({"file": "a.pgm", "output": "a.npy", "error": null, "warnings": []})"
                          "\n"
                          R"({"file": "b.pgm", "output": null, "error": ")"));
  CHECK(std::ranges::count(lines, '\n') == 2);
  const std::string zipped = ok("streak convert --json a.pgm missing.pgm -o c.zip 2>/dev/null || test $? = 1");
  CHECK(contains(zipped, R"({"file": "a.pgm", "output": null, "error": "the output was not written")"));
  CHECK(contains(ok("streak convert --json a.pgm -o c.zip"), R"("error": null)"));
  fails("streak convert --json --to npy -o /dev/stdout a.pgm", 2, "needs -o");
  fails("streak convert --json --to npy -c a.pgm", 2, "needs -o");
  fails("streak convert --json --to npy <a.pgm", 2, "needs -o");
}

TEST_CASE_FIXTURE(Shell, "names keep their valid text, and show no control code") {
  // é, an emoji, ESC, DEL, CSI, and a comma before a line's end.
  ok(R"(streak -o $'\xc3\xa9\xf0\x9f\x98\x80\e\x7f\xc2\x9b,\n.strk')");
  CHECK(ok("streak info *.strk | sed -n 1p") == "é\U0001F600\\x1b\\x7f\\xc2\\x9b,\\x0a.strk\n");
  CHECK(ok("streak info --json *.strk") ==
        "{\"file\": \"é\U0001F600"
        R"(\u001b\u007f\u009b,\n.strk", "plain_bytes": 0, "encoded_bytes": 48, "ratio": 0.0000, "runs": 0, )"
        R"("width": null, "widths": [], "stride": null, "strides": [], "frames": 0, "codings": {}, "streams": 1})"
        "\n");
  // Overlong, a surrogate, past U+10FFFF, five bytes long, and cut short.
  for (const auto* name :
       {R"(\xc0\xaf)", R"(\xed\xa0\x80)", R"(\xf4\x90\x80\x80)", R"(\xf8\x88\x80\x80\x80)", R"(\xe2\x82)"}) {
    fails(fmt::format("streak encode $'{}'", name), 1, fmt::format("streak: {}: cannot open", name));
  }
}

TEST_CASE_FIXTURE(Shell, "bench measures each level of the engines that it is asked for") {
  ok("head -c 100000 labels >small");
  const std::string rows = ok("streak bench --json --device cpu -T1 small");
  for (const int level : {0, 1, 2}) {
    CHECK(contains(rows, fmt::format(R"("engine": "cpu", "level": {}, "threads": 1, "plain_bytes": 100000, )"
                                     R"("encoded_bytes": {},)",
                                     level, encode(read("small"), {.level = level}).size())));
  }
  CHECK(ok("CUDA_VISIBLE_DEVICES= streak bench -q -0 small | cut -c1-15") ==
        "engine    level\nreference     0\ncpu           0\n");
}

TEST_CASE_FIXTURE(Shell, "help and the version go to standard output") {
  CHECK(contains(ok("streak --help"), "streak encode [FILE...]"));
  CHECK(ok("streak help") == ok("streak --help"));
  const std::string convert = ok("streak convert -h");
  CHECK(convert.starts_with("streak convert [OPTION...]"));
  CHECK(contains(convert, "--keep-largest"));
  for (const char* option : {"--surface", "--rm"}) CHECK_FALSE(contains(convert, option));
  CHECK(ok("streak --version").starts_with("streak 0."));
}

TEST_CASE_FIXTURE(Shell, "another tool's subcommand gets a suggestion, unless it is a file") {
  ok("streak labels");
  for (const auto& [word, meant] : {std::pair{"cat", "decode -c"},
                                    {"compress", "encode"},
                                    {"decompress", "decode"},
                                    {"extract", "decode"},
                                    {"list", "info"},
                                    {"ls", "info"}}) {
    fails(fmt::format("streak {} labels.strk", word), 2, fmt::format("did you mean '{}'?", meant));
  }
  ok("echo a >cat; streak cat; test -f cat.strk");
}

TEST_CASE_FIXTURE(Shell, "a value is never taken for an option, and the last of two options wins") {
  ok("streak encode --rm -k --rm -k -1 -0 -o -10 labels; streak encode -0 -o --output= labels");
  ok("test -f labels; cmp ./-10 ./--output=; streak test -- -10 --output=");
}

TEST_CASE_FIXTURE(Shell, "bad usage is explained, with status 2") {
  fails("streak encdoe labels", 2, "did you mean 'encode'?");
  fails("streak encode --frobnicate labels", 2, "unknown option --frobnicate");
  fails("streak encode -x labels", 2, "unknown option -x");
  fails("streak encode -10 labels", 2, "there is no level -10");
  fails("streak encode -c19 labels", 2, "there is no level -19");
  fails("streak encode --width 17 labels", 2, "--width takes a number from 1 to 16, not '17'");
  fails("streak encode --width=4x labels", 2, "not '4x'");
  fails("streak encode labels --width", 2, "--width");
  fails("streak encode -T -1 labels", 2, "-T takes a number");
  fails("streak encode --device tpu labels", 2, "--device takes");
  fails("streak encode --device gpu:x labels", 2, "gpu:N takes a number");
  fails("streak encode -c -o out labels", 2, "exclude each other");
  fails("streak encode -o out labels labels", 2, "-o takes one input");
  fails("streak encode -d labels", 2, "encode takes no -d");
  fails("streak test -o out labels", 2, "takes no -o");
  fails("streak encode -f --output= labels", 2, "--output= needs a value");
  fails("streak -v decode labels", 2, "'decode' must come before the options");
  fails("streak encode --stride 2000000 labels", 2, "--stride takes a number");
  fails("streak encode --rm=no labels", 2, "--rm takes no value");
  fails("streak encode --rm= labels", 2, "--rm=");
  fails("streak encode -o '' labels", 2, "-o needs a value");
  fails("streak encode -O out", 2, "-O needs named inputs");
  fails("streak encode --null labels", 2, "--null is for --files-from");
  fails("streak encode --range 5 labels", 2, "--range takes START:LENGTH");
  for (const auto* size : {"-1", "1.5G", "16E", "4X", "K"}) {
    fails(fmt::format("streak encode --max-output={} labels", size), 2, "--max-output takes whole sizes");
  }
  fails("streak bench", 2, "bench needs a FILE");
}

}  // namespace streak::test
