// A rough model of the time and scratch memory that a schedule takes. It only has to rank choices.
#pragma once

#include "plan/schedule.hpp"

namespace pyinterp::plan {

struct Cost {
  double cycles;     // of the whole job
  double tiles;      // their number
  double footprint;  // bytes of scratch and tables that one tile uses
};

// Cycles per vector written, when `rows` lines are processed together.
double vector_cycles(const Schedule& schedule, Pass pass, double rows);

// The arithmetic alone, as if the job were one tile. It depends on shapes and dtypes only.
double arithmetic_cycles(const Schedule& schedule);

Cost tiled_cost(const Schedule& schedule);

// Whether a pass's tables are small enough to keep. If not, each run builds them tile by tile.
bool keeps_tables(const Schedule& schedule, Pass pass);

}  // namespace pyinterp::plan
