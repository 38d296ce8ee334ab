// Many inputs in one command.
#include "cli/shell.hpp"

namespace streak::test {
namespace {

// Adds tree/a, tree/big and tree/sub/b, among things that -r must leave alone.
class Tree : public Shell {
 public:
  Tree() {
    ok(R"(mkdir -p tree/sub elsewhere; echo a >tree/a; echo b >tree/sub/b; cat labels labels labels >tree/big
          echo c >elsewhere/c; ln -s ../elsewhere tree/folder-link; ln -s a tree/link; mkfifo tree/fifo)");
  }

  std::string encoded_files() const { return ok("find . -name '*.strk' | LC_ALL=C sort | xargs"); }
};

}  // namespace

TEST_CASE_FIXTURE(Tree, "-r takes regular files only, and skips what is done") {
  ok("streak encode -r tree");
  CHECK(encoded_files() == "./tree/a.strk ./tree/big.strk ./tree/sub/b.strk\n");
  ok("streak test -r tree; streak encode -rf tree tree/a.strk; rm tree/a.strk; streak -r --skip-existing tree");
  CHECK(encoded_files() == "./tree/a.strk ./tree/big.strk ./tree/sub/b.strk\n");
  CHECK(ok("streak info --json -r tree | wc -l") == "3\n");
  CHECK(run("streak -rv --skip-existing tree").err == "streak: 0 done, 0 failed, 9 skipped\n");
}

TEST_CASE_FIXTURE(Tree, "a command that can take none of the files that it finds fails") {
  fails("streak -r tree/folder-link", 1, "found 1 file, but none to take; -r follows no symbolic links");
  fails("streak test -r elsewhere", 1, "elsewhere: found no .strk file");
  ok("mkdir empty done; streak -r empty; streak labels -O done");
  fails("streak encode -r done", 1, "none to take");
  fails("streak convert -r done --to strk -6 -O again", 1, "--from strk takes the .strk files");
  ok("streak convert -r done --from strk --to strk -6 -O again; streak -dc again/done/labels.strk | cmp - labels");
}

TEST_CASE_FIXTURE(Shell, "--skip-existing takes no output of an older input for done") {
  ok("echo old >a; streak a; chmod 600 a; streak --skip-existing a");
  ok("sleep 0.02; echo newer >a; chmod g+w a.strk");
  fails("streak --skip-existing a", 1, "a.strk already exists, but the input has changed since; -f overwrites it");
  ok("streak --skip-existing -f a; streak -dc a.strk | cmp - a");
  ok("touch -d '2001-01-01 00:00:03.5' a; touch -d '2001-01-01 00:00:02' a.strk; streak --skip-existing a");
}

TEST_CASE_FIXTURE(Shell, "--skip-existing never replaces an output that is newer than its input") {
  ok("echo old >a; streak a; sleep 0.02; echo edited >a; chmod g+r a.strk");
  ok("streak decode --skip-existing -f a.strk; grep -q edited a");
}

TEST_CASE_FIXTURE(Shell, "--skip-existing writes a join from all of its inputs or from none") {
  const std::string join = "streak convert -r maps --labels -o all.csv --skip-existing";
  ok("mkdir maps; echo P2 2 1 9 0 7 | tee maps/a.pgm maps/b.pgm >c.pgm; sleep 0.02; " + join + "; " + join);
  ok("sleep 0.02; mv c.pgm maps");
  fails(join, 1, "the input has changed since");
  ok(join + " -f; test $(wc -l <all.csv) = 4");
  ok("mkdir more out; ln -s ../more maps/link");
  fails("streak convert -r maps --labels --to csv -O out/csv", 1, "maps/link: -r follows no symbolic links");
}

TEST_CASE_FIXTURE(Shell, "no part of a file gets its suffix") {
  ok("mkdir parts; echo '[1, 2, 3, 4]' >a.json; streak a.json");
  fails("streak decode a.json.strk --range 2:4 -O parts", 1, "only a part of JSON");
  fails("streak decode a.json.strk --range 2:4 -o b.json", 1, "only a part of JSON");
  fails("streak encode a.json --range 0:4 -o b.json.strk", 1, "only the start of JSON");
  ok("streak encode a.json --range 0:13 -o b.json.strk");
}

TEST_CASE_FIXTURE(Shell, "what encode stores, decode gives back under the name that it makes up") {
  ok(R"(echo '{"size": [2, 2], "counts": [1, 3]}' >a.jpg.json; streak decode a.jpg.json -o a.npy; cp a.npy fake.png)");
  ok("streak decode a.jpg.json; test -s a.jpg.raw; streak convert a.jpg.json --to strk; streak -d a.jpg.npy.strk");
  ok("cmp a.npy a.jpg.npy");
  fails("streak encode --rm fake.png", 1, "would hold a .npy file");
  ok("test -s fake.png");
}

TEST_CASE_FIXTURE(Shell, "a guessed subcommand encodes nothing") {
  fails("streak diff labels labels", 2, "'diff' is neither a file nor a subcommand");
}

TEST_CASE_FIXTURE(Tree, "-O mirrors trees as cp -r does, and a private folder stays private") {
  ok(R"(chmod 700 tree/sub; streak encode -r -O new/out "$PWD/tree/" labels; streak encode -r -O dot tree/sub/.)");
  CHECK(encoded_files() ==
        "./dot/b.strk ./new/out/labels.strk ./new/out/tree/a.strk ./new/out/tree/big.strk ./new/out/tree/sub/b.strk\n");
  CHECK(ok("stat -c %a new/out/tree/sub dot") == "700\n700\n");
  ok("setfacl -m u:12345:rx tree/sub; streak -r tree -O listed; cmp <(getfacl -cn tree/sub) <(getfacl -cn "
     "listed/tree/sub)");
  ok("(cd new/out; streak decode -r . -O ../../back); for f in labels tree/{a,big,sub/b}; do cmp $f back/$f; done");
}

TEST_CASE_FIXTURE(Tree, "--parents keeps each input's path under -O") {
  ok("echo other >elsewhere/a; streak --parents -O named tree/a ./elsewhere//a; streak --parents -rO walked "
     "tree/sub/.");
  ok("echo tree/sub/b | streak --parents -O listed --files-from -");
  CHECK(encoded_files() ==
        "./listed/tree/sub/b.strk ./named/elsewhere/a.strk ./named/tree/a.strk ./walked/tree/sub/b.strk\n");
  ok(R"(streak --parents -O whole "$PWD/tree/a"; streak -dc "whole$PWD/tree/a.strk" | cmp - tree/a
        (cd named; streak decode --parents -r . -O ../back); cmp back/tree/a tree/a; cmp back/elsewhere/a elsewhere/a
        echo '{"size": [1, 1], "counts": [1]}' | tee tree/m.json >elsewhere/m.json
        streak decode --parents -O masks */m.json; test -f masks/tree/m.npy -a -f masks/elsewhere/m.npy)");
  fails("streak --parents tree/a", 2, "--parents needs -O");
}

TEST_CASE_FIXTURE(Tree, "--parents puts nothing outside its folder, and widens no rights") {
  for (const auto* input : {"../elsewhere/c", "sub/../a", "-r ../elsewhere", "$PWD/../elsewhere/c"}) {
    fails(fmt::format("cd tree; streak --parents -O out {}", input), 1, "--parents takes no path with '..'");
  }
  CHECK(encoded_files() == "\n");
  CHECK(ok(R"(umask 022; chmod 1777 tree; chmod 710 tree/sub; streak --parents -O out ./tree/.//sub/./b
              stat -c %a out out/tree out/tree/sub)") == "755\n1777\n710\n");
}

TEST_CASE_FIXTURE(Tree, "a collision names --parents only where that would help") {
  ok("echo other >elsewhere/a; streak tree/a -o x.strk; cp x.strk x.STRK");
  fails("streak -O out tree/a elsewhere/a", 1, "the output of tree/a; --parents keeps them apart\n");
  fails("streak -O out tree/a tree/../elsewhere/a", 1, "the output of tree/a\n");
  fails("streak -dO out x.strk x.STRK", 1, "the output of x.strk\n");
}

TEST_CASE_FIXTURE(Shell, "files side by side get the bytes that they would get alone") {
  ok(R"(mkdir in; head -c 3M labels | split -b 30K - in/; cat labels{,,,,} >in/large; streak -rc in >joined
        for threads in 1 4; do
          streak encode -r -T$threads in -O "out$threads"; cat "out$threads"/in/* | cmp - joined
          streak decode -r -T$threads "out$threads/in" -O "back$threads"; diff -r in "back$threads/in"
        done)");
}

TEST_CASE_FIXTURE(Shell, "one bad input does not stop the rest, and is counted") {
  ok("echo a >a; echo c >c; streak a c; rm a c; echo junk >b.strk");
  for (const auto* threads : {"1", "4"}) {
    const Ran ran = run(fmt::format("streak decode -T{} a.strk b.strk missing.strk c.strk", threads));
    CHECK(ran.status == 1);
    CHECK(
        ran.err.starts_with("streak: b.strk: offset 0: not a .strk file\n"
                            "streak: missing.strk: cannot open: No such file or directory\n"
                            "streak: 2 done, 2 failed, 0 skipped;"));
    CHECK(ok("cat a c; rm a c") == "a\nc\n");
  }
}

TEST_CASE_FIXTURE(Shell, "--files-from takes lines or NULs, as lists are really saved") {
  ok(R"(echo 1 >a; echo 2 >'b c'; echo 3 >$'d\ne'; echo 4 >./-; printf '\xef\xbb\xbfa\r\n\r\nb c\r\n-' >list)");
  CHECK(ok("streak -c --files-from list | streak -d") == "1\n2\n4\n");
  CHECK(ok(R"(printf 'd\ne\0a\0' | streak -c --files-from - --null | streak -d)") == "3\n1\n");
  CHECK(ok("streak --files-from /dev/null <a").empty());
  fails("streak --files-from missing", 1, "streak: missing: cannot open");
  fails(R"(printf 'a\0' | streak --files-from -)", 1, "add --null");
}

TEST_CASE_FIXTURE(Shell, "a list never leads to a file that is not in it") {
  ok(R"(echo plain >a; echo cr >$'a\r'; echo marked >$'\xef\xbb\xbfa'; echo wide >$'\xff\xfea'; echo b >b)");
  const auto script = [](std::string_view list, std::string_view options = "") {
    return fmt::format("printf '{}' | streak -c --files-from - {} | streak -d", list, options);
  };
  CHECK(ok(script(R"(a\r\n)")) == "plain\n");
  CHECK(ok(script(R"(b\na\r)")) == "b\ncr\n");
  CHECK(ok(script(R"(b\n\xef\xbb\xbfa\n)")) == "b\nmarked\n");
  CHECK(ok(script(R"(./\xef\xbb\xbfa\n)")) == "marked\n");
  CHECK(ok(script(R"(\xef\xbb\xbfb)")) == "b\n");
  CHECK(ok(script(R"(\xef\xbb\xbfa\0a\r\0)", "--null")) == "marked\ncr\n");
  CHECK(ok(script(R"(\xff\xfea\0)", "--null")) == "wide\n");
  fails(script(R"(\xef\xbb\xbfa\r\n)"), 1, "byte order mark could be a part of the first name");
  fails(script(R"(\xff\xfea\0\r\0\n\0)"), 1, "the list is in UTF-16");
  // As when a list is used again, after --rm has taken its files.
  for (const auto* list : {R"(b\r)", R"(\n\xef\xbb\xbfb\n)", R"(b\r\r\n)"}) {
    fails(fmt::format("printf '{}' | streak --rm --files-from -", list), 1, "cannot open");
  }
}

TEST_CASE_FIXTURE(Shell, "two inputs never share an output, and no input is another's output") {
  ok("mkdir x y out; echo 1 >x/a; echo 2 >y/a; ln -s x link; echo 3 >b; echo precious >b.strk");
  fails("streak encode -f -O out x/a y/a", 1, "streak: y/a: out/a.strk would also be the output of x/a");
  CHECK(ok("ls out x") == "out:\n\nx:\na\n");
  fails("streak encode -c b b.strk >>b.strk", 1, "streak: b: standard output is the input b.strk");
  CHECK(contains(run("streak encode -f b b.strk").err, "streak: b: b.strk is the input b.strk"));
  CHECK(read_text("b.strk") == "precious\n");
  CHECK(contains(run(": >b.strk; streak -f --rm b b.strk").err, "streak: b: b.strk is the input b.strk"));
  ok("streak x/a link/a ./x/a; streak test x/a.strk");
}

TEST_CASE_FIXTURE(Shell, "a name that streak makes up never leads to a FIFO or a device") {
  ok("echo a >a; mkfifo a.strk; ln -s /dev/null labels.strk");
  for (const auto* input : {"a", "labels"}) fails(fmt::format("streak -f {}", input), 1, "is not a regular file");
}

}  // namespace streak::test
