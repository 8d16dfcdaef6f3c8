#include "driver_api/trace/span.h"

#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "driver_api/trace/file.h"
#include "driver_api/trace/nvtx.h"

namespace davit::driver::trace {
namespace {

thread_local Span* innermost_span = nullptr;

}  // namespace

absl::Status Start() {
  // secure_getenv, because this names a file to overwrite.
  const absl::string_view pattern = OrEmpty(secure_getenv("DAVIT_TRACE"));
  if (!pattern.empty()) DAVIT_RETURN_IF_ERROR(File::OfProcess().Start(pattern));
  if (nvtx::IsAttached() || !pattern.empty()) internal::is_on = true;
  return absl::OkStatus();
}

DavitError* Span::Run(const char* call, Shown shown,
                      absl::FunctionRef<absl::Status()> body) noexcept {
  Span span(call);
  // Without the memory to describe a call, it runs all the same, and keeps its result.
  const auto describe = [](auto step) {
    DavitError* lost = AtBoundary([&] {
      step();
      return absl::OkStatus();
    });
    if (lost != nullptr) lost->destroy(lost);
  };
  if (shown == Shown::kAlways) describe([&] { span.NameByCall(); });
  DavitError* error = AtBoundary(body);
  describe([&] { span.End(error); });
  return error;
}

Span::Span(const char* call) noexcept
    : outer_(std::exchange(innermost_span, this)), event_{.category = call, .start = Now()} {}

Span::~Span() {
  for (; ranges_ > 0; --ranges_) nvtx::Pop();
  innermost_span = outer_;
}

Span* Span::Innermost() { return innermost_span; }

void Span::Name(absl::string_view name) {
  event_.name = Shortened(name);
  nvtx::Push(event_.name.c_str());
  ++ranges_;
}

void Span::NameSubject(absl::string_view subject) {
  if (!subject.empty()) Name(absl::StrCat(event_.category, ": ", subject));
}

void Span::End(const DavitError* error) {
  event_.end = Now();
  if (error != nullptr) {
    if (event_.name.empty()) event_.name = event_.category;
    event_.name += " (failed)";
    event_.details.Add("error", OrEmpty(error->message))
        .Add("code", absl::StatusCodeToString(static_cast<absl::StatusCode>(error->code)));
    nvtx::Mark(absl::StrCat(event_.category, " failed: ", OrEmpty(error->message)).c_str());
  }
  File& file = File::OfProcess();
  if (file.started() && !event_.name.empty()) file.WriteOnThisThread(event_);
}

void Mark(Event event) {
  event.start = Now();
  nvtx::Mark(event.name.c_str());
  if (File& file = File::OfProcess(); file.started()) file.WriteOnThisThread(event);
}

}  // namespace davit::driver::trace
