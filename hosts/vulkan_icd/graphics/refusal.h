// How the driver answers whatever draws, or touches an image's texels.

#ifndef DAVIT_HOSTS_VULKAN_ICD_GRAPHICS_REFUSAL_H_
#define DAVIT_HOSTS_VULKAN_ICD_GRAPHICS_REFUSAL_H_

namespace davit::icd {

[[noreturn]] void RefuseGraphics();

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_GRAPHICS_REFUSAL_H_
