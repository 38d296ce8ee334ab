// Pipes, holes, ranges and limits.
#include "cli/shell.hpp"

namespace streak::test {

TEST_CASE_FIXTURE(Shell, "a name for an open descriptor writes to that descriptor") {
  ok(R"(ln -s /dev/stdout link; echo old >kept
        { streak -o /dev/stdout labels; streak -fo link labels; streak -c labels; } >joined
        streak -dc joined | cmp - <(cat labels labels labels); test -L link)");
  fails("streak -o /dev/fd/3 labels 3<kept", 1, "cannot write /dev/fd/3");
  fails("cat labels | streak -o /dev/fd/4 4>&- 3>&-", 1, "cannot write /dev/fd/4: it is not open");
  CHECK(read_text("kept") == "old\n");
}

TEST_CASE_FIXTURE(Shell, "-c joins its inputs, and tar can drive it") {
  ok(R"(streak encode -c labels labels | streak decode | cmp - <(cat labels labels)
        tar -I streak -cf all.tar.strk labels; streak test all.tar.strk
        tar -I streak -xOf all.tar.strk | cmp - labels)");
}

TEST_CASE_FIXTURE(Shell, "sort can drive it") {
  ok("seq 20000 | sort -rn -S 64K -T . --compress-program=streak | tac | cmp - <(seq 20000)");
}

TEST_CASE_FIXTURE(Shell, "a closed pipe ends it at once and quietly, even where SIGPIPE is ignored") {
  ok("streak labels");
  for (const auto* command : {"streak -dc labels.strk labels.strk", "streak </dev/zero"}) {
    CHECK(ok(fmt::format("trap '' PIPE; timeout 60 {} | true || echo ${{PIPESTATUS[0]}}", command)) == "141\n");
  }
}

TEST_CASE_FIXTURE(Shell, "appending, process substitution and non-blocking pipes give the right bytes") {
  ok(R"(truncate -s 9M zeros; streak labels zeros; cat labels zeros labels >expected
        for f in labels zeros labels; do streak -dc --sparse $f.strk >>appended; done; cmp appended expected
        streak -d <(cat labels.strk) -o >(cat >substituted); wait $!; cmp substituted labels
        { dd count=0 oflag=nonblock status=none; streak -dc labels.strk; } | { sleep 0.2; cmp - labels; }
        { head -c 5 >/dev/null; streak | streak -d; cat; } <labels | cmp - <(tail -c +6 labels))");
  fails("streak <(cat labels)", 1, "name it with -o");
}

TEST_CASE_FIXTURE(Shell, "a huge sparse image costs only its data") {
  CHECK(ok(R"(truncate -s 1T image; dd if=labels of=image bs=1M seek=500001 conv=notrunc status=none
              streak --rm image; streak test image.strk; streak -d --rm image.strk
              cmp -n 8M -i 500001M:0 image <(cat labels /dev/zero); stat -c %s image; du -m image | cut -f1)") ==
        "1099511627776\n5\n");
}

TEST_CASE_FIXTURE(Shell, "only new files get holes, unless asked") {
  ok(R"(truncate -s 8M zeros; streak zeros; is_sparse() { cmp $1 zeros; test $(du -k $1 | cut -f1) -lt 100; }
        streak -d zeros.strk -o new; is_sparse new
        streak -dc --sparse zeros.strk >asked; is_sparse asked
        streak -d --no-sparse zeros.strk -o dense; streak -dc zeros.strk >redirected
        cp labels old; streak -dc --sparse zeros.strk 1<>old
        for f in dense redirected old; do cmp $f zeros; is_sparse $f && exit 1; done; true)");
}

TEST_CASE_FIXTURE(Shell, "--range takes sizes with units, and open ends") {
  ok(R"(streak labels; part() { dd if=labels iflag=skip_bytes,count_bytes skip=$1 count=$2 bs=1M status=none; }
        streak -dc --range 4095K:2KiB labels.strk | cmp - <(part 4095K 2K)
        cat labels.strk | streak -d --range 4M: | cmp - <(part 4M 1M)
        streak -c --range :7 labels | streak -d | cmp - <(part 0 7)
        streak --range 4M:1T < <(cat labels) | streak -d | cmp - <(part 4M 1M))");
  fails("streak --range 1G:1 labels -o out", 1,
        "the range starts at 1073741824, but there are only 4294305 plain bytes");
  fails("streak -d --range 1G:1 labels.strk -o out", 1, "the range starts at");
  fails("streak -df --range 0:1 labels.strk", 2, "--range needs -o, -O or -c");
  fails("streak encode --range 0:1 labels", 2, "--range needs -o, -O or -c");
  fails("streak -df --range 0:1 labels.strk -O .", 1, "a range overwrites only the output of -o");
  CHECK(run("streak -d --range 0:1 labels.strk -O out").err ==
        "streak: labels.strk: out/labels holds only the range\n");
}

TEST_CASE_FIXTURE(Shell, "info reads no payload but the first") {
  ok(R"(streak -0 labels; traced -P labels.strk -e read,pread64 streak info labels.strk >/dev/null
        test $(awk '{ sum += $NF } END { print sum }' $trace) = $((4 + 5 * 48 + $(od -An -tu4 -j24 -N4 labels.strk))))");
}

TEST_CASE_FIXTURE(Shell, "--max-output stops before the excess") {
  ok("streak labels; streak -d --max-output 4294305 labels.strk -o whole");
  fails("streak -d --max-output 4294304 labels.strk -o out", 1, "the output would pass the limit of 4294304 bytes");
  fails("streak --max-output 1K labels -o out", 1, "would pass the limit");
  fails("streak test --max-output 1M labels.strk", 1, "would pass the limit");
  CHECK(run("streak -dc --max-output 4097K labels.strk | wc -c").out == "4194304\n");
}

}  // namespace streak::test
