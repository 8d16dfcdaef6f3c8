// What all the checked launches of a PTX kernel share.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_CHECKED_KERNEL_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_CHECKED_KERNEL_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "backends/common/program.h"
#include "backends/null/checker/ptx/provenance.h"
#include "backends/null/checker/ptx/register_names.h"
#include "backends/null/checker/ptx/sites.h"
#include "backends/null/checker/ptx/step_facts.h"
#include "backends/null/checker/session.h"
#include "backends/null/checker/sources.h"
#include "base/abi_bridge.h"
#include "native/demangle.h"
#include "native/executor/executor.h"
#include "native/ptx/module.h"

namespace davit::null::check {

struct CheckedPtxKernel {
  // `kernel` was decoded to be observed.
  CheckedPtxKernel(const backend::Program& program,
                   std::shared_ptr<const native::DecodedKernel> kernel,
                   std::shared_ptr<Session> owner)
      : decoded(std::move(kernel)),
        session(std::move(owner)),
        entry_point(native::DemangledText(OrEmpty(program.kernel.entry_point))),
        sources(program.kernel),
        lines(FindUsersLines(decoded->code())),
        facts(FindStepFacts(decoded->code())),
        pointers(decoded->code(), {program.kernel.arguments, program.kernel.argument_count},
                 program.plan),
        registers(decoded->code(), pointers.variables) {}

  const std::shared_ptr<const native::DecodedKernel> decoded;
  const std::shared_ptr<Session> session;
  const std::string entry_point;
  const Sources sources;
  const std::vector<native::Location> lines;  // By step.
  const std::vector<StepFacts> facts;         // Likewise.
  const PointerPlan pointers;
  const RegisterNames registers;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_CHECKED_KERNEL_H_
