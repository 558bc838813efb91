#pragma once

#include <functional>

namespace tensomics {

// Reading a mapped page whose file was cut short raises SIGBUS, which would end the host process.
// Runs `read`, and returns false if it had to be abandoned for that reason.
bool survives_bus_error(const std::function<void()>& read);

}  // namespace tensomics
