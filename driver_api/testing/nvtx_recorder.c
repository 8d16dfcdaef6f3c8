// A profiler for NVTX_INJECTION64_PATH, which prints what it is told to standard error.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static char domain_name[64];

static nvtxDomainHandle_t CreateDomain(const char* name) {
  snprintf(domain_name, sizeof(domain_name), "%s", name);
  return (nvtxDomainHandle_t)domain_name;
}

static int Push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  fprintf(stderr, "<%s:%s|", (const char*)domain, event->message.ascii);
  return 0;
}

static int Pop(nvtxDomainHandle_t domain) {
  (void)domain;
  fputs(">", stderr);
  return 0;
}

static void Mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  fprintf(stderr, "[%s:%s]", (const char*)domain, event->message.ascii);
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const NvtxExportTableCallbacks* callbacks = get_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table = NULL;
  unsigned int size = 0;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size)) return 0;
  *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)CreateDomain;
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)Push;
  *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)Pop;
  *table[NVTX_CBID_CORE2_DomainMarkEx] = (NvtxFunctionPointer)Mark;
  return 1;
}
