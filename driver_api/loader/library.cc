#include "driver_api/loader/library.h"

#include <dlfcn.h>
#include <elf.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <system_error>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/abi_bridge.h"
#include "base/checked.h"
#include "base/status.h"
#include "driver_api/errors.h"

namespace davit::driver {
namespace {

template <typename Record>
bool ReadRecord(std::ifstream& file, uint64_t offset, Record& record) {
  file.seekg(static_cast<std::streamoff>(offset));
  return file.read(reinterpret_cast<char*>(&record), sizeof(record)).good();
}

bool HoldsAllItsParts(std::ifstream& file, uint64_t size) {
  Elf64_Ehdr header = {};
  if (!ReadRecord(file, 0, header)) return false;
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return true;  // dlopen says what it is.
  if (SaturatingAdd(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize) > size)
    return false;
  for (uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment = {};
    if (!ReadRecord(file, header.e_phoff + index * header.e_phentsize, segment) ||
        SaturatingAdd(segment.p_offset, segment.p_filesz) > size) {
      return false;
    }
  }
  return true;
}

// dlopen maps a truncated library without complaint, and the process then dies of SIGBUS.
absl::Status CheckLibraryFile(const std::string& path) {
  std::error_code failure;
  const std::filesystem::file_status status = std::filesystem::status(path, failure);
  if (failure) return absl::ErrnoToStatus(failure.value(), "cannot open the plugin");
  if (!std::filesystem::is_regular_file(status)) {
    return Invalid("is not a file; give the path of a plugin, such as libdavit_null.so");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, "cannot open the plugin");
  uint32_t magic = 0;
  if (!ReadRecord(file, 0, magic) || std::memcmp(&magic, ELFMAG, SELFMAG) != 0) {
    return Invalid("is not a shared library, so it is not a Davit plugin");
  }
  if (!HoldsAllItsParts(file, std::filesystem::file_size(path, failure))) {
    return Invalid("the library is truncated; build or copy it again");
  }
  return absl::OkStatus();
}

absl::Status CheckRequiredFunctions(const DavitApi& table) {
#define DAVIT_FUNCTION(name) std::pair(#name, table.name != nullptr)
  for (const auto& [name, present] :
       {DAVIT_FUNCTION(backend_open), DAVIT_FUNCTION(backend_close), DAVIT_FUNCTION(backend_info),
        DAVIT_FUNCTION(device_count), DAVIT_FUNCTION(device_info), DAVIT_FUNCTION(device_open),
        DAVIT_FUNCTION(device_close), DAVIT_FUNCTION(buffer_create), DAVIT_FUNCTION(buffer_destroy),
        DAVIT_FUNCTION(pipeline_create), DAVIT_FUNCTION(pipeline_destroy),
        DAVIT_FUNCTION(queue_create), DAVIT_FUNCTION(queue_destroy), DAVIT_FUNCTION(queue_submit),
        DAVIT_FUNCTION(queue_wait), DAVIT_FUNCTION(queue_write), DAVIT_FUNCTION(queue_read)}) {
    if (!present) {
      return absl::FailedPreconditionError(
          absl::StrCat("the plugin's table lacks ", name, ", which every plugin must have"));
    }
  }
#undef DAVIT_FUNCTION
  return absl::OkStatus();
}

absl::StatusOr<DavitApi> CheckTable(const DavitApi* table) {
  if (table == nullptr) return absl::FailedPreconditionError(DAVIT_PLUGIN_SYMBOL " gave no table");
  if (table->abi_major != DAVIT_ABI_MAJOR) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "the plugin has ABI major %d, but this libdavit has ABI major %d; rebuild the plugin "
        "against this Davit",
        table->abi_major, DAVIT_ABI_MAJOR));
  }
  constexpr size_t kRequiredBytes = offsetof(DavitApi, dispatch);
  if (table->size < kRequiredBytes || table->size % sizeof(void*) != 0) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "the plugin's table has %d bytes, but the required functions take %d; set its size to "
        "sizeof(DavitApi)",
        table->size, kRequiredBytes));
  }
  const DavitApi copy = ReadDescriptor(table);
  DAVIT_RETURN_IF_ERROR(CheckRequiredFunctions(copy));
  return copy;
}

absl::StatusOr<DavitApi> LoadTable(const std::string& path) {
  DAVIT_RETURN_IF_ERROR(CheckLibraryFile(path));
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return Invalid("cannot be loaded: %s", OrEmpty(dlerror()));
  void* entry = dlsym(library, DAVIT_PLUGIN_SYMBOL);
  if (entry == nullptr) {
    dlclose(library);
    return Invalid("is not a Davit plugin: it does not export " DAVIT_PLUGIN_SYMBOL);
  }
  return CheckTable(reinterpret_cast<decltype(&davit_plugin)>(entry)());
}

}  // namespace

absl::StatusOr<DavitApi> LoadPlugin(const std::string& path) {
  absl::StatusOr<DavitApi> table = LoadTable(path);
  if (!table.ok()) return At(path, table.status());
  return table;
}

}  // namespace davit::driver
