#pragma once

namespace streak {

// A visitor for std::visit, made of one lambda for each alternative.
template <class... Cases>
struct Overloaded : Cases... {  // NOLINT(misc-multiple-inheritance)
  using Cases::operator()...;
};

template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace streak
