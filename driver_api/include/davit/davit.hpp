// Davit for C++20: a header of RAII types over davit.h. Every failure throws davit::Error.
//
//   auto device = davit::Device::open();
//   auto pipeline = device.create_pipeline(davit::Program::from_file("saxpy.comp"));
//   davit::LaunchPlan launch{.element_count = x.size(),
//                            .parameters = pipeline.parameters({{"a", 2.0f}})};
//   auto outputs = davit::dispatch(pipeline, launch, {x, y});
//   std::span<const float> result = outputs[0].as<float>();
//
// Objects may be destroyed in any order, and their const functions may be called from any thread.
// Each has `handle()` or `raw()`, for mixing with C.

#ifndef DAVIT_DAVIT_HPP_
#define DAVIT_DAVIT_HPP_

// IWYU pragma: begin_exports
#include "davit/argument.hpp"
#include "davit/backend.hpp"
#include "davit/buffer.hpp"
#include "davit/check.hpp"
#include "davit/command_list.hpp"
#include "davit/completion.hpp"
#include "davit/davit.h"
#include "davit/device.hpp"
#include "davit/disk_cache.hpp"
#include "davit/dispatch.hpp"
#include "davit/error.hpp"
#include "davit/future.hpp"
#include "davit/launch.hpp"
#include "davit/pipeline.hpp"
#include "davit/plan.hpp"
#include "davit/prepared_list.hpp"
#include "davit/program.hpp"
#include "davit/queue.hpp"
#include "davit/report.hpp"
#include "davit/scalar.hpp"
#include "davit/setting.hpp"
#include "davit/views.hpp"
// IWYU pragma: end_exports

#endif  // DAVIT_DAVIT_HPP_
