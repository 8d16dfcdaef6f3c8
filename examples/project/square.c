// A first host in C: runs square.comp on the backend in $DAVIT_BACKEND, or the best one.

#include <davit/davit.h>
#include <stdio.h>
#include <stdlib.h>

static void check(DavitError* error) {
  if (!error) return;
  (void)fprintf(stderr, "%s\n", error->message);
  error->destroy(error);
  exit(1);
}

int main(void) {
  const DavitApi* api = davit_api();
  DavitBackend backend = NULL;
  check(api->backend_open(NULL, &backend));
  const DavitDeviceDesc which = {.size = sizeof which, .ordinal = DAVIT_DEFAULT_DEVICE};
  DavitDevice device = NULL;
  check(api->device_open(backend, &which, &device));

  const DavitProgramDesc file = {.size = sizeof file, .path = "square.comp"};
  const DavitProgram* program = NULL;
  check(davit_program_create(&file, &program));
  const DavitKernel kernel = {
      .size = sizeof kernel, .format = program->format, .code = program->code};
  const DavitPipelineDesc desc = {.size = sizeof desc, .kernel = &kernel};
  DavitPipeline pipeline = NULL;
  check(api->pipeline_create(device, &desc, &pipeline));

  const int x[] = {1, 2, 3};
  int y[3] = {0};
  const DavitLaunchPlan launch = {
      .size = sizeof launch, .element_count = 3, .fixpoint_iterations = 1};
  const DavitDispatch work = {.size = sizeof work,
                              .input_count = 1,
                              .output_count = 1,
                              .pipeline = pipeline,
                              .launch = &launch,
                              .inputs = &(DavitBytes){x, sizeof x},
                              .outputs = &(DavitMutableBytes){y, sizeof y}};
  check(api->dispatch(device, &work, 1, sizeof work));
  printf("%d %d %d\n", y[0], y[1], y[2]);

  check(api->pipeline_destroy(pipeline));
  davit_program_destroy(program);
  check(api->device_close(device));
  check(api->backend_close(backend));
}
