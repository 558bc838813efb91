#include "bindings/job.h"

#include <memory>
#include <new>
#include <utility>

namespace tensomics {
namespace {

// The JavaScript thread's side of a job. Pool threads never see it.
struct Pending {
  Napi::Promise::Deferred deferred;
  Pins pins;
  std::function<Napi::Value(Napi::Env)> result;
  std::shared_ptr<Job> job;
  bool awaited = false;
};

// A worker thread that ends takes its arrays along, so its jobs must stop first.
void abandon(void* data) {
  auto* pending = static_cast<Pending*>(data);
  pending->awaited = false;
  pending->job->cancel();
  pending->job->wait();
}

void settle(Napi::Env env, Pending& pending) {
  try {
    if (const auto failure = pending.job->failure()) std::rethrow_exception(failure);
    pending.deferred.Resolve(pending.result ? pending.result(env) : env.Undefined());
  } catch (...) {
    pending.deferred.Reject(to_javascript(env, std::current_exception()).Value());
  }
}

void on_released(napi_env env, void* data, void* /*hint*/) {
  const std::unique_ptr<Pending> pending(static_cast<Pending*>(data));
  if (!pending->awaited) return;
  napi_remove_env_cleanup_hook(env, abandon, data);
  try {
    const Napi::HandleScope scope(env);
    settle(env, *pending);
  } catch (...) {
    // The thread is shutting down, and nobody is left to tell.
  }
}

// Keeps the event loop alive until it is released, from any thread; then runs on_released.
napi_threadsafe_function hold_event_loop(Napi::Env env, Pending* pending) {
  napi_threadsafe_function hold = nullptr;
  const auto never_called = [](napi_env, napi_value, void*, void*) {};
  const napi_status status =
      napi_create_threadsafe_function(env, nullptr, nullptr, Napi::String::New(env, "tensomics"), 0,
                                      1, pending, on_released, nullptr, never_called, &hold);
  if (status != napi_ok) throw Napi::Error::New(env);
  return hold;
}

Napi::Error coded_error(Napi::Env env, const char* code, const char* message) {
  Napi::Error error = Napi::Error::New(env, message);
  error.Set("code", code);
  return error;
}

}  // namespace

Napi::Error to_javascript(Napi::Env env, const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Napi::Error& error) {
    return error;
  } catch (const Failure& error) {
    return coded_error(env, error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return coded_error(env, "OUT_OF_MEMORY", "There is not enough memory for this step.");
  } catch (const std::exception& error) {
    return coded_error(env, "INTERNAL", error.what());
  }
}

Napi::Value start_job(const Request& request, Work work,
                      std::function<Napi::Value(Napi::Env)> result) {
  const Napi::Env env = request.env();
  const size_t threads = request.integer("threads", 0, kMaxThreads);
  if (threads == 0) {
    run_here(work);
    return result ? result(env) : env.Undefined();
  }

  auto owned = std::make_unique<Pending>(
      Pending{Napi::Promise::Deferred::New(env), request.pin(), std::move(result), nullptr});
  napi_threadsafe_function hold = hold_event_loop(env, owned.get());
  Pending* const pending = owned.release();
  const auto release = [hold] { napi_release_threadsafe_function(hold, napi_tsfn_release); };
  try {
    pending->job = Job::submit(std::move(work), threads, release);
  } catch (...) {
    release();
    throw;
  }
  // Hooks run newest first, so this one runs while `hold` still exists.
  napi_add_env_cleanup_hook(env, abandon, pending);
  pending->awaited = true;

  const std::shared_ptr<Job> job = pending->job;
  Napi::Object handle = Napi::Object::New(env);
  handle["done"] = pending->deferred.Promise();
  handle["cancel"] = Napi::Function::New(env, [job](const Napi::CallbackInfo&) { job->cancel(); });
  handle["progress"] = Napi::Function::New(env, [job](const Napi::CallbackInfo& info) {
    return Napi::Number::New(info.Env(), job->progress());
  });
  return handle;
}

}  // namespace tensomics
