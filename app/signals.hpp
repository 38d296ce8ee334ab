#pragma once

namespace streak::app {

// A closed pipe and a file size limit then fail a write, and the command can clean up.
void ignore_write_signals();

// Ends the process as that signal does by default, which is what a shell expects to see.
[[noreturn]] void die_of(int signal);

// From now on, a signal that would end the process first has the temporary names removed. To be called before any other
// thread starts, since they must all block those signals.
void clean_up_on_signals();

}  // namespace streak::app
