#include <sys/mman.h>

#include <memory>

#include "bindings/functions.h"

namespace tensomics {
namespace {

// Jobs share the file, so closing the handle never pulls it from under one.
using FileHandle = std::shared_ptr<const MappedFile>;

constexpr napi_type_tag kFileTag = {0x74656e736f6d6963, 0x6d617070656446};
constexpr size_t kLargestOffset = size_t{1} << 52;

FileHandle& handle_in(const Request& request) {
  const Napi::Value value = request.value("file");
  require(value.IsExternal() && value.As<Napi::External<FileHandle>>().CheckTypeTag(&kFileTag),
          "a handle from mapFile");
  return *value.As<Napi::External<FileHandle>>().Data();
}

Storage read_storage(const Request& request) {
  Storage storage;
  storage.rows = request.integer("rows");
  storage.columns = request.integer("columns");
  storage.single_precision = request.flag("singlePrecision");
  storage.column_major = request.flag("columnMajor");
  if (request.has("file")) {
    storage.file = handle_in(request);
    if (!storage.file) throw Failure("DATASET_CLOSED", "The dataset has been closed.");
    storage.offset = request.integer("offset", 0, kLargestOffset);
  } else {
    storage.memory =
        request.bytes("values", storage.single_precision ? napi_float32_array : napi_float64_array);
  }
  return storage;
}

}  // namespace

Block read_block(const Request& block) {
  const auto optional = [&](const char* name) {
    return block.has(name) ? block.doubles(name) : std::span<double>();
  };
  Block view{read_storage(block.child("storage")),
             block.indices("rowIndex"),
             block.indices("columnIndex"),
             optional("fill"),
             optional("center"),
             optional("scale"),
             optional("shift")};
  view.validate();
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

Napi::Value js::close_file(const Request& request) {
  handle_in(request).reset();
  return request.env().Undefined();
}

Napi::Value js::advise_large(const Request& request) {
  [[maybe_unused]] const std::span<std::byte> bytes = request.bytes("bytes", napi_uint8_array);
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePage = size_t{2} << 20;
  void* start = bytes.data();
  size_t size = bytes.size();
  if (std::align(kHugePage, kHugePage, start, size) != nullptr) {
    madvise(start, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
  return request.env().Undefined();
}

}  // namespace tensomics
