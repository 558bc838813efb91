#include "storage/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "runtime/failure.h"
#include "storage/bus_guard.h"

namespace tensomics {

MappedFile::MappedFile(int descriptor, std::string name)
    : name_(std::move(name)), stamp_(stamp(descriptor)) {
  require(size() > 0, "a regular file that is not empty");
  mapping_ = mmap(nullptr, size(), PROT_READ, MAP_SHARED, descriptor, 0);
  if (mapping_ == MAP_FAILED) fail_system(errno);
  descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (descriptor_ < 0) {
    const int error = errno;
    munmap(mapping_, size());
    fail_system(error);
  }
}

MappedFile::~MappedFile() {
  munmap(mapping_, size());
  close(descriptor_);
}

void MappedFile::copy(size_t offset, size_t bytes, void* destination) const {
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = pread(descriptor_, static_cast<std::byte*>(destination) + done,
                                bytes - done, static_cast<off_t>(offset + done));
    if (count == 0) fail_changed();
    if (count < 0 && errno != EINTR) fail_system(errno);
    if (count > 0) done += static_cast<size_t>(count);
  }
}

void MappedFile::visit(const std::function<void(const std::byte*)>& read) const {
  if (!survives_bus_error([&] { read(static_cast<const std::byte*>(mapping_)); })) fail_changed();
}

void MappedFile::retire(size_t bytes) const {
  constexpr size_t kResidentBytes = size_t{64} << 20;
  const size_t before = retired_.fetch_add(bytes);
  if (before / kResidentBytes != (before + bytes) / kResidentBytes) release_pages();
}

void MappedFile::release_retired() const {
  if (retired_.exchange(0) > 0) release_pages();
}

void MappedFile::release_pages() const { madvise(mapping_, size(), MADV_DONTNEED); }

void MappedFile::check_unchanged() const {
  if (stamp(descriptor_) != stamp_) fail_changed();
}

MappedFile::Stamp MappedFile::stamp(int descriptor) const {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) fail_system(errno);
#ifdef __APPLE__
  const timespec modified = status.st_mtimespec;
#else
  const timespec modified = status.st_mtim;
#endif
  return {static_cast<size_t>(status.st_size), modified.tv_sec * 1000000000LL + modified.tv_nsec};
}

void MappedFile::fail_changed() const {
  throw Failure("INPUT_CHANGED", name_ + " changed on disk after it was opened.");
}

void MappedFile::fail_system(int error) const {
  throw Failure("READ_FAILED", name_ + ": " + std::generic_category().message(error) + ".");
}

}  // namespace tensomics
