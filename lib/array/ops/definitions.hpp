// The definitions of all that signatures.hpp lists.
#pragma once

#include "array/ops/compare.hpp"
#include "array/ops/components.hpp"
#include "array/ops/elementwise.hpp"
#include "array/ops/fill_holes.hpp"
#include "array/ops/resize.hpp"
#include "array/ops/signatures.hpp"
