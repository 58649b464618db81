// A rough model of the time and scratch memory that a schedule takes. It only has to rank choices.
#pragma once

#include "plan/separable/schedule.hpp"

namespace pyinterp::plan {

struct Cost {
  double cycles = 0;  // of the whole job
  double tiles = 1;
  // The rest are for one tile.
  double footprint = 0;      // bytes of scratch and tables
  double read_bytes = 0;     // from the source
  double written_bytes = 0;  // by all the passes, in the compute type
};

// Cycles per vector written, when `rows` lines are processed together.
double vector_cycles(const Schedule& schedule, const Pass& pass, double rows);

// Cycles per target of a pass along the lines, with its share of building tables that are not kept.
double line_cycles(const Schedule& schedule, const Pass& pass, double lines);

// As if the job were one tile. It depends on shapes and dtypes only.
double untiled_cycles(const Schedule& schedule);

Cost tiled_cost(const Schedule& schedule);

// The most that a pass can keep of its tables, in a bounded amount of memory.
Tables affordable_tables(const Schedule& schedule, const Pass& pass);

}  // namespace pyinterp::plan
