#include "backends/remote/tests/raw_session.h"

#include <algorithm>

#include "backends/remote/protocol/convert.h"
#include "backends/remote/protocol/secrets.h"
#include "backends/remote/tests/kernels.h"

namespace davit::remote {
namespace {

using Objects = RawSession::Objects;

void Describe(const Program& program, wire::PipelineDesc& desc) {
  wire::Module& code = *desc.mutable_code();
  code.set_format(static_cast<uint32_t>(program.format()));
  code.set_name(program.name());
  code.mutable_program()->set_sha256(Sha256(program.code()));
  code.mutable_program()->set_bytes(program.code().size);
  *desc.add_attached() = code.program();
}

void SetRange(const Objects& objects, wire::BufferRange& range) {
  range.set_buffer(objects.buffer);
  range.set_size(RawSession::kBufferBytes);
}

void SetLaunch(wire::LaunchPlan& launch) {
  Encode(ScaleLaunch(RawSession::kBufferBytes / sizeof(uint32_t), 3).raw(), launch);
}

void SetDispatch(const Objects& objects, wire::Command& command) {
  command.set_kind(DAVIT_COMMAND_DISPATCH);
  command.set_pipeline(objects.pipeline);
  SetLaunch(*command.mutable_launch());
  SetRange(objects, *command.add_bindings());
  SetRange(objects, *command.add_bindings());
}

}  // namespace

RawSession::RawSession(int port, bool checks) : client(port) {
  client.Greet();
  wire::Request request;
  request.set_open_backend(true);
  objects.backend = client.Ask(request).id();
  request.mutable_open_device()->set_backend(objects.backend);
  request.mutable_open_device()->set_check(checks);
  objects.device = client.Ask(request).id();
  objects.buffer = Ask(SampleOn(objects, "create_buffer")).id();
  objects.pipeline = Ask(SampleOn(objects, "create_pipeline")).id();
  objects.queue = Ask(SampleOn(objects, "create_queue")).id();
  objects.list = Ask(SampleOn(objects, "prepare_list")).id();
}

wire::Request RawSession::PipelineRequest(const Program& program, uint32_t flags) const {
  wire::Request request;
  wire::CreatePipeline& create = *request.mutable_create_pipeline();
  create.set_device(objects.device);
  Describe(program, *create.mutable_pipeline());
  create.mutable_pipeline()->set_flags(flags);
  return request;
}

std::vector<RawSession::Sample> RawSession::SamplesOn(const Objects& objects) {
  std::vector<Sample> all;
  const auto add = [&](const char* name, const std::string& payload = "") -> wire::Request& {
    return all.emplace_back(Sample{.name = name, .payload = payload}).request;
  };
  const std::string data(kBufferBytes, 'x');
  const Bytes code = ScaleProgram().code();

  add("open_device").mutable_open_device()->set_backend(objects.backend);
  add("counters").set_counters(objects.device);
  add("budget").set_budget(objects.device);
  add("trim").set_trim(objects.device);
  add("create_queue").mutable_create_queue()->set_device(objects.device);
  add("wait").mutable_wait()->set_queue(objects.queue);

  wire::CreateBuffer& buffer = *add("create_buffer").mutable_create_buffer();
  buffer.set_device(objects.device);
  buffer.set_bytes(kBufferBytes);

  wire::CreatePipeline& pipeline =
      *add("create_pipeline", {static_cast<const char*>(code.data), code.size})
           .mutable_create_pipeline();
  pipeline.set_device(objects.device);
  Programs unused;
  Encode(*RawPipelineDesc(ScaleProgram(), {.plan = reflect(ScaleProgram())}).get(),
         *pipeline.mutable_pipeline(), unused);
  Describe(ScaleProgram(), *pipeline.mutable_pipeline());

  wire::Residency& residency = *add("residency").mutable_residency();
  residency.set_pipeline(objects.pipeline);
  SetLaunch(*residency.mutable_launch());

  wire::PrepareList& list = *add("prepare_list").mutable_prepare_list();
  list.set_device(objects.device);
  SetDispatch(objects, *list.add_commands());

  wire::UpdateList& update = *add("update_list").mutable_update_list();
  update.set_list(objects.list);
  wire::ListUpdate& change = *update.add_updates();
  SetRange(objects, *change.add_bindings());
  SetRange(objects, *change.add_bindings());

  wire::Submit& submit = *add("submit").mutable_submit();
  submit.set_queue(objects.queue);
  submit.add_waits()->set_queue(objects.queue);
  SetDispatch(objects, *submit.add_commands());
  wire::Command& fill = *submit.add_commands();
  fill.set_kind(DAVIT_COMMAND_FILL);
  fill.set_pattern_bytes(4);
  SetRange(objects, *fill.mutable_target());
  wire::Command& replay = *submit.add_commands();
  replay.set_kind(DAVIT_COMMAND_REPLAY);
  replay.set_list(objects.list);

  wire::Transfer transfer;
  transfer.set_queue(objects.queue);
  SetRange(objects, *transfer.mutable_range());
  *add("write", data).mutable_write() = transfer;
  *add("read").mutable_read() = transfer;

  wire::Dispatch& dispatch = *add("dispatch", data).mutable_dispatch();
  dispatch.set_device(objects.device);
  wire::DispatchItem& item = *dispatch.add_items();
  item.set_pipeline(objects.pipeline);
  SetLaunch(*item.mutable_launch());
  item.add_input_bytes(kBufferBytes);
  item.add_output_bytes(kBufferBytes);
  return all;
}

RawSession::Sample RawSession::SampleOn(const Objects& objects, const std::string& name) {
  const std::vector<Sample> all = SamplesOn(objects);
  return all.at(std::ranges::find(all, name, &Sample::name) - all.begin());
}

void RawSession::Destroy(uint64_t id) {
  wire::Request request;
  request.set_destroy(id);
  client.Ask(request);
}

}  // namespace davit::remote
