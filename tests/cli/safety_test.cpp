// Nothing is lost: whole outputs, signals, permissions and --rm.
#include <unistd.h>

#include "cli/shell.hpp"

namespace streak::test {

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

TEST_CASE_FIXTURE(Shell, "a full disk leaves the old file, and nothing else") {
  ok("echo old >out");
  fails("traced -e inject=write:error=ENOSPC:when=1 streak -T1 -f labels -o out", 1, "cannot write out: No space left");
  CHECK(read_text("out") == "old\n");
}

TEST_CASE_FIXTURE(Shell, "a signal leaves the old file, and nothing else") {
  ok("mkfifo in; echo old >out");
  for (const auto& [name, number] : {std::pair{"KILL", 9}, {"TERM", 15}, {"HUP", 1}}) {
    fails(fmt::format("streak -f in -o out & stalled in; kill -{} $!; wait $!", name), 128 + number, "");
  }
  CHECK(read_text("out") == "old\n");
  ok("trap '' HUP; streak -f in -o out & stalled in; kill -HUP $!; exec 9>&-; wait $!; streak test out");
}

TEST_CASE_FIXTURE(Shell, "without O_TMPFILE, the temporary file is private and never stays") {
  ok("mkfifo in; mkdir out; chmod 600 labels");
  const std::string streak = "traced -P out -e inject=openat:error=EOPNOTSUPP streak";
  ok(streak + R"( in -o out/f 2>/dev/null & stalled in; test -f out/.streak-*
     pid=$(ls -A out | cut -d- -f2); kill -TERM $((16#$pid)); wait $! 2>/dev/null || test $? = 143)");
  fails(streak + " -d labels -o out/f", 1, "not a .strk file");
  CHECK(ok("ls -A out").empty());
  CHECK(ok(streak + " labels -o out/f; grep -c INJECTED $trace; streak test out/f; ls -A out") == "1\nf\n");
  ok(R"(traced -e inject=access:error=ENOENT streak labels -o out/g; grep -q 'streak-.*O_EXCL.*0600' $trace)");
}

TEST_CASE_FIXTURE(Shell, "a file that appears meanwhile is not overwritten") {
  ok("mkfifo in");
  CHECK(contains(run("streak in -o out & stalled in; echo theirs >out; exec 9>&-; wait $!").err, "already exists"));
  CHECK(read_text("out") == "theirs\n");
}

TEST_CASE_FIXTURE(Shell, "without RENAME_NOREPLACE and hard links, a file is written and none is overwritten") {
  ok("mkfifo in");
  // A failed access() hides /proc, and so rules out O_TMPFILE.
  const std::string streak =
      "traced -e inject=access:error=ENOENT -e inject=renameat2:error=EINVAL:when=1 -e inject=link,linkat:error=EPERM "
      "streak";
  ok(streak + " labels; grep -q 'link.*INJECTED' $trace; streak test labels.strk");
  const Ran ran = run(streak + " encode in -o out & stalled in; echo theirs >out; exec 9>&-; wait $!");
  CHECK(contains(ran.err, "out already exists"));
  CHECK(read_text("out") == "theirs\n");
  CHECK(names() == std::set<std::string>{"in", "labels", "labels.strk", "out"});
}

TEST_CASE_FIXTURE(Shell, "an output is private until it has its input's rights, and gains none") {
  ok(R"(chmod 640 labels; traced streak labels; grep -q 'O_TMPFILE.*0600' $trace)");
  ok("chmod 600 labels; setfacl -m u:12345:r labels; rm labels.strk; streak labels");
  CHECK(ok("getfacl -cn labels.strk") == ok("getfacl -cn labels"));
  ok("echo a >a; chmod 640 a; mkdir shared; setfacl -dm u:12345:r shared; streak a -O shared");
  CHECK(ok("getfacl -cn shared/a.strk") == ok("getfacl -cn a"));
  if (geteuid() != 0) return;
  CHECK(ok("chown 12345:54321 a; streak a; stat -c '%u %g %a' a.strk") == "12345 54321 640\n");
  CHECK(ok("traced -e inject=fchown:error=EPERM streak -f a; stat -c '%u %a' a.strk") == "0 600\n");
}

TEST_CASE_FIXTURE(Shell, "a file that is replaced is synced first, and gains no right") {
  ok("umask 022; chmod 664 labels; echo old >out; chmod 640 out");
  for (const std::string input : {"labels", "<labels"}) {
    CHECK(ok("traced streak -f -o out " + input + "; grep -oE ' (fsync|renameat2?|rename)\\(' $trace | head -n 1") ==
          " fsync(\n");
    CHECK(ok("stat -c %a out") == "640\n");
  }
  CHECK(ok("setfacl -m u:12345:r,g::- out; streak -f labels -o out; getfacl -cn out") ==
        "user::rw-\ngroup::---\nother::---\n\n");
  CHECK(ok("traced streak -f labels -o new; grep -c fsync $trace || true") == "0\n");
  if (geteuid() != 0) return;
  CHECK(ok("chmod 640 out; chgrp 54321 out; streak -f labels -o out; stat -c %a out") == "600\n");
}

TEST_CASE_FIXTURE(Shell, "--rm removes inputs in both directions, after syncing a whole group") {
  ok("mkdir in; cp labels in; for i in {1..9}; do echo $i >in/$i; done; ln in/1 in/twin; cp -r in original");
  CHECK(ok(R"(traced -e fsync,unlink,unlinkat streak -T1 --rm -r in -O out; ls in
              grep -oE 'fsync|unlink' $trace | uniq -c | xargs; grep -c 'out/in>' $trace)") ==
        "14 fsync 11 unlink\n1\n");
  CHECK(ok("ulimit -n 40; streak decode -T3 --rm -r out; diff -r out/in original").empty());
  ok("streak --rm -k labels; test -f labels");
}

TEST_CASE_FIXTURE(Shell, "--rm keeps an input that nothing stands for") {
  ok("streak labels -o good.strk; ln -s labels link; mkfifo fifo");
  for (const auto* script :
       {"streak --rm -c labels >/dev/null", "streak test --rm good.strk",
        "streak -d --rm good.strk -o a.npy --shape $(stat -c %s labels)", "streak --rm labels -o /dev/null",
        "streak --rm --range 0:1G labels -o part", "streak --rm link", "echo >fifo & streak --rm fifo",
        "streak --rm labels -o /dev/stdout >redirected"}) {
    const Ran ran = run(script);
    INFO(script, ran.err);
    CHECK(ran.status == 0);
    CHECK(contains(ran.err, "removed"));
  }
  CHECK(contains(run("streak --rm --skip-existing labels -o part").err, "skipped inputs are not removed"));
  fails("streak --rm labels 3>>labels", 1, "it is open for writing elsewhere");
  ok("test -f labels -a -f good.strk -a -L link -a -p fifo");
}

TEST_CASE_FIXTURE(Shell, "--rm keeps an input whose output is wrong, or not on the disk") {
  // A write that reports success and writes nothing.
  ok("head -c 1000 labels >small; streak small -o good.strk");
  fails("traced -e inject=write:retval=48:when=1 streak --rm small", 1, "cannot confirm small.strk by reading it back");
  fails("traced -e inject=write:retval=48:when=1 streak -d --rm good.strk", 1, "they differ at plain offset");
  for (const auto* which : {"1", "2"}) {
    const Ran ran =
        run(fmt::format("rm -f small.strk; traced -e inject=fsync:error=EIO:when={} streak --rm small", which));
    CHECK(ran.status == 1);
    CHECK(contains(ran.err, "streak: small: not removed: cannot sync"));
  }
  fails("echo old >small.strk; traced -e inject=fsync:error=EIO:when=1 streak -f --rm small", 1, "cannot sync");
  CHECK(read_text("small.strk") == "old\n");
}

TEST_CASE_FIXTURE(Shell, "--rm keeps an input that changes meanwhile") {
  // streak is stopped at a system call, and goes on once the input has changed.
  const auto disturbed = [&](std::string_view call, std::string_view change) {
    return run(fmt::format(R"(rm -f small* $trace; head -c 1000 labels >small; touch -d @1000 small
                              traced -e inject={}:signal=STOP:when=1 streak --rm small &
                              until grep -qs 'stopped by' $trace; do sleep 0.01; done
                              {}; kill -CONT $(head -n1 $trace | cut -d' ' -f1); wait $!)",
                           call, change));
  };
  for (const auto* change :
       {"echo more >>small", "printf x | dd of=small conv=notrunc status=none; touch -d @1000 small"}) {
    CHECK(contains(disturbed("write", change).err, "it changed while it was being read"));
    ok("test -f small -a ! -e small.strk");
    CHECK(contains(disturbed("fsync", change).err, "not removed: it has changed"));
    ok("test -f small");
  }
  CHECK(contains(disturbed("fsync", "echo new >other; mv other small").err, "not removed: it has changed"));
  CHECK(contains(disturbed("fsync", "exec 3<>small").err, "not removed: it is open for writing"));
  CHECK(contains(disturbed("fsync", "rm small.strk").err, "not removed: small.strk was moved or replaced"));
  ok("test -f small");
}

}  // namespace streak::test
