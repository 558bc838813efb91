#include "runtime/pool.h"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

namespace tensomics {

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// Until a job has had this much time, it need not wait for the end of another's task.
constexpr auto kShortJob = 10ms;
constexpr auto kBetweenLooks = 500us;
constexpr size_t kDeepestNesting = 8;

// The task that a pool thread is in. It may have put others aside for it.
struct Turn {
  Job* job;
  // Since when its time has yet to be counted.
  Clock::time_point began;
  Clock::time_point next_look;
  size_t depth;
};

thread_local Turn* turn = nullptr;

}  // namespace

class Pool {
 public:
  using Lock = std::unique_lock<std::mutex>;

  // Never destroyed: its detached threads outlive static destructors.
  static Pool& instance() {
    static Pool* const pool = [] {
      (void)std::atexit([] { instance().drain(); });
      return new Pool;
    }();
    return *pool;
  }

  Lock lock() { return Lock(mutex_); }

  void reserve(size_t threads) {
    const Lock held = lock();
    try {
      for (; threads_ < threads; ++threads_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      // At the system's thread limit, fewer threads give the same result.
      if (threads_ == 0) throw;
    }
  }

  void add(const std::shared_ptr<Job>& job) {
    const Lock held = lock();
    jobs_.push_back(job);
    work_available_.notify_all();
  }

  void cancel(Job& job) {
    const Lock held = lock();
    job.cancellation_.request();
    work_available_.notify_one();
  }

  void wait(const Job& job) {
    Lock held = lock();
    turn_ended_.wait(held, [&] { return job.done_ || (exiting_ && busy_ == 0); });
  }

  // A task of a wide matrix, or an eigendecomposition, takes up to seconds.
  void give_way() {
    Turn& own = *turn;
    const Clock::time_point now = Clock::now();
    if (now < own.next_look || own.depth == kDeepestNesting) return;
    Lock held = lock();
    own.job->served_ += now - own.began;
    if (own.job->served_ >= kShortJob) {
      const auto is_short = [&](const Job& job) {
        return &job != own.job && (job.served_ < kShortJob || is_over(job));
      };
      while (Clock::now() < now + kShortJob && take_turn(held, is_short)) {
      }
    }
    own.began = Clock::now();
    own.next_look = own.began + kBetweenLooks;
  }

 private:
  static bool is_over(const Job& job) {
    return job.running_ == 0 && (job.cancellation_.requested() || job.committed_ == job.tasks_);
  }

  // Bounding the tasks ahead of the commits bounds the memory of partial results.
  static bool has_task(const Job& job) {
    return !job.cancellation_.requested() && job.started_ < job.tasks_ &&
           job.running_ < job.threads_ && job.started_ - job.committed_ < 2 * job.threads_;
  }

  // Runs a step with the lock released. The first exception fails the job.
  template <typename Step>
  static void attempt(Job& job, Lock& held, const Step& step) {
    std::exception_ptr failure;
    held.unlock();
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
    held.lock();
    if (failure && !job.failure_) {
      job.failure_ = std::move(failure);
      job.cancellation_.request();
    }
  }

  void serve() {
    Lock held = lock();
    for (;;) {
      if (!take_turn(held, [](const Job&) { return true; })) work_available_.wait(held);
    }
  }

  // Runs a task of the first such job that has one, or ends it. False if there is none.
  template <typename Suits>
  bool take_turn(Lock& held, const Suits& suits) {
    const auto next = std::ranges::find_if(
        jobs_, [&](auto& job) { return suits(*job) && (is_over(*job) || has_task(*job)); });
    if (exiting_ || next == jobs_.end()) return false;
    const std::shared_ptr<Job> job = *next;
    const Clock::time_point began = Clock::now();
    Turn own{job.get(), began, began + kBetweenLooks, turn == nullptr ? 0 : turn->depth + 1};
    Turn* const outer = std::exchange(turn, &own);
    ++busy_;
    if (is_over(*job)) {
      jobs_.erase(next);
      conclude(*job, held);
    } else {
      jobs_.splice(jobs_.end(), jobs_, next);
      run_task(*job, held);
      job->served_ += Clock::now() - own.began;
    }
    --busy_;
    turn = outer;
    turn_ended_.notify_all();
    // This thread is about to return to its own task, and may leave work to an idle one.
    if (outer != nullptr) work_available_.notify_one();
    return true;
  }

  void run_task(Job& job, Lock& held) {
    const size_t task = job.started_++;
    ++job.running_;
    std::unique_ptr<Worker> worker;
    if (!job.idle_.empty()) {
      worker = std::move(job.idle_.back());
      job.idle_.pop_back();
    }
    attempt(job, held, [&] {
      if (!worker) worker = job.work_.make_worker();
      worker->run(task, job.cancellation_);
    });
    job.awaiting_commit_[task] = std::move(worker);
    commit_in_order(job, held);
    --job.running_;
  }

  void commit_in_order(Job& job, Lock& held) {
    while (!job.committing_ && !job.cancellation_.requested()) {
      auto ready = job.awaiting_commit_.extract(job.committed_);
      if (!ready) return;
      job.committing_ = true;
      attempt(job, held, [&] { ready.mapped()->commit(); });
      job.committing_ = false;
      ++job.committed_;
      job.idle_.push_back(std::move(ready.mapped()));
      work_available_.notify_one();
    }
  }

  static void conclude(Job& job, Lock& held) {
    attempt(job, held, [&] {
      job.idle_.clear();
      job.awaiting_commit_.clear();
      const Work work = std::exchange(job.work_, {});
      job.cancellation_.check();
      if (work.finish) work.finish();
    });
    job.on_done_();
    job.done_ = true;
  }

  // OpenBLAS frees its buffers at exit, which would crash a thread still inside it.
  void drain() {
    Lock held = lock();
    exiting_ = true;
    for (const auto& job : jobs_) job->cancellation_.request();
    turn_ended_.wait(held, [&] { return busy_ == 0; });
  }

  std::mutex mutex_;
  std::condition_variable work_available_;
  std::condition_variable turn_ended_;
  std::list<std::shared_ptr<Job>> jobs_;
  size_t threads_ = 0;
  size_t busy_ = 0;
  bool exiting_ = false;
};

void Cancellation::check() const {
  if (turn != nullptr && !requested_) Pool::instance().give_way();
  if (requested_) throw Failure("CANCELLED", "The job was cancelled.");
}

Work independent_tasks(size_t tasks, std::function<void(size_t, const Cancellation&)> run) {
  struct Stateless final : Worker {
    std::function<void(size_t, const Cancellation&)> body;
    void run(size_t task, const Cancellation& cancellation) override { body(task, cancellation); }
  };
  const auto make_worker = [run = std::move(run)] {
    auto worker = std::make_unique<Stateless>();
    worker->body = run;
    return worker;
  };
  return {tasks, make_worker, {}};
}

void run_here(const Work& work) {
  const Cancellation never;
  const std::unique_ptr<Worker> worker = work.tasks > 0 ? work.make_worker() : nullptr;
  for (size_t task = 0; task < work.tasks; ++task) {
    worker->run(task, never);
    worker->commit();
  }
  if (work.finish) work.finish();
}

void reserve_threads(size_t threads) { Pool::instance().reserve(threads); }

std::shared_ptr<Job> Job::submit(Work work, size_t threads, std::function<void()> on_done) {
  reserve_threads(threads);
  auto job = std::make_shared<Job>();
  job->tasks_ = work.tasks;
  job->work_ = std::move(work);
  job->threads_ = threads;
  job->on_done_ = std::move(on_done);
  Pool::instance().add(job);
  return job;
}

void Job::cancel() { Pool::instance().cancel(*this); }

void Job::wait() { Pool::instance().wait(*this); }

double Job::progress() const {
  const auto held = Pool::instance().lock();
  return tasks_ == 0 ? 1.0 : static_cast<double>(committed_) / static_cast<double>(tasks_);
}

std::exception_ptr Job::failure() const {
  const auto held = Pool::instance().lock();
  return failure_;
}

}  // namespace tensomics
