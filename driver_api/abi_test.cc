// The ABI as it was released. A plugin or host built then must work now, so a line here is never
// changed, but for the size of a descriptor that has grown: lines are only added.

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "davit/abi_remedy.h"
#include "davit/davit.h"

// From c_headers.c, which compiles the headers as C11.
extern "C" DavitLaunchPlan LaunchPlanFromC(void);

namespace davit {
namespace {

struct FrozenField {
  const char* name;
  size_t offset;
  size_t frozen_offset;
  size_t size;
  size_t frozen_size;
};

// NOLINTNEXTLINE(bugprone-sizeof-expression): some fields are pointers.
#define FIELD(name, offset, size) \
  {#name, offsetof(T, name), offset, sizeof(decltype(T::name)), size}

void ExpectFields(std::initializer_list<FrozenField> fields) {
  for (const FrozenField& field : fields) {
    EXPECT_EQ(field.offset, field.frozen_offset) << field.name;
    EXPECT_EQ(field.size, field.frozen_size) << field.name;
  }
}

TEST(FrozenAbi, Error) {
  using T = DavitError;
  EXPECT_EQ(sizeof(T), 24U);
  ExpectFields({FIELD(size, 0, 4), FIELD(code, 4, 4), FIELD(message, 8, 8), FIELD(destroy, 16, 8)});
}

TEST(FrozenAbi, Bytes) {
  using T = DavitBytes;
  EXPECT_EQ(sizeof(T), 16U);
  ExpectFields({FIELD(data, 0, 8), FIELD(size, 8, 8)});
}

TEST(FrozenAbi, MutableBytes) {
  using T = DavitMutableBytes;
  EXPECT_EQ(sizeof(T), 16U);
  ExpectFields({FIELD(data, 0, 8), FIELD(size, 8, 8)});
}

TEST(FrozenAbi, BufferRange) {
  using T = DavitBufferRange;
  EXPECT_EQ(sizeof(T), 24U);
  ExpectFields({FIELD(buffer, 0, 8), FIELD(offset, 8, 8), FIELD(size, 16, 8)});
}

TEST(FrozenAbi, BackendInfo) {
  using T = DavitBackendInfo;
  EXPECT_EQ(sizeof(T), 40U);
  ExpectFields({FIELD(size, 0, 4), FIELD(default_device, 4, 4), FIELD(name, 8, 8),
                FIELD(version, 16, 8), FIELD(path, 24, 8), FIELD(choice, 32, 8)});
}

TEST(FrozenAbi, DeviceInfo) {
  using T = DavitDeviceInfo;
  EXPECT_EQ(sizeof(T), 192U);
  ExpectFields({FIELD(size, 0, 4),
                FIELD(kind, 4, 4),
                FIELD(name, 8, 8),
                FIELD(architecture, 16, 8),
                FIELD(driver, 24, 8),
                FIELD(capabilities, 32, 8),
                FIELD(capability_count, 40, 4),
                FIELD(compute_units, 44, 4),
                FIELD(memory_bytes, 48, 8),
                FIELD(timestamp_period_ns, 56, 8),
                FIELD(max_buffer_bytes, 64, 8),
                FIELD(max_shared_bytes, 72, 8),
                FIELD(max_grid, 80, 24),
                FIELD(max_workgroup_size, 104, 12),
                FIELD(max_workgroup_invocations, 116, 4),
                FIELD(max_parameter_bytes, 120, 4),
                FIELD(max_bindings, 124, 4),
                FIELD(subgroup_size, 128, 4),
                FIELD(min_binding_alignment, 132, 4),
                FIELD(max_queue_priority, 136, 4),
                FIELD(attribute_count, 140, 4),
                FIELD(attributes, 144, 8),
                FIELD(uuid, 152, 8),
                FIELD(pci_address, 160, 8),
                FIELD(ptx_target, 168, 4),
                FIELD(reserved, 172, 4),
                FIELD(matrix_shapes, 176, 8),
                FIELD(matrix_shape_count, 184, 8)});
}

TEST(FrozenAbi, MatrixShape) {
  using T = DavitMatrixShape;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields({FIELD(m, 0, 4), FIELD(n, 4, 4), FIELD(k, 8, 4), FIELD(a_type, 12, 4),
                FIELD(b_type, 16, 4), FIELD(c_type, 20, 4), FIELD(result_type, 24, 4),
                FIELD(saturating, 28, 4)});
}

TEST(FrozenAbi, DeviceDesc) {
  using T = DavitDeviceDesc;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields({FIELD(size, 0, 4), FIELD(ordinal, 4, 4), FIELD(pipeline_cache_entries, 8, 8),
                FIELD(output_cache_bytes, 16, 8), FIELD(check, 24, 8)});
}

TEST(FrozenAbi, CheckDesc) {
  using T = DavitCheckDesc;
  EXPECT_EQ(sizeof(T), 24U);
  ExpectFields({FIELD(size, 0, 4), FIELD(ignored_count, 4, 4), FIELD(ignored, 8, 8),
                FIELD(step_budget, 16, 8)});
}

TEST(FrozenAbi, SourceFile) {
  using T = DavitSourceFile;
  EXPECT_EQ(sizeof(T), 24U);
  ExpectFields({FIELD(path, 0, 8), FIELD(text, 8, 16)});
}

TEST(FrozenAbi, CheckSite) {
  using T = DavitCheckSite;
  EXPECT_EQ(sizeof(T), 64U);
  ExpectFields({FIELD(size, 0, 4), FIELD(line, 4, 4), FIELD(file, 8, 8), FIELD(source, 16, 8),
                FIELD(instruction, 24, 8), FIELD(action, 32, 8), FIELD(workgroup, 40, 12),
                FIELD(invocation, 52, 12)});
}

TEST(FrozenAbi, CheckFinding) {
  using T = DavitCheckFinding;
  EXPECT_EQ(sizeof(T), 96U);
  ExpectFields({FIELD(size, 0, 4), FIELD(has_index, 4, 4), FIELD(kind, 8, 8), FIELD(kernel, 16, 8),
                FIELD(message, 24, 8), FIELD(text, 32, 8), FIELD(space, 40, 8),
                FIELD(variable, 48, 8), FIELD(index, 56, 8), FIELD(count, 64, 8),
                FIELD(sites, 72, 8), FIELD(site_count, 80, 4), FIELD(site_stride, 84, 4),
                FIELD(json, 88, 8)});
}

TEST(FrozenAbi, Counter) {
  using T = DavitCounter;
  EXPECT_EQ(sizeof(T), 16U);
  ExpectFields({FIELD(name, 0, 8), FIELD(value, 8, 8)});
}

TEST(FrozenAbi, BufferDesc) {
  using T = DavitBufferDesc;
  EXPECT_EQ(sizeof(T), 40U);
  ExpectFields({FIELD(size, 0, 4), FIELD(memory, 4, 4), FIELD(bytes, 8, 8), FIELD(imported, 16, 8),
                FIELD(release, 24, 8), FIELD(release_context, 32, 8)});
}

TEST(FrozenAbi, BufferInfo) {
  using T = DavitBufferInfo;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields({FIELD(size, 0, 4), FIELD(memory, 4, 4), FIELD(bytes, 8, 8),
                FIELD(host_pointer, 16, 8), FIELD(address, 24, 8)});
}

TEST(FrozenAbi, Binding) {
  using T = DavitBinding;
  EXPECT_EQ(sizeof(T), 88U);
  ExpectFields({FIELD(size, 0, 4), FIELD(role, 4, 4), FIELD(name, 8, 8), FIELD(set, 16, 4),
                FIELD(binding, 20, 4), FIELD(array_index, 24, 4), FIELD(access, 28, 4),
                FIELD(input_index, 32, 4), FIELD(output_index, 36, 4), FIELD(scalar_type, 40, 4),
                FIELD(alignment, 44, 4), FIELD(element_size, 48, 8), FIELD(fixed_bytes, 56, 8),
                FIELD(element_count, 64, 8), FIELD(aliases, 72, 8), FIELD(origin, 80, 8)});
}

TEST(FrozenAbi, Parameter) {
  using T = DavitParameter;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields({FIELD(size, 0, 4), FIELD(scalar_type, 4, 4), FIELD(name, 8, 8),
                FIELD(offset, 16, 4), FIELD(count, 20, 4), FIELD(stride, 24, 4),
                FIELD(position, 28, 4)});
}

TEST(FrozenAbi, BindingPlan) {
  using T = DavitBindingPlan;
  EXPECT_EQ(sizeof(T), 64U);
  ExpectFields({FIELD(size, 0, 4), FIELD(parameter_bytes, 4, 4), FIELD(bindings, 8, 8),
                FIELD(binding_count, 16, 4), FIELD(binding_stride, 20, 4), FIELD(parameters, 24, 8),
                FIELD(parameter_count, 32, 4), FIELD(parameter_stride, 36, 4),
                FIELD(workgroup_size, 40, 12), FIELD(workgroup_size_ids, 52, 12)});
}

TEST(FrozenAbi, LaunchPlan) {
  using T = DavitLaunchPlan;
  EXPECT_EQ(sizeof(T), 104U);
  ExpectFields({FIELD(size, 0, 4), FIELD(flags, 4, 4), FIELD(grid, 8, 24),
                FIELD(element_count, 32, 8), FIELD(workgroup_size, 40, 12),
                FIELD(fixpoint_iterations, 52, 4), FIELD(parameters, 56, 16),
                FIELD(shared_bytes, 72, 8), FIELD(changed_offset, 80, 8),
                FIELD(changed_slot, 88, 4), FIELD(feedback_count, 92, 4), FIELD(feedback, 96, 8)});
}

TEST(FrozenAbi, Specialization) {
  using T = DavitSpecialization;
  EXPECT_EQ(sizeof(T), 16U);
  ExpectFields({FIELD(id, 0, 4), FIELD(reserved, 4, 4), FIELD(bits, 8, 8)});
}

TEST(FrozenAbi, Kernel) {
  using T = DavitKernel;
  EXPECT_EQ(sizeof(T), 96U);
  ExpectFields({FIELD(size, 0, 4), FIELD(format, 4, 4), FIELD(code, 8, 16), FIELD(name, 24, 8),
                FIELD(entry_point, 32, 8), FIELD(specializations, 40, 8),
                FIELD(specialization_count, 48, 4), FIELD(reserved, 52, 4), FIELD(links, 56, 8),
                FIELD(arguments, 64, 8), FIELD(link_count, 72, 4), FIELD(argument_count, 76, 4),
                FIELD(sources, 80, 8), FIELD(source_count, 88, 8)});
}

TEST(FrozenAbi, PipelineDesc) {
  using T = DavitPipelineDesc;
  EXPECT_EQ(sizeof(T), 48U);
  ExpectFields({FIELD(size, 0, 4), FIELD(flags, 4, 4), FIELD(kernel, 8, 8), FIELD(plan, 16, 8),
                FIELD(output_cache_mode, 24, 4), FIELD(output_cache_entries, 28, 4),
                FIELD(output_cache_bytes, 32, 8), FIELD(sibling, 40, 8)});
}

TEST(FrozenAbi, PipelineInfo) {
  using T = DavitPipelineInfo;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields({FIELD(size, 0, 4), FIELD(caches_outputs, 4, 4), FIELD(plan, 8, 8),
                FIELD(static_shared_bytes, 16, 8), FIELD(max_workgroup_invocations, 24, 4),
                FIELD(reserved, 28, 4)});
}

TEST(FrozenAbi, CompileDesc) {
  using T = DavitCompileDesc;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields({FIELD(size, 0, 4), FIELD(reserved, 4, 4), FIELD(pipeline, 8, 8),
                FIELD(architecture, 16, 8), FIELD(emit, 24, 8)});
}

TEST(FrozenAbi, CompileExtension) {
  using T = DavitCompileExtension;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields({FIELD(size, 0, 4), FIELD(reserved, 4, 4), FIELD(compile, 8, 8), FIELD(warm, 16, 8),
                FIELD(report, 24, 8)});
}

TEST(FrozenAbi, RemedyExtension) {
  using T = DavitRemedyExtension;
  EXPECT_EQ(sizeof(T), 16U);
  ExpectFields({FIELD(size, 0, 4), FIELD(reserved, 4, 4), FIELD(remedy, 8, 8)});
}

TEST(FrozenAbi, CacheInfo) {
  using T = DavitCacheInfo;
  EXPECT_EQ(sizeof(T), 40U);
  ExpectFields({FIELD(size, 0, 4), FIELD(reserved, 4, 4), FIELD(folder, 8, 8),
                FIELD(budget_bytes, 16, 8), FIELD(entries, 24, 8), FIELD(bytes, 32, 8)});
  static_assert(std::is_same_v<decltype(davit_cache_info_create), DavitError*(const T**)>);
  static_assert(std::is_same_v<decltype(davit_cache_info_destroy), void(const T*)>);
  static_assert(std::is_same_v<decltype(davit_cache_clear), DavitError*()>);
  static_assert(std::is_same_v<decltype(davit_program_counters),
                               DavitError*(DavitCounter*, uint32_t, uint32_t*)>);
}

TEST(FrozenAbi, Dispatch) {
  using T = DavitDispatch;
  EXPECT_EQ(sizeof(T), 64U);
  ExpectFields({FIELD(size, 0, 4), FIELD(input_count, 4, 4), FIELD(output_count, 8, 4),
                FIELD(persistent_count, 12, 4), FIELD(pipeline, 16, 8), FIELD(launch, 24, 8),
                FIELD(inputs, 32, 8), FIELD(outputs, 40, 8), FIELD(persistent, 48, 8),
                FIELD(label, 56, 8)});
}

TEST(FrozenAbi, QueueDesc) {
  using T = DavitQueueDesc;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields({FIELD(size, 0, 4), FIELD(priority, 4, 4), FIELD(flags, 8, 4),
                FIELD(reserved, 12, 4), FIELD(stream, 16, 8), FIELD(label, 24, 8)});
}

TEST(FrozenAbi, Command) {
  using T = DavitCommand;
  EXPECT_EQ(sizeof(T), 104U);
  ExpectFields({FIELD(size, 0, 4), FIELD(kind, 4, 4), FIELD(pipeline, 8, 8), FIELD(launch, 16, 8),
                FIELD(bindings, 24, 8), FIELD(binding_count, 32, 4), FIELD(pattern_bytes, 36, 4),
                FIELD(pattern, 40, 8), FIELD(source, 48, 24), FIELD(target, 72, 24),
                FIELD(list, 96, 8)});
}

TEST(FrozenAbi, Wait) {
  using T = DavitWait;
  EXPECT_EQ(sizeof(T), 16U);
  ExpectFields({FIELD(queue, 0, 8), FIELD(ticket, 8, 8)});
}

TEST(FrozenAbi, Submission) {
  using T = DavitSubmission;
  EXPECT_EQ(sizeof(T), 40U);
  ExpectFields({FIELD(size, 0, 4), FIELD(command_count, 4, 4), FIELD(command_stride, 8, 4),
                FIELD(wait_count, 12, 4), FIELD(commands, 16, 8), FIELD(waits, 24, 8),
                FIELD(label, 32, 8)});
}

TEST(FrozenAbi, Feedback) {
  using T = DavitFeedback;
  EXPECT_EQ(sizeof(T), 8U);
  ExpectFields({FIELD(source_slot, 0, 4), FIELD(target_slot, 4, 4)});
}

TEST(FrozenAbi, MemoryBudget) {
  using T = DavitMemoryBudget;
  EXPECT_EQ(sizeof(T), 40U);
  ExpectFields({FIELD(size, 0, 4), FIELD(reserved, 4, 4), FIELD(total_bytes, 8, 8),
                FIELD(available_bytes, 16, 8), FIELD(used_bytes, 24, 8), FIELD(idle_bytes, 32, 8)});
}

TEST(FrozenAbi, QueueInfo) {
  using T = DavitQueueInfo;
  EXPECT_EQ(sizeof(T), 16U);
  ExpectFields({FIELD(size, 0, 4), FIELD(priority, 4, 4), FIELD(stream, 8, 8)});
}

TEST(FrozenAbi, ListDesc) {
  using T = DavitListDesc;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields({FIELD(size, 0, 4), FIELD(command_count, 4, 4), FIELD(command_stride, 8, 4),
                FIELD(reserved, 12, 4), FIELD(commands, 16, 8), FIELD(label, 24, 8)});
}

TEST(FrozenAbi, ListUpdate) {
  using T = DavitListUpdate;
  EXPECT_EQ(sizeof(T), 48U);
  ExpectFields({FIELD(size, 0, 4), FIELD(index, 4, 4), FIELD(launch, 8, 8), FIELD(bindings, 16, 8),
                FIELD(binding_count, 24, 4), FIELD(reserved, 28, 4), FIELD(source, 32, 8),
                FIELD(target, 40, 8)});
}

TEST(FrozenAbi, Api) {
  using T = DavitApi;
  EXPECT_EQ(sizeof(T), 256U);
  ExpectFields({FIELD(size, 0, 4),
                FIELD(abi_major, 4, 2),
                FIELD(abi_minor, 6, 2),
                FIELD(backend_open, 8, 8),
                FIELD(backend_close, 16, 8),
                FIELD(backend_info, 24, 8),
                FIELD(get_extension, 32, 8),
                FIELD(device_count, 40, 8),
                FIELD(device_info, 48, 8),
                FIELD(device_open, 56, 8),
                FIELD(device_close, 64, 8),
                FIELD(device_counters, 72, 8),
                FIELD(buffer_create, 80, 8),
                FIELD(buffer_destroy, 88, 8),
                FIELD(buffer_info, 96, 8),
                FIELD(pipeline_create, 104, 8),
                FIELD(pipeline_destroy, 112, 8),
                FIELD(pipeline_info, 120, 8),
                FIELD(queue_create, 128, 8),
                FIELD(queue_destroy, 136, 8),
                FIELD(queue_submit, 144, 8),
                FIELD(queue_wait, 152, 8),
                FIELD(queue_write, 160, 8),
                FIELD(queue_read, 168, 8),
                FIELD(dispatch, 176, 8),
                FIELD(device_budget, 184, 8),
                FIELD(device_trim, 192, 8),
                FIELD(pipeline_residency, 200, 8),
                FIELD(queue_info, 208, 8),
                FIELD(list_prepare, 216, 8),
                FIELD(list_update, 224, 8),
                FIELD(list_destroy, 232, 8),
                FIELD(pipeline_variable, 240, 8),
                FIELD(device_findings, 248, 8)});
}

TEST(FrozenAbi, ProgramDesc) {
  using T = DavitProgramDesc;
  EXPECT_EQ(sizeof(T), 104U);
  ExpectFields({FIELD(size, 0, 4), FIELD(language, 4, 4), FIELD(path, 8, 8), FIELD(source, 16, 16),
                FIELD(entry_point, 32, 8), FIELD(defines, 40, 8), FIELD(include_folders, 48, 8),
                FIELD(define_count, 56, 4), FIELD(include_folder_count, 60, 4),
                FIELD(spirv_version, 64, 4), FIELD(reserved, 68, 4), FIELD(options, 72, 8),
                FIELD(instances, 80, 8), FIELD(option_count, 88, 4), FIELD(instance_count, 92, 4),
                FIELD(architecture, 96, 8)});
}

TEST(FrozenAbi, Constant) {
  using T = DavitConstant;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields({FIELD(size, 0, 4), FIELD(id, 4, 4), FIELD(name, 8, 8), FIELD(default_bits, 16, 8),
                FIELD(scalar_type, 24, 4), FIELD(reserved, 28, 4)});
}

TEST(FrozenAbi, Program) {
  using T = DavitProgram;
  EXPECT_EQ(sizeof(T), 88U);
  ExpectFields({FIELD(size, 0, 4), FIELD(format, 4, 4), FIELD(code, 8, 16), FIELD(name, 24, 8),
                FIELD(entry_points, 32, 8), FIELD(constants, 40, 8),
                FIELD(entry_point_count, 48, 4), FIELD(constant_count, 52, 4),
                FIELD(constant_stride, 56, 4), FIELD(reserved, 60, 4), FIELD(variables, 64, 8),
                FIELD(variable_count, 72, 4), FIELD(variable_stride, 76, 4),
                FIELD(warnings, 80, 8)});
}

TEST(FrozenAbi, Module) {
  using T = DavitModule;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields(
      {FIELD(format, 0, 4), FIELD(reserved, 4, 4), FIELD(code, 8, 16), FIELD(name, 24, 8)});
}

TEST(FrozenAbi, Argument) {
  using T = DavitArgument;
  EXPECT_EQ(sizeof(T), 16U);
  ExpectFields({FIELD(kind, 0, 4), FIELD(source, 4, 4), FIELD(offset, 8, 4), FIELD(bytes, 12, 4)});
}

TEST(FrozenAbi, Variable) {
  using T = DavitVariable;
  EXPECT_EQ(sizeof(T), 24U);
  ExpectFields(
      {FIELD(size, 0, 4), FIELD(is_constant, 4, 4), FIELD(name, 8, 8), FIELD(bytes, 16, 8)});
}

TEST(FrozenAbi, Lint) {
  using T = DavitLint;
  EXPECT_EQ(sizeof(T), 16U);
  ExpectFields({FIELD(name, 0, 8), FIELD(level, 8, 4), FIELD(reserved, 12, 4)});
}

TEST(FrozenAbi, ReportDesc) {
  using T = DavitReportDesc;
  EXPECT_EQ(sizeof(T), 48U);
  ExpectFields({FIELD(size, 0, 4), FIELD(lint_count, 4, 4), FIELD(pipeline, 8, 8),
                FIELD(architecture, 16, 8), FIELD(lints, 24, 8), FIELD(shared_bytes, 32, 8),
                FIELD(workgroup_invocations, 40, 4), FIELD(reserved, 44, 4)});
}

TEST(FrozenAbi, Finding) {
  using T = DavitFinding;
  EXPECT_EQ(sizeof(T), 32U);
  ExpectFields({FIELD(size, 0, 4), FIELD(level, 4, 4), FIELD(lint, 8, 8), FIELD(origin, 16, 8),
                FIELD(message, 24, 8)});
}

TEST(FrozenAbi, Report) {
  using T = DavitReport;
  EXPECT_EQ(sizeof(T), 88U);
  ExpectFields({FIELD(size, 0, 4), FIELD(registers, 4, 4), FIELD(architecture, 8, 8),
                FIELD(static_shared_bytes, 16, 8), FIELD(local_bytes, 24, 8),
                FIELD(spill_store_bytes, 32, 8), FIELD(spill_load_bytes, 40, 8),
                FIELD(occupancy, 48, 8), FIELD(workgroup_invocations, 56, 4),
                FIELD(workgroups_per_compute_unit, 60, 4), FIELD(occupancy_limit, 64, 8),
                FIELD(findings, 72, 8), FIELD(finding_count, 80, 4), FIELD(finding_stride, 84, 4)});
}

static_assert(DAVIT_FORMAT_PTX == 3);
static_assert(DAVIT_FORMAT_CUBIN == 4);
static_assert(DAVIT_FORMAT_FATBIN == 5);
static_assert(DAVIT_FORMAT_CUDA == 6);
static_assert(DAVIT_LANGUAGE_CUDA == 5);
static_assert(DAVIT_LANGUAGE_PTX == 6);
static_assert(DAVIT_LANGUAGE_CUBIN == 7);
static_assert(DAVIT_LANGUAGE_FATBIN == 8);
static_assert(DAVIT_ARGUMENT_BINDING == 1);
static_assert(DAVIT_ARGUMENT_PARAMETER == 2);
static_assert(DAVIT_ARGUMENT_CONSTANT == 3);
static_assert(DAVIT_PIPELINE_PURE == 4);
static_assert(DAVIT_LINT_ALLOW == 1);
static_assert(DAVIT_LINT_WARN == 2);
static_assert(DAVIT_LINT_DENY == 3);
static_assert(DAVIT_OK == 0);
static_assert(DAVIT_CANCELLED == 1);
static_assert(DAVIT_UNKNOWN == 2);
static_assert(DAVIT_INVALID_ARGUMENT == 3);
static_assert(DAVIT_DEADLINE_EXCEEDED == 4);
static_assert(DAVIT_NOT_FOUND == 5);
static_assert(DAVIT_ALREADY_EXISTS == 6);
static_assert(DAVIT_PERMISSION_DENIED == 7);
static_assert(DAVIT_RESOURCE_EXHAUSTED == 8);
static_assert(DAVIT_FAILED_PRECONDITION == 9);
static_assert(DAVIT_ABORTED == 10);
static_assert(DAVIT_OUT_OF_RANGE == 11);
static_assert(DAVIT_UNIMPLEMENTED == 12);
static_assert(DAVIT_INTERNAL == 13);
static_assert(DAVIT_UNAVAILABLE == 14);
static_assert(DAVIT_DATA_LOSS == 15);
static_assert(DAVIT_UNAUTHENTICATED == 16);

static_assert(DAVIT_TYPE_MIXED == 0);
static_assert(DAVIT_TYPE_BOOL == 1);
static_assert(DAVIT_TYPE_INT8 == 2);
static_assert(DAVIT_TYPE_UINT8 == 3);
static_assert(DAVIT_TYPE_INT16 == 4);
static_assert(DAVIT_TYPE_UINT16 == 5);
static_assert(DAVIT_TYPE_INT32 == 6);
static_assert(DAVIT_TYPE_UINT32 == 7);
static_assert(DAVIT_TYPE_INT64 == 8);
static_assert(DAVIT_TYPE_UINT64 == 9);
static_assert(DAVIT_TYPE_FLOAT16 == 10);
static_assert(DAVIT_TYPE_FLOAT32 == 11);
static_assert(DAVIT_TYPE_FLOAT64 == 12);

static_assert(DAVIT_DEVICE_OTHER == 0);
static_assert(DAVIT_DEVICE_CPU == 1);
static_assert(DAVIT_DEVICE_GPU == 2);

static_assert(DAVIT_MEMORY_DEVICE == 0);
static_assert(DAVIT_MEMORY_HOST == 1);
static_assert(DAVIT_MEMORY_MANAGED == 2);

static_assert(DAVIT_ROLE_INPUT == 1);
static_assert(DAVIT_ROLE_OUTPUT == 2);
static_assert(DAVIT_ROLE_INPUT_OUTPUT == 3);
static_assert(DAVIT_ROLE_UNIFORM == 4);
static_assert(DAVIT_ROLE_SHARED == 5);
static_assert(DAVIT_ROLE_PERSISTENT == 6);

static_assert(DAVIT_ACCESS_READ == 1);
static_assert(DAVIT_ACCESS_WRITE == 2);

static_assert(DAVIT_LAUNCH_COOPERATIVE == 1);
static_assert(DAVIT_LAUNCH_UNTIL_UNCHANGED == 2);

static_assert(DAVIT_QUEUE_IMPORT == 1);

static_assert(DAVIT_FORMAT_SPIRV == 1);
static_assert(DAVIT_FORMAT_BUILTIN == 2);

static_assert(DAVIT_PIPELINE_UNCHECKED == 1);
static_assert(DAVIT_PIPELINE_FAST_MATH == 2);

static_assert(DAVIT_OUTPUT_CACHE_AUTO == 0);
static_assert(DAVIT_OUTPUT_CACHE_OFF == 1);
static_assert(DAVIT_OUTPUT_CACHE_VERIFY == 2);

static_assert(DAVIT_COMMAND_DISPATCH == 1);
static_assert(DAVIT_COMMAND_DISPATCH_INDIRECT == 2);
static_assert(DAVIT_COMMAND_COPY == 3);
static_assert(DAVIT_COMMAND_FILL == 4);
static_assert(DAVIT_COMMAND_TIMESTAMP == 5);
static_assert(DAVIT_COMMAND_REPLAY == 6);

static_assert(DAVIT_LANGUAGE_BY_EXTENSION == 0);
static_assert(DAVIT_LANGUAGE_SPIRV == 1);
static_assert(DAVIT_LANGUAGE_SPIRV_ASSEMBLY == 2);
static_assert(DAVIT_LANGUAGE_GLSL == 3);
static_assert(DAVIT_LANGUAGE_HLSL == 4);

static_assert(DAVIT_ABI_MAJOR == 1);
static_assert(DAVIT_NONE == 0xffffffff);
static_assert(DAVIT_DEFAULT_DEVICE == 0xffffffff);
static_assert(DAVIT_FOREVER == 0xffffffffffffffff);

TEST(FrozenAbi, Names) {
  EXPECT_STREQ(DAVIT_CAP_SPIRV, "spirv");
  EXPECT_STREQ(DAVIT_CAP_BUILTIN_KERNELS, "builtin_kernels");
  EXPECT_STREQ(DAVIT_CAP_INT8, "int8");
  EXPECT_STREQ(DAVIT_CAP_INT16, "int16");
  EXPECT_STREQ(DAVIT_CAP_INT64, "int64");
  EXPECT_STREQ(DAVIT_CAP_FLOAT16, "float16");
  EXPECT_STREQ(DAVIT_CAP_FLOAT64, "float64");
  EXPECT_STREQ(DAVIT_CAP_DEFINED_RESULTS, "defined_results");
  EXPECT_STREQ(DAVIT_CAP_UNCHECKED, "unchecked");
  EXPECT_STREQ(DAVIT_CAP_FAST_MATH, "fast_math");
  EXPECT_STREQ(DAVIT_CAP_DYNAMIC_SHARED, "dynamic_shared");
  EXPECT_STREQ(DAVIT_CAP_COOPERATIVE, "cooperative");
  EXPECT_STREQ(DAVIT_CAP_FIXPOINT, "fixpoint");
  EXPECT_STREQ(DAVIT_CAP_INDIRECT_DISPATCH, "indirect_dispatch");
  EXPECT_STREQ(DAVIT_CAP_TIMESTAMPS, "timestamps");
  EXPECT_STREQ(DAVIT_CAP_HOST_MEMORY, "host_memory");
  EXPECT_STREQ(DAVIT_CAP_PIPELINE_CACHE, "pipeline_cache");
  EXPECT_STREQ(DAVIT_CAP_OUTPUT_CACHE, "output_cache");
  EXPECT_STREQ(DAVIT_CAP_DISK_CACHE, "disk_cache");
  EXPECT_STREQ(DAVIT_CAP_MANAGED_MEMORY, "managed_memory");
  EXPECT_STREQ(DAVIT_CAP_MEMORY_BUDGET, "memory_budget");
  EXPECT_STREQ(DAVIT_CAP_PEERS, "peers");
  EXPECT_STREQ(DAVIT_CAP_INTEROP, "interop");
  EXPECT_STREQ(DAVIT_CAP_GRAPHS, "graphs");
  EXPECT_STREQ(DAVIT_EXTENSION_COMPILE, "davit.compile");
  EXPECT_STREQ(DAVIT_PLUGIN_SYMBOL, "davit_plugin");
}

TEST(FrozenAbi, TheLaunchInitialiserWorksInC) {
  const DavitLaunchPlan launch = LaunchPlanFromC();
  EXPECT_EQ(launch.size, sizeof(DavitLaunchPlan));
  EXPECT_EQ(launch.fixpoint_iterations, 1U);
  EXPECT_EQ(launch.workgroup_size[2], 0U);
}

#undef FIELD

}  // namespace
}  // namespace davit
