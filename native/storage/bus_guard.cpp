#include "storage/bus_guard.h"

#include <csetjmp>
#include <csignal>
#include <mutex>

namespace tensomics {
namespace {

thread_local sigjmp_buf* volatile landing = nullptr;
struct sigaction host_action {};

void on_bus_error(int signal, siginfo_t* info, void* context) {
  if (landing != nullptr) siglongjmp(*landing, 1);
  // The signal is someone else's: it gets the treatment that the host had set up.
  if ((host_action.sa_flags & SA_SIGINFO) != 0) {
    host_action.sa_sigaction(signal, info, context);
  } else if (host_action.sa_handler != SIG_DFL && host_action.sa_handler != SIG_IGN) {
    host_action.sa_handler(signal);
  } else {
    sigaction(SIGBUS, &host_action, nullptr);
    (void)raise(SIGBUS);
  }
}

void install_handler() {
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  // With the signal left unblocked, the jump needs no system call to restore the mask.
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaction(SIGBUS, &action, &host_action);
}

}  // namespace

bool survives_bus_error(const std::function<void()>& read) {
  static std::once_flag installed;
  std::call_once(installed, install_handler);

  sigjmp_buf here;
  if (sigsetjmp(here, 0) != 0) {
    landing = nullptr;
    return false;
  }
  landing = &here;
  read();
  landing = nullptr;
  return true;
}

}  // namespace tensomics
