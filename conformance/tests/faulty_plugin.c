// The plugin at $DAVIT_SOUND_PLUGIN, with the one fault that $DAVIT_FAULT names. The suite must
// catch each.

#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "davit/abi.h"

static const DavitApi* sound;
static DavitApi faulty;

static DavitError* read_one_bit_wrong(DavitQueue queue, const DavitBufferRange* source,
                                      void* target) {
  DavitError* error = sound->queue_read(queue, source, target);
  if (error == NULL && source->size != 0) ((uint8_t*)target)[source->size - 1] ^= 1;
  return error;
}

static void keep_error(DavitError* error) { (void)error; }

// Refuses every kernel as unimplemented, with the message in $DAVIT_REFUSAL.
static DavitError* refuse_pipeline(DavitDevice device, const DavitPipelineDesc* desc,
                                   DavitPipeline* pipeline) {
  static DavitError refusal = {sizeof(DavitError), DAVIT_UNIMPLEMENTED, NULL, keep_error};
  (void)device;
  (void)desc;
  (void)pipeline;
  refusal.message = getenv("DAVIT_REFUSAL");
  return &refusal;
}

// With a signal that leaves no core file.
static DavitError* crash(DavitQueue queue, const DavitBufferRange* source, void* target) {
  raise(SIGKILL);
  return sound->queue_read(queue, source, target);
}

const DavitApi* davit_plugin(void) {
  if (sound != NULL) return &faulty;
  const char* fault = getenv("DAVIT_FAULT");
  void* library = dlopen(getenv("DAVIT_SOUND_PLUGIN"), RTLD_NOW | RTLD_LOCAL);
  void* symbol = library == NULL ? NULL : dlsym(library, DAVIT_PLUGIN_SYMBOL);
  if (fault == NULL || symbol == NULL) return NULL;
  const DavitApi* (*entry)(void) = NULL;
  memcpy((void*)&entry, (const void*)&symbol, sizeof(entry));
  sound = entry();
  faulty = *sound;
  if (strcmp(fault, "read") == 0) faulty.queue_read = read_one_bit_wrong;
  if (strcmp(fault, "refuse") == 0) faulty.pipeline_create = refuse_pipeline;
  if (strcmp(fault, "crash") == 0) faulty.queue_read = crash;
  return &faulty;
}
