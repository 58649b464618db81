# What a caller needs to run an operation a part at a time.

cdef extern from "plan/reach.hpp":
    double c_resize_reach "pyinterp::resize_reach"(library.ResizeAxis& axis, int64_t inputs,
                                                   int64_t outputs) except +
    double c_filter_radius "pyinterp::filter_radius"(library.Filter filter)
    bint c_keeps_samples "pyinterp::keeps_samples"(library.Filter filter)
    double c_rounding_slack "pyinterp::rounding_slack"(int64_t size)
    double c_sample_slack "pyinterp::sample_slack"(int64_t size)
    int64_t c_boundary_period "pyinterp::boundary_period"(library.Boundary boundary, int64_t size)
    int64_t c_fold_index "pyinterp::fold_index"(library.Boundary boundary, int64_t index,
                                                int64_t size)

cdef extern from "pyinterp/runtime.hpp":
    bint c_set_serial "pyinterp::set_serial"(bint is_serial)


def resize_reach(axis, inputs, outputs):
    return c_resize_reach(read_resize_axis(axis), inputs, outputs)


def filter_radius(filter):
    return c_filter_radius(<library.Filter><int>FILTERS.index(filter))


def keeps_samples(filter):
    return c_keeps_samples(<library.Filter><int>FILTERS.index(filter))


def rounding_slack(size):
    return c_rounding_slack(size)


def sample_slack(size):
    return c_sample_slack(size)


def boundary_period(boundary, size):
    return c_boundary_period(<library.Boundary><int>BOUNDARIES.index(boundary), size)


def fold_index(boundary, index, size):
    cdef int64_t sample = c_fold_index(<library.Boundary><int>BOUNDARIES.index(boundary), index,
                                       size)
    return None if sample < 0 else sample


def set_serial(is_serial):
    return c_set_serial(is_serial)
