#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "runtime/failure.h"

namespace tensomics {

// OpenBLAS runs out of buffers, and ends the process, at a few hundred simultaneous callers.
constexpr size_t kMaxThreads = 64;

class Cancellation {
 public:
  void request() { requested_ = true; }
  [[nodiscard]] bool requested() const { return requested_; }
  // Throws if the job is to stop. A long job's thread also serves the short ones that wait, here.
  void check() const;

 private:
  std::atomic<bool> requested_{false};
};

// Holds the scratch memory of one task at a time.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual void run(size_t task, const Cancellation& cancellation) = 0;
  // Commits happen one at a time and in task order, so a sum's bits never depend on the threads.
  virtual void commit() {}
};

struct Work {
  size_t tasks = 1;
  std::function<std::unique_ptr<Worker>()> make_worker;
  // Runs once, after the last commit.
  std::function<void()> finish;
};

// Work whose tasks share nothing and need no scratch memory.
Work independent_tasks(size_t tasks, std::function<void(size_t, const Cancellation&)> run);

// Does it on the calling thread, with the same result.
void run_here(const Work& work);

// Work on the process-wide pool, where all jobs take turns task by task.
class Job {
 public:
  // `on_done` runs on a pool thread, once no task touches the work's memory any more.
  static std::shared_ptr<Job> submit(Work work, size_t threads, std::function<void()> on_done);

  void cancel();
  void wait();
  [[nodiscard]] double progress() const;
  // Meaningful once the job is done.
  [[nodiscard]] std::exception_ptr failure() const;

 private:
  friend class Pool;

  Work work_;
  std::function<void()> on_done_;
  Cancellation cancellation_;
  std::exception_ptr failure_;
  // What its tasks have taken so far.
  std::chrono::nanoseconds served_{};
  size_t threads_ = 1;
  size_t tasks_ = 0;
  size_t started_ = 0;
  size_t running_ = 0;
  size_t committed_ = 0;
  bool committing_ = false;
  bool done_ = false;
  std::vector<std::unique_ptr<Worker>> idle_;
  std::map<size_t, std::unique_ptr<Worker>> awaiting_commit_;
};

// Grows the pool to at least this many threads.
void reserve_threads(size_t threads);

}  // namespace tensomics
