// Each function times and reports an engine's workloads whose names contain `pattern`.
#pragma once

#include <string>

namespace bench {

void time_resizes(const std::string& pattern);
void time_points(const std::string& pattern);
void time_convolutions(const std::string& pattern);

}  // namespace bench
