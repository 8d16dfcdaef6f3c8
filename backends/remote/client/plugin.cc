#include <exception>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include "backends/remote/client/calls.h"
#include "backends/remote/client/process.h"
#include "davit/abi.h"
#include "davit/abi_remedy.h"
#include "davit/error.hpp"

namespace davit::remote::client {
namespace {

DavitError* OutOfMemory() {
  static DavitError error = {sizeof(DavitError), DAVIT_RESOURCE_EXHAUSTED,
                             "remote: the host is out of memory", [](DavitError*) {}};
  return &error;
}

DavitError* NewError(Code code, const char* message) {
  struct Owned : DavitError {
    std::string text;
  };
  try {
    auto error = std::make_unique<Owned>();
    error->text = message;
    error->size = sizeof(DavitError);
    error->code = static_cast<uint32_t>(code);
    error->message = error->text.c_str();
    error->destroy = [](DavitError* self) {
      std::unique_ptr<Owned>(static_cast<Owned*>(self)).reset();
    };
    return error.release();
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

// For the few functions that a forked child may call.
template <auto kFunction, typename... Arguments>
DavitError* Anywhere(Arguments... arguments) {
  try {
    kFunction(arguments...);
    return nullptr;
  } catch (const Error& error) {
    return NewError(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  } catch (const std::exception& error) {
    return NewError(Code::kInternal, error.what());
  }
}

template <auto kFunction, typename... Arguments>
DavitError* Entry(Arguments... arguments) {
  return IsForkedChild() ? Anywhere<RefuseInForkedChild>() : Anywhere<kFunction>(arguments...);
}

// Asking does not connect. A server whose backend cannot compile says so when it is asked to.
void GetExtension(DavitBackend /*handle*/, const char* name, const void** result) {
  static constexpr DavitCompileExtension kCompile = {.size = sizeof(DavitCompileExtension),
                                                     .compile = Entry<Compile>,
                                                     .warm = Entry<Warm>,
                                                     .report = Entry<Report>};
  static constexpr DavitRemedyExtension kRemedy = {.size = sizeof(DavitRemedyExtension),
                                                   .remedy = Entry<GetRemedy>};
  *result = nullptr;
  if (std::string_view(name) == DAVIT_EXTENSION_COMPILE) *result = &kCompile;
  if (std::string_view(name) == DAVIT_EXTENSION_REMEDY) *result = &kRemedy;
}

constexpr DavitApi kTable = {
    .size = sizeof(DavitApi),
    .abi_major = DAVIT_ABI_MAJOR,
    .abi_minor = DAVIT_ABI_MINOR,
    .backend_open = Anywhere<OpenBackend>,
    .backend_close = Anywhere<CloseBackend>,
    .backend_info = Anywhere<GetBackendInfo>,
    .get_extension = Anywhere<GetExtension>,
    .device_count = Entry<CountDevices>,
    .device_info = Entry<GetDeviceInfo>,
    .device_open = Entry<OpenDevice>,
    .device_close = Anywhere<CloseDevice>,
    .device_counters = Entry<GetCounters>,
    .buffer_create = Entry<CreateBuffer>,
    .buffer_destroy = Anywhere<DestroyBuffer>,
    .buffer_info = Entry<GetBufferInfo>,
    .pipeline_create = Entry<CreatePipeline>,
    .pipeline_destroy = Anywhere<DestroyPipeline>,
    .pipeline_info = Entry<GetPipelineInfo>,
    .queue_create = Entry<CreateQueue>,
    .queue_destroy = Anywhere<DestroyQueue>,
    .queue_submit = Entry<Submit>,
    .queue_wait = Entry<Wait>,
    .queue_write = Entry<Write>,
    .queue_read = Entry<Read>,
    .dispatch = Entry<Dispatch>,
    .device_budget = Entry<GetBudget>,
    .device_trim = Entry<TrimDevice>,
    .pipeline_residency = Entry<GetResidency>,
    .list_prepare = Entry<PrepareList>,
    .list_update = Entry<UpdateList>,
    .list_destroy = Anywhere<DestroyList>,
    .pipeline_variable = Entry<GetVariable>,
    .device_findings = Entry<TakeFindings>,
};

}  // namespace
}  // namespace davit::remote::client

const DavitApi* davit_plugin() {
  davit::remote::client::WatchForForks();
  return &davit::remote::client::kTable;
}
