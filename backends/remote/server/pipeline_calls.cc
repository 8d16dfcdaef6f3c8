// Pipelines, and compiling without a device.

#include <algorithm>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "backends/remote/protocol/secrets.h"
#include "backends/remote/server/call.h"
#include "backends/remote/server/policy.h"

namespace davit::remote {
namespace {

// The programs that a pipeline names, from the request's payload or from the store.
class Fetched {
 public:
  // Lists those that neither has in the reply.
  Fetched(Call& call, const wire::PipelineDesc& message) {
    const std::vector<const wire::Program*> named = ProgramsOf(message);
    uint64_t named_bytes = 0;
    for (const wire::Program* program : named) Count(*program, named_bytes);
    uint64_t attached_bytes = 0;
    for (const wire::Program& program : message.attached()) Count(program, attached_bytes);
    call.ExpectPayload(attached_bytes);
    memory = call.session.TakeMemory(std::max(named_bytes, attached_bytes), "programs");
    for (const wire::Program& program : message.attached()) Receive(call, program);
    std::set<std::string> missing;
    for (const wire::Program* program : named) {
      const std::string& hash = program->sha256();
      if (programs.contains(hash) || missing.contains(hash)) continue;
      if (std::optional<std::string> code = call.session.programs.Find(hash, program->bytes())) {
        Keep(hash, *std::move(code));
      } else {
        missing.insert(hash);
        *call.reply.add_missing() = *program;
      }
    }
  }

  Programs programs;
  Quota::Share memory;

 private:
  static void Count(const wire::Program& program, uint64_t& total) {
    if (program.sha256().size() != kSha256Bytes) {
      throw Error(Code::kInvalidArgument, "a program's SHA-256 must have 32 bytes");
    }
    total += std::min(program.bytes(), UINT64_MAX - total);
  }

  void Receive(Call& call, const wire::Program& program) {
    std::string code;
    code.reserve(program.bytes());  // Untouched until the bytes come.
    while (code.size() < program.bytes()) code += call.BorrowPayload(program.bytes() - code.size());
    if (Sha256({code.data(), code.size()}) != program.sha256()) {
      throw Error(Code::kInvalidArgument, "an attached program does not match its SHA-256");
    }
    call.session.programs.Add(program.sha256(), code);
    Keep(program.sha256(), std::move(code));
  }

  void Keep(const std::string& hash, std::string code) {
    const std::string& kept = texts_.emplace_back(std::move(code));
    programs[hash] = {kept.data(), kept.size()};
  }

  std::deque<std::string> texts_;
};

// Gives a copy that is safe to hand to libdavit.
const DavitPipelineDesc* Admit(Call& call, DavitPipelineDesc desc, uint64_t sibling) {
  CheckAllowed(desc, call.session.options);
  // Without `sources`, libdavit would read the files that the program names.
  static constexpr DavitSourceFile kNoSources = {};
  DavitKernel* const kernel = call.arena.Keep(*desc.kernel);
  if (kernel->source_count == 0) kernel->sources = &kNoSources;
  desc.kernel = kernel;
  if (sibling != 0) desc.sibling = call.FindPipeline(sibling);
  return call.arena.Keep(desc);
}

struct OfflineCompiler {
  OfflineCompiler(Call& call, const wire::Compile& message)
      : backend(call.session.objects.Find<ServedBackend>(message.backend())->handle) {
    const void* found = nullptr;
    check(Libdavit().get_extension(backend, DAVIT_EXTENSION_COMPILE, &found));
    if (found == nullptr) {
      throw Error(Code::kUnimplemented,
                  "the server's backend lacks the extension \"" DAVIT_EXTENSION_COMPILE "\"");
    }
    table = static_cast<const DavitCompileExtension*>(found);
  }

  DavitBackend backend;
  const DavitCompileExtension* table = nullptr;
};

}  // namespace

void ServeCreatePipeline(Call& call) {
  Session& session = call.session;
  const wire::PipelineDesc& message = call.request.create_pipeline().pipeline();
  const auto device = session.objects.Find<ServedDevice>(call.request.create_pipeline().device());
  Fetched fetched(call, message);
  if (!call.reply.missing().empty()) return;
  const DavitPipelineDesc* desc =
      Admit(call, Decode(message, fetched.programs, call.arena), message.sibling());
  const auto pipeline = session.Make<ServedPipeline>(device);
  pipeline->memory = std::move(fetched.memory);
  check(Libdavit().pipeline_create(device->handle, desc, &pipeline->handle));
  DavitPipelineInfo info = {.size = sizeof(info)};
  check(Libdavit().pipeline_info(pipeline->handle, &info));
  Encode(info, *call.reply.mutable_pipeline());
  call.reply.set_id(session.objects.Add(pipeline));
}

// Only a native pipeline has any, so the address needs no further leave.
void ServeFindVariable(Call& call) {
  Session& session = call.session;
  const wire::FindVariable& message = call.request.find_variable();
  const auto pipeline = session.objects.Find<ServedPipeline>(message.pipeline());
  const auto buffer = session.Make<ServedBuffer>(pipeline);
  check(Libdavit().pipeline_variable(pipeline->handle, message.name().c_str(), &buffer->handle));
  DavitBufferInfo info = {.size = sizeof(info)};
  check(Libdavit().buffer_info(buffer->handle, &info));
  buffer->bytes = info.bytes;
  call.reply.set_address(info.address);
  call.reply.set_value(info.bytes);
  call.reply.set_id(session.objects.Add(buffer));
}

void ServeResidency(Call& call) {
  const wire::Residency& message = call.request.residency();
  const DavitLaunchPlan launch = Decode(message.launch(), call.arena);
  uint64_t workgroups = 0;
  check(Libdavit().pipeline_residency(call.FindPipeline(message.pipeline()), &launch, &workgroups));
  call.reply.set_value(workgroups);
}

void ServeCompile(Call& call) {
  const wire::Compile& message = call.request.compile();
  const OfflineCompiler compiler(call, message);
  const Fetched fetched(call, message.pipeline());
  if (!call.reply.missing().empty()) return;
  DavitCompileDesc desc = DecodeCompileDesc(message, fetched.programs, call.arena);
  desc.pipeline = Admit(call, *desc.pipeline, message.pipeline().sibling());
  std::string result;
  const auto keep = [](void* text, DavitBytes bytes) {
    static_cast<std::string*>(text)->assign(static_cast<const char*>(bytes.data), bytes.size);
  };
  check(compiler.table->compile(compiler.backend, &desc, keep, &result));
  const DavitBytes payload = {result.data(), result.size()};
  call.SendReply(payload.size, {&payload, 1});
}

void ServeWarm(Call& /*call*/) {
  throw Error(Code::kUnimplemented,
              "a client cannot fill the server's disk cache; run davit cache warm on that machine");
}

void ServeReport(Call& call) {
  const wire::Compile& message = call.request.report();
  const OfflineCompiler compiler(call, message);
  const Fetched fetched(call, message.pipeline());
  if (!call.reply.missing().empty()) return;
  DavitReportDesc desc = DecodeReportDesc(message, fetched.programs, call.arena);
  desc.pipeline = Admit(call, *desc.pipeline, message.pipeline().sibling());
  const auto keep = [](void* reply, const DavitReport* report) {
    Encode(*report, *static_cast<wire::Reply*>(reply)->mutable_report());
  };
  check(compiler.table->report(compiler.backend, &desc, keep, &call.reply));
}

}  // namespace davit::remote
