// Fences, events and semaphores.

#ifndef DAVIT_HOSTS_VULKAN_ICD_WORK_SYNC_H_
#define DAVIT_HOSTS_VULKAN_ICD_WORK_SYNC_H_

#include <cstdint>

#include "hosts/vulkan_icd/object.h"
#include "hosts/vulkan_icd/work/gauge.h"

namespace davit::icd {

// The gauges of these two are 1 when they are signalled, and otherwise 0.
struct Fence : Object<Fence, VkFence> {
  explicit Fence(bool signalled) : gauge(signalled ? 1 : 0) {}
  Gauge gauge;
};

struct Event : Object<Event, VkEvent> {
  Gauge gauge;
};

// A binary one has no state: its signal is submitted before its wait, and the queue keeps that
// order.
struct Semaphore : Object<Semaphore, VkSemaphore> {
  Semaphore(bool timeline, uint64_t value) : is_timeline(timeline), gauge(value) {}
  bool is_timeline;
  Gauge gauge;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_WORK_SYNC_H_
