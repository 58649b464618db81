// What the steps of a convolution cost, in cycles, as fitted to the times of many tiles and layers.
#pragma once

namespace pyinterp::plan::convolution {

inline constexpr double kMultiplyAdd = 0.5;

struct Rates {
  // What one sweep of a micro-kernel reads again and again should stay in L1. A tile leaves room in
  // L2 for the next one's data and for the weights.
  double l1_bytes, l2_bytes, tile_bytes;

  double weights_miss, planes_miss;  // the factors that slow a product if those are not in L1
  double block_of_sums;              // entering and leaving a micro-kernel
  double stored_sum;                 // a vector of such a block
  double loaded_product;             // a multiply-add that shares no load with another
  double shifted_load;               // a vector of a plane, which may span two lines
  double held_sum;                   // a vector of a plane's sums
  double reduced_sum;                // adding up the lanes of a vector
  double step;                       // setting up a tile's products
  double listed_term, group_term;
  double scattered_weight;  // packing one by itself
  double added_row;         // of a patch

  double transfer;         // setting up a copy
  double cached_run, run;  // starting on a run of an array, if the array fits in L2 and if not
  double copied_row;
  double in_place;  // what is left of a copy's cost if the products touch the array
  double array_byte, cached_byte, fetched_byte;
  double shared_byte;    // of packed weights, on its way from one core to the others
  double streamed_byte;  // of packed weights that are fetched behind the arithmetic
  double transposed_byte, converted_byte, transformed_byte;
};

inline constexpr Rates kNarrowRates{
    .l1_bytes = 24 << 10,
    .l2_bytes = 384 << 10,
    .tile_bytes = 256 << 10,
    .weights_miss = 1.08,
    .planes_miss = 1.12,
    .block_of_sums = 20,
    .stored_sum = 0.44,
    .loaded_product = 1.8,
    .shifted_load = 0.44,
    .held_sum = 2.1,
    .reduced_sum = 5,
    .step = 380,
    .listed_term = 2.1,
    .group_term = 2.9,
    .scattered_weight = 2.3,
    .added_row = 1.9,
    .transfer = 270,
    .cached_run = 14,
    .run = 15,
    .copied_row = 3.2,
    .in_place = 0.46,
    .array_byte = 0.11,
    .cached_byte = 0.027,
    .fetched_byte = 0.095,
    .shared_byte = 0.25,
    .streamed_byte = 0.053,
    .transposed_byte = 0.05,
    .converted_byte = 0.031,
    .transformed_byte = 0.074,
};

inline constexpr Rates kWideRates{
    .l1_bytes = 48 << 10,
    .l2_bytes = 576 << 10,
    .tile_bytes = 640 << 10,
    .weights_miss = 1.05,
    .planes_miss = 1.19,
    .block_of_sums = 19,
    .stored_sum = 0.24,
    .loaded_product = 2.9,
    .shifted_load = 1.5,
    .held_sum = 3.5,
    .reduced_sum = 4.1,
    .step = 1400,
    .listed_term = 9.9,
    .group_term = 2.4,
    .scattered_weight = 5.5,
    .added_row = 3.8,
    .transfer = 92,
    .cached_run = 7.6,
    .run = 7.1,
    .copied_row = 6.4,
    .in_place = 0.58,
    .array_byte = 0.15,
    .cached_byte = 0.043,
    .fetched_byte = 0.097,
    .shared_byte = 0.17,
    .streamed_byte = 0.07,
    .transposed_byte = 0.054,
    .converted_byte = 0.16,
    .transformed_byte = 0.063,
};

// Processors with 64-byte vectors have a larger L2, and memory is slower beside their arithmetic.
inline const Rates& rates_for(int vector_bytes) {
  return vector_bytes < 64 ? kNarrowRates : kWideRates;
}

}  // namespace pyinterp::plan::convolution
