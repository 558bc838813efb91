#pragma once

#include <napi.h>

#include <exception>
#include <functional>

#include "bindings/request.h"
#include "runtime/pool.h"

namespace tensomics {

Napi::Error to_javascript(Napi::Env env, const std::exception_ptr& failure);

// Puts the work on the pool, with at most request.threads tasks at a time, and returns
// { done, cancel, progress }. `done` resolves to what `result` builds, or to undefined.
// With 0 threads, it does the work at once, and returns that.
Napi::Value start_job(const Request& request, Work work,
                      std::function<Napi::Value(Napi::Env)> result = {});

}  // namespace tensomics
