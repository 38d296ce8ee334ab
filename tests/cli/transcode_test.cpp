// encode, decode and test, as a user runs them.
#include "cli/shell.hpp"

namespace streak::test {

TEST_CASE_FIXTURE(Shell, "files get their names, and the inputs stay") {
  CHECK(ok("streak encode labels; streak test labels.strk; mv labels original; streak decode labels.strk").empty());
  CHECK(names() == std::set<std::string>{"labels", "labels.strk", "original"});
  CHECK(first_difference(read("labels"), labels()) == no_difference);
  CHECK(first_difference(read("labels.strk"), encode(labels())) == no_difference);
}

TEST_CASE_FIXTURE(Shell, "every way in and out gives the same bytes") {
  ok(R"(streak encode labels -o expected
        streak encode -c labels | cmp - expected
        streak encode <labels | cmp - expected
        cat labels | streak encode - | cmp - expected
        streak encode -o - <(cat labels) | cmp - expected
        streak encode -o /dev/stdout labels | cmp - expected
        streak -cT3 --device reference labels | cmp - expected
        streak encode -0 -2 -qk --verify --device=cpu --threads 1 -c -- labels | cmp - expected
        cat expected | streak decode --verify | cmp - labels
        streak -dc expected | cmp - labels
        streak -t <expected)");
}

TEST_CASE_FIXTURE(Shell, "the level and the width reach the encoder") {
  ok("streak encode -1 -0 --width 8 labels");
  CHECK(first_difference(read("labels.strk"), encode(labels(), {.level = 0, .width = 8})) == no_difference);
}

TEST_CASE_FIXTURE(Shell, "the stride reaches the encoder") {
  Random random{1};
  write("volume", random_volume(random, {.stride = 200, .rows = 200}));
  CHECK(contains(ok("streak -c volume | streak info"), "stride   200\n"));
  CHECK(contains(ok("streak -9c --stride 400 volume | streak info"), "stride   400\n"));
  CHECK(contains(ok("streak -c --stride 0 volume | streak info"), "stride   -\n"));
}

TEST_CASE_FIXTURE(Shell, "-t wins over -d") {
  ok("streak labels -o l.strk; streak -td l.strk; streak -dt l.strk; test ! -e l");
}

TEST_CASE_FIXTURE(Shell, "a name for an open descriptor writes to that descriptor") {
  ok(R"(ln -s /dev/stdout link; echo old >kept
        { streak -o /dev/stdout labels; streak -fo link labels; streak -c labels; } >joined
        streak -dc joined | cmp - <(cat labels labels labels); test -L link)");
  fails("streak -o /dev/fd/3 labels 3<kept", 1, "cannot write /dev/fd/3");
  CHECK(read_text("kept") == "old\n");
}

TEST_CASE_FIXTURE(Shell, "no bytes make a round trip") {
  CHECK(ok(": >empty; streak encode empty; streak decode empty.strk -o back; wc -c <back") == "0\n");
}

TEST_CASE_FIXTURE(Shell, "-c joins its inputs, and tar can drive it") {
  ok(R"(streak encode -c labels labels | streak decode | cmp - <(cat labels labels)
        tar -I streak -cf all.tar.strk labels; streak test all.tar.strk
        tar -I streak -xOf all.tar.strk | cmp - labels)");
}

TEST_CASE_FIXTURE(Shell, "awkward names are only names") {
  ok(R"(for name in '[a,b]' test 'a b' $'new\nline' -9 $'\xff'; do
          echo "$name" >"./$name"; streak encode -- "$name"; streak decode -c "./$name.strk" | cmp - "./$name"
        done
        rm '[a,b].strk' test.strk; streak encode '[a,b]' test; streak test '[a,b].strk' test.strk
        streak encode test -o -19; streak test ./-19)");
  fails(R"(streak encode $'\e[31m\xff')", 1, R"(streak: \x1b[31m\xff: cannot open)");
}

TEST_CASE_FIXTURE(Shell, "bad input is named with its offset and cause, and leaves no file") {
  ok(R"(streak encode labels -o good
        head -c 5000 good >cut.strk; cp labels plain.strk; : >empty.strk; cat good labels >junk.strk
        cp good flipped.strk; printf xxxx | dd of=flipped.strk bs=1 seek=2000 conv=notrunc status=none)");
  for (const std::string action : {"decode", "test"}) {
    fails("streak " + action + " cut.strk", 1, "streak: cut.strk: offset 5000: the file is cut short");
    fails("streak " + action + " plain.strk", 1, "streak: plain.strk: offset 0: not a .strk file");
    fails("streak " + action + " empty.strk", 1, "streak: empty.strk: offset 0: not a .strk file");
    fails("streak " + action + " junk.strk", 1, "junk after the end");
    fails("streak " + action + " flipped.strk", 1, "streak: flipped.strk: offset ");
  }
  fails("streak decode -o out <cut.strk", 1, "streak: standard input: offset 5000");
  fails("streak decode good", 1, "streak: good: the name is not NAME.strk");
  fails("streak encode missing", 1, "streak: missing: cannot open: No such file");
  fails("streak encode .", 1, "streak: .: is a directory");
}

TEST_CASE_FIXTURE(Shell, "one bad input does not stop the rest") {
  CHECK(run("streak encode missing labels").status == 1);
  ok("streak test labels.strk");
}

TEST_CASE_FIXTURE(Shell, "an old file is replaced only with -f, and only by a whole one") {
  ok("echo old >out; echo junk >bad.strk");
  fails("streak encode labels -o out", 1, "out already exists");
  fails("streak decode -f bad.strk -o out", 1, "not a .strk file");
  fails("ulimit -f 8; streak encode -f labels -o out", 1, "streak: labels: cannot write out: File too large");
  CHECK(read_text("out") == "old\n");
  ok("streak encode -f labels -o out; streak test out");
}

TEST_CASE_FIXTURE(Shell, "the input is never the output") {
  ok("ln labels hard; ln -s labels soft");
  for (const auto* output : {"-o labels", "-o hard", "-o soft", "-c >>labels"}) {
    fails(fmt::format("streak encode -f labels {}", output), 1, "is the input itself");
  }
  CHECK(first_difference(read("labels"), labels()) == no_difference);
}

TEST_CASE_FIXTURE(Shell, "outputs that cannot be written are reported") {
  fails("streak encode labels -o /dev/full", 1, "cannot write /dev/full: No space left");
  fails("streak encode labels -o nowhere/out", 1, "cannot create nowhere/out: No such file");
  fails("streak encode labels -fo .", 1, "cannot write .: Is a directory");
  fails("streak encode -c labels >&-", 1, "cannot write standard output");
}

TEST_CASE_FIXTURE(Shell, "mode and time carry over from a file, and a pipe's output follows the umask") {
  CHECK(ok(R"(chmod 640 labels; touch -d @1000000000 labels; umask 002
              streak encode labels; streak decode labels.strk -o back; cat labels | streak encode -o piped
              stat -c '%a %Y' labels.strk back; stat -c %a piped)") == "640 1000000000\n640 1000000000\n664\n");
}

TEST_CASE_FIXTURE(Shell, "a FIFO is written, not replaced") {
  ok("mkfifo fifo; streak encode labels -fo fifo & streak decode <fifo | cmp - labels; wait $!; test -p fifo");
}

TEST_CASE_FIXTURE(Shell, "a closed pipe ends it quietly") {
  CHECK(ok("streak encode labels; set +o pipefail; streak decode -c labels.strk | head -c 1 | wc -c") == "1\n");
}

TEST_CASE_FIXTURE(Shell, "--device gpu without a GPU says why, and does not fall back") {
  fails("CUDA_VISIBLE_DEVICES= streak encode --device gpu labels", 1, "streak: cannot use the GPU: ");
  const std::string reason = run("CUDA_VISIBLE_DEVICES= streak test --device gpu:0").err;
  const bool built_in = contains(ok("streak --version"), "gpu");
  CHECK((built_in ? contains(reason, "driver") : contains(reason, "built without CUDA")));
}

TEST_CASE_FIXTURE(Shell, "-v names the engine and times the stages") {
  const Ran ran = run("streak encode -v -T1 --verify labels");
  CHECK(ran.out.empty());
  for (const auto* part :
       {"labels: 4.10 MiB plain", "cpu engine", "1 thread", "read", "pack", "verify", "wall", "GB/s"}) {
    CHECK(contains(ran.err, part));
  }
  CHECK(contains(run("streak test -v --verify labels.strk").err, "verify"));
}

}  // namespace streak::test
