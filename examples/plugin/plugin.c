// A whole Davit backend in plain C: buffers from malloc, a queue that runs work as it is submitted,
// and one built-in kernel. See docs/writing-a-backend.md.
//
//   cc -shared -fPIC -fvisibility=hidden $(pkg-config --cflags davit) plugin.c -o libdavit_mine.so
//
// libdavit checks every argument first, and stands in for the optional functions, `dispatch` among
// them. What is left to check here is what only this plugin knows: the plan of its own kernel.

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "davit/abi.h"

// The ABI leaves it to a plugin to say what its handles point to.
struct DavitBackendObject {
  char unused;
};
struct DavitDeviceObject {
  char unused;
};
struct DavitPipelineObject {
  char unused;
};
struct DavitBufferObject {
  uint64_t size;
  unsigned char bytes[];
};
struct DavitQueueObject {
  pthread_mutex_t mutex;  // Any thread may use a queue, and its work must stay in order.
  DavitTicket last_ticket;
};

// These errors are static, so there is nothing to free.
static void KeepError(DavitError* error) { (void)error; }

#define RETURN_ERROR(code, message)                                                       \
  do {                                                                                    \
    static DavitError error = {sizeof(DavitError), code, "example: " message, KeepError}; \
    return &error;                                                                        \
  } while (0)

// Fills as much of a descriptor as its caller allocated. The caller's `size` stays.
static DavitError* Describe(void* target, const void* value, uint32_t value_size) {
  uint32_t size = 0;
  memcpy(&size, target, sizeof(size));
  memset(target, 0, size);
  memcpy(target, value, size < value_size ? size : value_size);
  memcpy(target, &size, sizeof(size));
  return NULL;
}

static DavitError* OpenBackend(const char* address, DavitBackend* backend) {
  static struct DavitBackendObject only;
  if (address[0] != '\0') RETURN_ERROR(DAVIT_INVALID_ARGUMENT, "this backend takes no address");
  *backend = &only;
  return NULL;
}

static DavitError* CloseBackend(DavitBackend backend) {
  (void)backend;
  return NULL;
}

static DavitError* GetBackendInfo(DavitBackend backend, DavitBackendInfo* info) {
  (void)backend;
  const DavitBackendInfo value = {.name = "example", .version = "1.0"};
  return Describe(info, &value, sizeof(value));
}

static DavitError* CountDevices(DavitBackend backend, uint32_t* count) {
  (void)backend;
  *count = 1;
  return NULL;
}

static DavitError* GetDeviceInfo(DavitBackend backend, uint32_t ordinal, DavitDeviceInfo* info) {
  (void)backend, (void)ordinal;
  static const char* const kCapabilities[] = {DAVIT_CAP_BUILTIN_KERNELS};
  const DavitDeviceInfo value = {
      .kind = DAVIT_DEVICE_CPU,
      .name = "Example device",
      .architecture = "host",
      .driver = "none",
      .capabilities = kCapabilities,
      .capability_count = 1,
      .compute_units = 1,
      .memory_bytes = UINT64_C(1) << 30,
      .max_buffer_bytes = UINT64_C(1) << 30,
      .max_grid = {UINT32_MAX, 1, 1},
      .max_workgroup_size = {1024, 1, 1},
      .max_workgroup_invocations = 1024,
      .max_parameter_bytes = 256,
      .max_bindings = 8,
      .subgroup_size = 1,
      .min_binding_alignment = 1,
  };
  return Describe(info, &value, sizeof(value));
}

static DavitError* OpenDevice(DavitBackend backend, const DavitDeviceDesc* desc,
                              DavitDevice* device) {
  (void)backend, (void)desc;
  static struct DavitDeviceObject only;
  *device = &only;
  return NULL;
}

static DavitError* CloseDevice(DavitDevice device) {
  (void)device;
  return NULL;
}

static DavitError* CreateBuffer(DavitDevice device, const DavitBufferDesc* desc,
                                DavitBuffer* buffer) {
  (void)device;
  DavitBuffer created = malloc(sizeof(struct DavitBufferObject) + desc->bytes);
  if (created == NULL) RETURN_ERROR(DAVIT_RESOURCE_EXHAUSTED, "out of memory for a buffer");
  created->size = desc->bytes;
  *buffer = created;
  return NULL;
}

// No work is ever pending, so none can still need the memory.
static DavitError* DestroyBuffer(DavitBuffer buffer) {
  free(buffer);
  return NULL;
}

// Not for an empty range, whose buffer may be null.
static unsigned char* StartOf(const DavitBufferRange* range) {
  return range->buffer->bytes + range->offset;
}

static const DavitBinding* BindingAt(const DavitBindingPlan* plan, size_t index) {
  return (const DavitBinding*)((const char*)plan->bindings + index * plan->binding_stride);
}

