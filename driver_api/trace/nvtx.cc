#include "driver_api/trace/nvtx.h"

#ifdef DAVIT_HAS_NVTX

#include <nvtx3/nvToolsExt.h>
#include <sys/auxv.h>

namespace davit::driver::trace::nvtx {
namespace {

// Null without a profiler. NVTX loads whatever library the environment names, which a privileged
// process must not allow.
nvtxDomainHandle_t Domain() {
  static const nvtxDomainHandle_t domain =
      getauxval(AT_SECURE) != 0 ? nullptr : nvtxDomainCreateA("davit");
  return domain;
}

nvtxEventAttributes_t Named(const char* name) {
  nvtxEventAttributes_t attributes = {};
  attributes.version = NVTX_VERSION;
  attributes.size = sizeof(attributes);
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  return attributes;
}

}  // namespace

bool IsAttached() { return Domain() != nullptr; }

void Push(const char* name) {
  const nvtxEventAttributes_t attributes = Named(name);
  if (IsAttached()) nvtxDomainRangePushEx(Domain(), &attributes);
}

void Pop() {
  if (IsAttached()) nvtxDomainRangePop(Domain());
}

void Mark(const char* name) {
  const nvtxEventAttributes_t attributes = Named(name);
  if (IsAttached()) nvtxDomainMarkEx(Domain(), &attributes);
}

}  // namespace davit::driver::trace::nvtx

#else

namespace davit::driver::trace::nvtx {

bool IsAttached() { return false; }
void Push(const char* /*name*/) {}
void Pop() {}
void Mark(const char* /*name*/) {}

}  // namespace davit::driver::trace::nvtx

#endif
