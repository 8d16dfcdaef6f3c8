#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "backends/remote/client/calls.h"
#include "backends/remote/client/destruction.h"
#include "backends/remote/client/objects.h"
#include "backends/remote/protocol/terms.h"

namespace davit::remote::client {
namespace {

// Asks again with the programs that the server lacks, until it has all. `desc` is in `request`.
std::unique_ptr<Exchange> AskWithPrograms(Connection& connection, Traffic& traffic,
                                          wire::Request& request, wire::PipelineDesc& desc,
                                          Programs unsent) {
  std::vector<DavitBytes> payload;
  while (true) {
    auto exchange = std::make_unique<Exchange>(connection, traffic, request, payload);
    traffic.programs_sent += payload.size();
    if (exchange->reply().missing().empty()) return exchange;
    const size_t attached = payload.size();
    for (const wire::Program& missing : exchange->reply().missing()) {
      const auto program = unsent.extract(missing.sha256());
      if (program.empty()) continue;
      wire::Program& added = *desc.add_attached();
      added.set_sha256(program.key());
      added.set_bytes(program.mapped().size);
      payload.push_back(program.mapped());
    }
    if (payload.size() == attached) connection.Distrust("it asks for no program that it lacks");
  }
}

// `compile` is in `request`.
template <typename Desc>
std::unique_ptr<Exchange> AskToCompile(Backend& backend, const Desc& desc, wire::Request& request,
                                       wire::Compile& compile) {
  const Session& session = backend.Connected();
  Programs programs;
  Encode(desc, compile, programs);
  compile.set_backend(session.id);
  return AskWithPrograms(*session.connection, backend.traffic, request, *compile.mutable_pipeline(),
                         std::move(programs));
}

// Memory is taken only as the bytes arrive.
std::string ReadCompiled(Exchange& exchange, Connection& connection) {
  constexpr uint64_t kMostBytes = 1 << 30;
  exchange.ThrowIfFailed();
  if (exchange.payload_bytes() > kMostBytes) connection.Distrust("compiled code has over 1 GiB");
  std::string result;
  while (const uint64_t count = std::min(exchange.payload_bytes(), kChunkBytes)) {
    result.resize(result.size() + count);
    exchange.Read({&result[result.size() - count], count});
  }
  return result;
}

}  // namespace

void CreatePipeline(DavitDevice handle, const DavitPipelineDesc* desc, DavitPipeline* result) {
  Device& device = As<Device>(handle);
  auto pipeline = std::make_unique<Pipeline>(device);
  wire::Request request;
  request.mutable_create_pipeline()->set_device(device.id);
  wire::PipelineDesc& message = *request.mutable_create_pipeline()->mutable_pipeline();
  Programs programs;
  Encode(*desc, message, programs);
  if (desc->sibling != nullptr) message.set_sibling(IdOfHandle(desc->sibling));
  const std::unique_ptr<Exchange> exchange =
      AskWithPrograms(device.connection, device.traffic, request, message, std::move(programs));
  exchange->ExpectPayload(0);
  pipeline->id = NewId(exchange->reply(), device.connection);
  pipeline->is_spirv = desc->kernel->format == DAVIT_FORMAT_SPIRV;
  pipeline->info = Decode(exchange->reply().pipeline());
  Publish(std::move(pipeline), result);
}

void DestroyPipeline(DavitPipeline handle) { DestroyChild<Pipeline>(handle, Ending::kPosted); }

void GetPipelineInfo(DavitPipeline handle, DavitPipelineInfo* result) {
  Fill(As<Pipeline>(handle).info, result);
}

void GetResidency(DavitPipeline handle, const DavitLaunchPlan* launch, uint64_t* result) {
  const Pipeline& pipeline = As<Pipeline>(handle);
  wire::Request request;
  request.mutable_residency()->set_pipeline(pipeline.id);
  Encode(*launch, *request.mutable_residency()->mutable_launch());
  *result = pipeline.device.Ask(request).value();
}

void GetVariable(DavitPipeline handle, const char* name, DavitBuffer* result) {
  const Pipeline& pipeline = As<Pipeline>(handle);
  auto buffer = std::make_unique<Buffer>(pipeline.device);
  wire::Request request;
  request.mutable_find_variable()->set_pipeline(pipeline.id);
  request.mutable_find_variable()->set_name(name);
  const wire::Reply reply = pipeline.device.Ask(request);
  buffer->id = NewId(reply, pipeline.device.connection);
  buffer->info = {.bytes = reply.value(), .address = reply.address()};
  Publish(std::move(buffer), result);
}

// Here and in Report, the lane is given back before the sink runs, since that may call Davit.
void Compile(DavitBackend handle, const DavitCompileDesc* desc, void (*sink)(void*, DavitBytes),
             void* context) {
  Backend& backend = As<Backend>(handle);
  Connection& connection = *backend.Connected().connection;
  wire::Request request;
  const std::string result =
      ReadCompiled(*AskToCompile(backend, *desc, request, *request.mutable_compile()), connection);
  sink(context, {result.data(), result.size()});
}

void Warm(DavitBackend handle, const DavitCompileDesc* desc) {
  wire::Request request;
  AskToCompile(As<Backend>(handle), *desc, request, *request.mutable_warm())->ExpectPayload(0);
}

void Report(DavitBackend handle, const DavitReportDesc* desc,
            void (*sink)(void*, const DavitReport*), void* context) {
  Backend& backend = As<Backend>(handle);
  Connection& connection = *backend.Connected().connection;
  wire::Request request;
  const wire::Reply reply =
      AskToCompile(backend, *desc, request, *request.mutable_report())->reply();
  for (const wire::Finding& finding : reply.report().findings()) {
    if (finding.level() < DAVIT_LINT_ALLOW || finding.level() > DAVIT_LINT_DENY) {
      connection.Distrust("a lint's finding has no level");
    }
  }
  if (reply.has_report()) {
    Arena arena;
    const DavitReport report = Decode(reply.report(), arena);
    sink(context, &report);
  }
  if (reply.has_failure()) throw Decode(reply.failure());
  if (!reply.has_report()) connection.Distrust("a reply lacks its report");
}

}  // namespace davit::remote::client