static DavitError* CreatePipeline(DavitDevice device, const DavitPipelineDesc* desc,
                                  DavitPipeline* pipeline) {
  (void)device;
  static struct DavitPipelineObject saxpy;
  const DavitBindingPlan* plan = desc->plan;
  if (strcmp(desc->kernel->entry_point, "saxpy") != 0) {
    RETURN_ERROR(DAVIT_NOT_FOUND, "there is no such built-in kernel; the only one is \"saxpy\"");
  }
  if (desc->kernel->specialization_count != 0) {
    RETURN_ERROR(DAVIT_INVALID_ARGUMENT, "saxpy has no specialisation constants");
  }
  if (plan->binding_count != 2 || (BindingAt(plan, 1)->access & DAVIT_ACCESS_WRITE) == 0 ||
      plan->parameter_bytes != sizeof(float)) {
    RETURN_ERROR(
        DAVIT_INVALID_ARGUMENT,
        "saxpy's plan has two bindings, x and then y, which it writes, and one float parameter");
  }
  *pipeline = &saxpy;
  return NULL;
}

static DavitError* DestroyPipeline(DavitPipeline pipeline) {
  (void)pipeline;
  return NULL;
}

// y = a * x + y, an element for each invocation that lies within both bindings.
static void Saxpy(const DavitLaunchPlan* launch, const DavitBufferRange* x,
                  const DavitBufferRange* y) {
  const uint64_t invocations = launch->grid[0] * launch->workgroup_size[0];
  const uint64_t elements = (x->size < y->size ? x->size : y->size) / sizeof(float);
  float a = 0;
  memcpy(&a, launch->parameters.data, sizeof(a));
  for (uint64_t index = 0; index < invocations && index < elements; ++index) {
    float x_value = 0;
    float y_value = 0;
    memcpy(&x_value, StartOf(x) + index * sizeof(float), sizeof(float));
    memcpy(&y_value, StartOf(y) + index * sizeof(float), sizeof(float));
    y_value += a * x_value;
    memcpy(StartOf(y) + index * sizeof(float), &y_value, sizeof(float));
  }
}

static void Fill(const DavitCommand* command) {
  unsigned char* target = StartOf(&command->target);
  for (uint64_t index = 0; index < command->target.size; ++index) {
    target[index] = (unsigned char)(command->pattern >> 8 * (index % command->pattern_bytes));
  }
}

static DavitError* CreateQueue(DavitDevice device, const DavitQueueDesc* desc, DavitQueue* queue) {
  (void)device, (void)desc;
  DavitQueue created = malloc(sizeof(struct DavitQueueObject));
  if (created == NULL) RETURN_ERROR(DAVIT_RESOURCE_EXHAUSTED, "out of memory for a queue");
  pthread_mutex_init(&created->mutex, NULL);
  created->last_ticket = 0;
  *queue = created;
  return NULL;
}

static DavitError* DestroyQueue(DavitQueue queue) {
  pthread_mutex_destroy(&queue->mutex);
  free(queue);
  return NULL;
}

// Every ticket is complete before it is returned, so there is never anything to wait for. The other
// kinds of command need capabilities that this plugin does not report.
static DavitError* Submit(DavitQueue queue, const DavitSubmission* submission,
                          DavitTicket* ticket) {
  pthread_mutex_lock(&queue->mutex);
  for (size_t index = 0; index < submission->command_count; ++index) {
    const DavitCommand* command = (const DavitCommand*)((const char*)submission->commands +
                                                        index * submission->command_stride);
    if (command->kind == DAVIT_COMMAND_DISPATCH) {
      Saxpy(command->launch, &command->bindings[0], &command->bindings[1]);
    } else if (command->kind == DAVIT_COMMAND_COPY) {
      memcpy(StartOf(&command->target), StartOf(&command->source), command->target.size);
    } else if (command->kind == DAVIT_COMMAND_FILL) {
      Fill(command);
    }
  }
  *ticket = ++queue->last_ticket;
  pthread_mutex_unlock(&queue->mutex);
  return NULL;
}

static DavitError* Wait(DavitQueue queue, DavitTicket ticket, uint64_t timeout_ns,
                        uint32_t* complete) {
  (void)queue, (void)ticket, (void)timeout_ns;
  *complete = 1;
  return NULL;
}

static DavitError* Write(DavitQueue queue, const DavitBufferRange* target, const void* source) {
  pthread_mutex_lock(&queue->mutex);
  if (target->size != 0) memcpy(StartOf(target), source, target->size);
  pthread_mutex_unlock(&queue->mutex);
  return NULL;
}

static DavitError* Read(DavitQueue queue, const DavitBufferRange* source, void* target) {
  pthread_mutex_lock(&queue->mutex);
  if (source->size != 0) memcpy(target, StartOf(source), source->size);
  pthread_mutex_unlock(&queue->mutex);
  return NULL;
}

const DavitApi* davit_plugin(void) {
  static const DavitApi kApi = {
      .size = sizeof(DavitApi),
      .abi_major = DAVIT_ABI_MAJOR,
      .abi_minor = DAVIT_ABI_MINOR,
      .backend_open = OpenBackend,
      .backend_close = CloseBackend,
      .backend_info = GetBackendInfo,
      .device_count = CountDevices,
      .device_info = GetDeviceInfo,
      .device_open = OpenDevice,
      .device_close = CloseDevice,
      .buffer_create = CreateBuffer,
      .buffer_destroy = DestroyBuffer,
      .pipeline_create = CreatePipeline,
      .pipeline_destroy = DestroyPipeline,
      .queue_create = CreateQueue,
      .queue_destroy = DestroyQueue,
      .queue_submit = Submit,
      .queue_wait = Wait,
      .queue_write = Write,
      .queue_read = Read,
  };
  return &kApi;
}
