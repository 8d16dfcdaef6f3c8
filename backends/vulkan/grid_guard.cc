#include "backends/vulkan/grid_guard.h"

#include <cstdint>
#include <vector>

#include "backends/common/program.h"
#include "base/status.h"
#include "spirv/unified1/spirv.hpp11"

namespace davit::vulkan {
namespace {

// In GLSL: grid = mix(grid, uvec3(0), greaterThan(grid, limit));
std::vector<uint32_t> AssembleGuard() {
  using spv::Op;
  using spv::StorageClass;
  // clang-format off
  enum Id : uint8_t {
    kMain = 1, kVoid, kSignature, kBool, kBools, kWord, kWords, kBlock, kZero, kZeros,
    kBufferBlock, kBufferWords, kPushedBlock, kPushedWords, kGrid, kLimit,
    kStart, kGridPointer, kLimitPointer, kAxes, kLimits, kIsPast, kGuarded, kBound,
  };
  // clang-format on
  constexpr uint32_t kVersion = 0x10300;
  constexpr uint32_t kMainText = 0x6e69616d;
  std::vector<uint32_t> words = {spv::MagicNumber, kVersion, 0, kBound, 0};
  const auto add = [&words](Op op, auto... operands) {
    const uint32_t length = 1 + sizeof...(operands);
    words.insert(words.end(), {(length << spv::WordCountShift) | static_cast<uint32_t>(op),
                               static_cast<uint32_t>(operands)...});
  };
  add(Op::OpCapability, spv::Capability::Shader);
  add(Op::OpMemoryModel, spv::AddressingModel::Logical, spv::MemoryModel::GLSL450);
  add(Op::OpEntryPoint, spv::ExecutionModel::GLCompute, kMain, kMainText, 0);
  add(Op::OpExecutionMode, kMain, spv::ExecutionMode::LocalSize, 1, 1, 1);
  add(Op::OpDecorate, kBlock, spv::Decoration::Block);
  add(Op::OpMemberDecorate, kBlock, 0, spv::Decoration::Offset, 0);
  add(Op::OpDecorate, kGrid, spv::Decoration::DescriptorSet, 0);
  add(Op::OpDecorate, kGrid, spv::Decoration::Binding, 0);
  add(Op::OpTypeVoid, kVoid);
  add(Op::OpTypeFunction, kSignature, kVoid);
  add(Op::OpTypeBool, kBool);
  add(Op::OpTypeVector, kBools, kBool, 3);
  add(Op::OpTypeInt, kWord, 32, 0);
  add(Op::OpTypeVector, kWords, kWord, 3);
  add(Op::OpTypeStruct, kBlock, kWords);
  add(Op::OpConstant, kWord, kZero, 0);
  add(Op::OpConstantNull, kWords, kZeros);
  add(Op::OpTypePointer, kBufferBlock, StorageClass::StorageBuffer, kBlock);
  add(Op::OpTypePointer, kBufferWords, StorageClass::StorageBuffer, kWords);
  add(Op::OpTypePointer, kPushedBlock, StorageClass::PushConstant, kBlock);
  add(Op::OpTypePointer, kPushedWords, StorageClass::PushConstant, kWords);
  add(Op::OpVariable, kBufferBlock, kGrid, StorageClass::StorageBuffer);
  add(Op::OpVariable, kPushedBlock, kLimit, StorageClass::PushConstant);
  add(Op::OpFunction, kVoid, kMain, spv::FunctionControlMask::MaskNone, kSignature);
  add(Op::OpLabel, kStart);
  add(Op::OpAccessChain, kBufferWords, kGridPointer, kGrid, kZero);
  add(Op::OpAccessChain, kPushedWords, kLimitPointer, kLimit, kZero);
  add(Op::OpLoad, kWords, kAxes, kGridPointer);
  add(Op::OpLoad, kWords, kLimits, kLimitPointer);
  add(Op::OpUGreaterThan, kBools, kIsPast, kAxes, kLimits);
  add(Op::OpSelect, kWords, kGuarded, kIsPast, kZeros, kAxes);
  add(Op::OpStore, kGridPointer, kGuarded);
  add(Op::OpReturn);
  add(Op::OpFunctionEnd);
  return words;
}

}  // namespace

absl::StatusOr<const Executable*> GridGuard::Get() {
  const absl::MutexLock lock(&mutex_);
  if (executable_ != nullptr) return executable_.get();
  const std::vector<uint32_t> words = AssembleGuard();
  const DavitBinding grid = {.size = sizeof(DavitBinding), .role = DAVIT_ROLE_PERSISTENT};
  const backend::Program program = {.kernel = {.format = DAVIT_FORMAT_SPIRV,
                                               .code = {words.data(), words.size() * 4},
                                               .name = "the check of indirect grids",
                                               .entry_point = "main"},
                                    .plan = {.parameter_bytes = 3 * sizeof(uint32_t),
                                             .bindings = &grid,
                                             .binding_count = 1,
                                             .binding_stride = sizeof(grid)}};
  DAVIT_ASSIGN_OR_RETURN(executable_, Executable::Create(context_, program));
  return executable_.get();
}

}  // namespace davit::vulkan
