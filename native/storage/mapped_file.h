#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>

namespace tensomics {

// A read-only file. Whatever happens to it on disk, a read gives data or a Failure.
class MappedFile {
 public:
  // Duplicates the descriptor. The name is for messages.
  MappedFile(int descriptor, std::string name);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  [[nodiscard]] size_t size() const { return stamp_.size; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

  // For long runs. Copying from the page cache is faster than mapping its pages and leaves
  // nothing resident.
  void copy(size_t offset, size_t bytes, void* destination) const;

  // For scattered reads. `read` gets the file's first byte; it is abandoned midway if the file
  // has shrunk, so it must own nothing that needs a destructor.
  void visit(const std::function<void(const std::byte*)>& read) const;

  // Tells of bytes visited that this pass will not need again.
  void retire(size_t bytes) const;
  // At the end of a pass.
  void release_retired() const;
  void check_unchanged() const;

 private:
  struct Stamp {
    size_t size = 0;
    long long modified_nanoseconds = 0;
    bool operator==(const Stamp&) const = default;
  };

  void release_pages() const;
  [[nodiscard]] Stamp stamp(int descriptor) const;
  [[noreturn]] void fail_changed() const;
  [[noreturn]] void fail_system(int error) const;

  std::string name_;
  Stamp stamp_;
  int descriptor_ = -1;
  void* mapping_ = nullptr;
  mutable std::atomic<size_t> retired_{0};
};

}  // namespace tensomics
