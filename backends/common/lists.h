// DavitApi.list_prepare and list_update, over Device::Prepare.

#ifndef DAVIT_BACKENDS_COMMON_LISTS_H_
#define DAVIT_BACKENDS_COMMON_LISTS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "davit/abi.h"

namespace davit::backend {

absl::Status PrepareList(DavitDevice device, const DavitListDesc* desc, DavitList* list);
absl::Status UpdateList(DavitList list, const DavitListUpdate* updates, uint32_t count,
                        uint32_t stride);

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_LISTS_H_
