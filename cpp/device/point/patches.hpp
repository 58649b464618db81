// Turns a PointJob into a PatchJob, where there is a kernel for that. Pure functions.
#pragma once

#include <optional>

#include "device/point/jobs.hpp"

namespace pyinterp::device {

// For a job with all its points. Empty if its dims do not fit.
std::optional<PatchGeometry> lay_out_patches(const PointJob& job);

bool has_patch_kernel(const PointJob& job);

PatchJob make_patch_job(const PointJob& job, const PatchGeometry& layout);

}  // namespace pyinterp::device
