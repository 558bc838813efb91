#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <string>
#include <thread>

#include "bindings/functions.h"
#include "bindings/job.h"
#include "storage/sparse_rows.h"

namespace tensomics {
namespace {

// Jobs share the file, so closing the handle never pulls it from under one.
using FileHandle = std::shared_ptr<const MappedFile>;

constexpr napi_type_tag kFileTag = {0x74656e736f6d6963, 0x6d617070656446};
constexpr size_t kMostColumns = size_t{1} << 26;
constexpr size_t kLargestOffset = size_t{1} << 52;

FileHandle& handle_in(const Request& request) {
  const Napi::Value value = request.value("file");
  require(value.IsExternal() && value.As<Napi::External<FileHandle>>().CheckTypeTag(&kFileTag),
          "a handle from mapFile");
  return *value.As<Napi::External<FileHandle>>().Data();
}

std::span<std::byte> read_values(const Request& request, bool single_precision) {
  return request.bytes("values", single_precision ? napi_float32_array : napi_float64_array);
}

SparseArrays read_sparse(const Request& request, bool single_precision) {
  return {request.has("pointers") ? request.integers("pointers") : std::span<int32_t>(),
          request.integers("indices"), read_values(request, single_precision), single_precision};
}

Storage read_storage(const Request& request) {
  Storage storage;
  storage.rows = request.integer("rows");
  storage.columns = request.integer("columns", 1, kMostColumns);
  storage.single_precision = request.flag("singlePrecision");
  storage.column_major = request.flag("columnMajor");
  if (request.has("file")) {
    storage.file = handle_in(request);
    if (!storage.file) throw Failure("DATASET_CLOSED", "The dataset has been closed.");
    storage.offset = request.integer("offset", 0, kLargestOffset);
  } else {
    storage.memory = read_values(request, storage.single_precision);
    if (request.has("pointers")) {
      storage.pointers = request.integers("pointers");
      storage.indices = request.integers("indices");
      require(storage.is_sparse(), "pointers");
    }
  }
  return storage;
}

}  // namespace

Block read_block(const Request& block) {
  Block view{read_storage(block.child("storage")),
             block.indices("rowIndex"),
             block.indices("columnIndex"),
             block.optional_doubles("fill"),
             block.optional_doubles("center"),
             block.optional_doubles("scale"),
             block.optional_doubles("weight"),
             block.optional_doubles("shift"),
             block.optional_doubles("coefficients"),
             block.optional_doubles("design"),
             {}};
  view.prepare();
  return view;
}

Napi::Value js::map_file(const Request& request) {
  auto handle = std::make_unique<FileHandle>(std::make_shared<const MappedFile>(
      static_cast<int>(request.integer("descriptor")), request.text("name")));
  auto external = Napi::External<FileHandle>::New(
      request.env(), handle.get(), [](Napi::Env, FileHandle* collected) { delete collected; });
  (void)handle.release();
  external.TypeTag(&kFileTag);
  return external;
}

Napi::Value js::exchange_paths(const Request& request) {
  const std::string first = request.text("first");
  const std::string second = request.text("second");
#ifdef __APPLE__
  const bool done = renamex_np(first.c_str(), second.c_str(), RENAME_SWAP) == 0;
#else
  // glibc's own wrapper is newer than the oldest that we support.
  constexpr unsigned kExchange = 1U << 1U;
  const bool done =
      syscall(SYS_renameat2, AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), kExchange) == 0;
#endif
  return Napi::Boolean::New(request.env(), done);
}

Napi::Value js::descriptor_of(const Request& request) {
  const FileHandle& file = handle_in(request);
  require(file != nullptr, "an open file");
  return Napi::Number::New(request.env(), file->descriptor());
}

Napi::Value js::close_file(const Request& request) {
  // To free a temporary file's pages takes the kernel about 0.1 s a gigabyte.
  constexpr size_t kSlowToClose = size_t{64} << 20;
  FileHandle file = std::move(handle_in(request));
  if (file && file->size() >= kSlowToClose) {
    std::thread([last = std::move(file)]() mutable { last.reset(); }).detach();
  }
  return request.env().Undefined();
}

Napi::Value js::group_by_row(const Request& request) {
  const bool single_precision = request.flag("singlePrecision");
  return start_job(request,
                   tensomics::group_by_row(request.integers("rowOfEntry"),
                                           read_sparse(request.child("entries"), single_precision),
                                           read_sparse(request.child("out"), single_precision)));
}

Napi::Value js::merge_repeats(const Request& request) {
  const SparseArrays matrix = read_sparse(request, request.flag("singlePrecision"));
  return start_job(request,
                   tensomics::merge_repeats(matrix, request.integer("columns", 1, kMostColumns),
                                            request.integers("unmerged")));
}

Napi::Value js::advise_large(const Request& request) {
  prefer_huge_pages(request.bytes("bytes", napi_uint8_array));
  return request.env().Undefined();
}

}  // namespace tensomics
