#include "base/check_finding.h"

#include "base/abi_bridge.h"

namespace davit {

OwnedFinding OwnedFinding::From(const DavitCheckFinding* raw) {
  const auto own = [](const char* characters) { return std::string(OrEmpty(characters)); };
  const DavitCheckFinding whole = ReadDescriptor(raw);
  OwnedFinding finding = {.kind = own(whole.kind),
                          .kernel = own(whole.kernel),
                          .message = own(whole.message),
                          .text = own(whole.text),
                          .space = own(whole.space),
                          .variable = own(whole.variable),
                          .count = whole.count};
  if (whole.has_index != 0) finding.index = whole.index;
  for (uint32_t position = 0; position < whole.site_count; ++position) {
    const DavitCheckSite site = ReadDescriptor(ElementAt(whole.sites, whole.site_stride, position));
    finding.sites.push_back({.file = own(site.file),
                             .line = site.line,
                             .source = own(site.source),
                             .instruction = own(site.instruction),
                             .action = own(site.action),
                             .workgroup = std::to_array(site.workgroup),
                             .invocation = std::to_array(site.invocation)});
  }
  return finding;
}

void OwnedFinding::Deliver(void (*sink)(void*, const DavitCheckFinding*), void* context,
                           const char* json) const {
  std::vector<DavitCheckSite> lent;
  lent.reserve(sites.size());
  for (const Site& site : sites) {
    lent.push_back({.size = sizeof(DavitCheckSite),
                    .line = site.line,
                    .file = site.file.c_str(),
                    .source = site.source.c_str(),
                    .instruction = site.instruction.c_str(),
                    .action = site.action.c_str(),
                    .workgroup = {site.workgroup[0], site.workgroup[1], site.workgroup[2]},
                    .invocation = {site.invocation[0], site.invocation[1], site.invocation[2]}});
  }
  const DavitCheckFinding raw = {.size = sizeof(DavitCheckFinding),
                                 .has_index = index ? 1U : 0U,
                                 .kind = kind.c_str(),
                                 .kernel = kernel.c_str(),
                                 .message = message.c_str(),
                                 .text = text.c_str(),
                                 .space = space.c_str(),
                                 .variable = variable.c_str(),
                                 .index = index.value_or(0),
                                 .count = count,
                                 .sites = lent.data(),
                                 .site_count = static_cast<uint32_t>(lent.size()),
                                 .site_stride = sizeof(DavitCheckSite),
                                 .json = json};
  sink(context, &raw);
}

}  // namespace davit
