#include "compiler/spirv/variables.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/program_limits.h"
#include "compiler/spirv/builtins.h"
#include "compiler/spirv/checks.h"
#include "compiler/spirv/execution.h"
#include "compiler/spirv/memory.h"
#include "compiler/spirv/names.h"
#include "compiler/spirv/reflection.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

// The invocations clear a workgroup object together. A barrier must follow.
void ClearTogether(Context& context, uint32_t object) {
  ir::Builder& builder = context.builder();
  ir::Module& module = builder.module();
  Checks* checks = context.checks();
  const uint64_t size = std::min<uint64_t>(module.objects[object].size.value_or(0), INT32_MAX);
  const auto step = static_cast<uint32_t>(std::gcd(size, 4));
  const auto [width, height, depth] = module.workgroup_size;
  ir::Instruction loop =
      builder.Make(ir::Op::kLoop, BuiltInValue(builder, spv::BuiltIn::LocalInvocationIndex));
  loop.label = module.NewLabel();
  const ir::Value index = module.NewValue(ir::Type::kI32);
  loop.regions = {{.parameters = {index}}};
  builder.Fill(loop.regions[0], [&] {
    const ir::Value end = builder.Constant(ir::Type::kI32, size / step);
    builder.ExitUnless(builder.Emit(ir::Op::kULt, index, end), loop.label);
    if (checks != nullptr) checks->Reach({}, {.action = Checks::Site::Action::kWrite});
    StoreScalar(context, index, {.object = object, .stride = step, .extent = step},
                builder.Constant(ir::IntegerType(8 * step), 0));
    builder.Repeat(loop.label,
                   {builder.Emit(ir::Op::kAdd, index, builder.Word(width * height * depth))});
  });
  builder.Append(std::move(loop));
}

class VariableDeclarer {
 public:
  VariableDeclarer(Context& context, Id function, Program& program)
      : context_(context),
        binary_(context.binary()),
        program_(program),
        in_use_(FindPointersInUse(binary_, function)) {
    // A private variable may start as a pointer to another variable.
    for (const Instruction& variable : binary_.globals()) {
      if (variable.op() == spv::Op::OpVariable && variable.size() > 4 &&
          in_use_.contains(variable.result())) {
        in_use_.insert(variable[4]);
      }
    }
  }

  void Run() {
    for (const Instruction& variable : binary_.globals()) {
      if (variable.op() != spv::Op::OpVariable) continue;
      Pointer pointer =
          Declare(variable, *View{.type = &context_.Type(variable.type())}.Element().type);
      pointer.view.coherent = Has(variable.result(), spv::Decoration::Coherent) ||
                              Has(variable.result(), spv::Decoration::Volatile);
      context_.Define(variable, std::move(pointer));
    }
    for (auto& [key, buffer] : buffers_) {
      program_.interface.bindings.push_back(std::move(buffer.binding));
      program_.binding_objects.push_back(buffer.object);
    }
    for (const uint32_t object : cleared_) ClearTogether(context_, object);
    if (cleared_.empty()) return;
    if (Checks* checks = context_.checks()) checks->Add({.kind = Checks::Site::Kind::kBarrier});
    context_.builder().Append(context_.builder().Make(ir::Op::kBarrier));
  }

 private:
  struct Buffer {
    compiler::Interface::Binding binding;
    uint32_t object = 0;
  };

  bool Has(Id id, spv::Decoration kind) const { return binary_.Decoration(id, kind).has_value(); }

  bool BelongsToEntryPoint(Id variable) const {
    return binary_.entry_point_count() == 1 || in_use_.contains(variable);
  }

  uint32_t AddObject(ir::Object object) {
    context_.module().objects.push_back(std::move(object));
    return static_cast<uint32_t>(context_.module().objects.size() - 1);
  }

  // Only an access through the result is an error, so an unused declaration does no harm.
  static Pointer Unsupported(const DataType& type, const char* what) {
    return {.view = {.type = &type}, .unsupported = what};
  }

  Pointer Declare(const Instruction& variable, const DataType& type) {
    const Id id = variable.result();
    const auto storage = static_cast<spv::StorageClass>(variable[3]);
    switch (storage) {
      case spv::StorageClass::Input:
        return DeclareBuiltIn(id, type);
      case spv::StorageClass::Private: {
        Pointer pointer = context_.NewVariable(ir::Space::kPrivate, binary_.Name(id), type);
        if (variable.size() > 4 && (!type.holds_pointer || BelongsToEntryPoint(id))) {
          Store(context_, pointer, context_.Scalars(variable[4]));
        }
        return pointer;
      }
      case spv::StorageClass::Workgroup:
        return DeclareWorkgroup(id, type, /*initialised=*/variable.size() > 4);
      case spv::StorageClass::Uniform:
      case spv::StorageClass::StorageBuffer:
        if (BelongsToEntryPoint(id)) return DeclareBuffer(id, type, storage);
        break;
      case spv::StorageClass::PushConstant:
        if (BelongsToEntryPoint(id)) return DeclareParameters(id, type);
        break;
      default:
        break;
    }
    return Unsupported(type, NameOf(storage));
  }

  // It becomes a private variable, so it can be indexed like any other and then promoted.
  Pointer DeclareBuiltIn(Id id, const DataType& type) {
    const std::optional<uint32_t> number = binary_.Decoration(id, spv::Decoration::BuiltIn);
    if (!number) return Unsupported(type, "an input that is not a built-in");
    const auto builtin = static_cast<spv::BuiltIn>(*number);
    const ir::Values value = BuiltInValue(context_.builder(), builtin);
    if (value.empty() || value.size() != type.scalars) {
      return Unsupported(type, NameOf(builtin));
    }
    Pointer pointer = context_.NewVariable(ir::Space::kPrivate, NameOf(builtin), type);
    Store(context_, pointer, value);
    return pointer;
  }

  Pointer DeclareWorkgroup(Id id, const DataType& type, bool initialised) {
    // Blocks have a layout of their own, and all lie over the same memory.
    const bool is_block = Has(type.id, spv::Decoration::Block);
    const View view = {.type = &type, .decorated = is_block};
    const uint32_t object =
        is_block && workgroup_blocks_
            ? *workgroup_blocks_
            : AddObject({.space = ir::Space::kWorkgroup, .name = binary_.Name(id)});
    if (is_block) workgroup_blocks_ = object;
    std::optional<uint64_t>& size = context_.module().objects[object].size;
    size = std::max(size.value_or(0), view.Extent());
    if (initialised && std::ranges::count(cleared_, object) == 0) cleared_.push_back(object);

    const bool resizable = type.is(DataType::Kind::kArray) && !initialised;
    program_.interface.workgroup_variables.push_back(
        {.name = binary_.Name(id),
         .scalar_type = type.common_scalar_type.value_or(DAVIT_TYPE_MIXED),
         .element_size = resizable ? view.ElementStride() : 0});
    program_.workgroup_objects.push_back(object);
    return {.view = view, .objects = {object}};
  }

  Pointer DeclareBuffer(Id id, const DataType& type, spv::StorageClass storage) {
    const bool has_no_length = type.is(DataType::Kind::kRuntimeArray);
    const bool is_array = has_no_length || type.is(DataType::Kind::kArray);
    const DataType& block = is_array ? *type.element : type;
    if (!block.is(DataType::Kind::kStruct)) return Unsupported(type, "a nested array of buffers");
    const bool uniform =
        storage == spv::StorageClass::Uniform && !Has(block.id, spv::Decoration::BufferBlock);
    const compiler::Interface::Binding declared = DescribeBuffer(binary_, id, block, uniform);
    Pointer pointer = {.view = {.type = &type, .decorated = true}, .is_buffer_array = is_array};
    uint64_t length = is_array ? type.length : 1;
    if (has_no_length) {
      const auto given = program_.array_lengths.find({declared.set, declared.binding});
      if (given != program_.array_lengths.end()) {
        length = given->second;
      } else {
        if (in_use_.contains(id)) program_.interface.unsized_arrays.push_back(declared);
        pointer.objects = {context_.EmptyObject()};
      }
    }
    for (uint32_t index = 0; index < length; ++index) {
      compiler::Interface::Binding binding = declared;
      binding.array_index = index;
      if (is_array && !binding.name.empty()) absl::StrAppend(&binding.name, "[", index, "]");
      if (is_array) {
        for (std::string& alias : binding.aliases) absl::StrAppend(&alias, "[", index, "]");
      }
      pointer.objects.push_back(AddBuffer(std::move(binding)));
    }
    return pointer;
  }

  uint32_t AddBuffer(compiler::Interface::Binding binding) {
    const auto [entry, is_new] =
        buffers_.try_emplace(std::tuple(binding.set, binding.binding, binding.array_index));
    Buffer& buffer = entry->second;
    if (buffers_.size() > compiler::kMaxBindings) {
      RefuseOverLimit("the number of buffers", compiler::kMaxBindings);
    }
    if (is_new) {
      buffer.object = AddObject({.space = ir::Space::kBuffer, .name = binding.name});
      buffer.binding = std::move(binding);
    } else {
      MergeAlias(buffer.binding, binding);
    }
    return buffer.object;
  }

  Pointer DeclareParameters(Id id, const DataType& type) {
    const View view = {.type = &type, .decorated = true};
    // An entry point uses one block at most; failing that, it has the first.
    if (has_parameters_ && !in_use_.contains(id))
      return Unsupported(type, "a second push constant block");
    if (std::max(view.Extent(), type.scalars) > compiler::kMaxParameterBytes) {
      RefuseOverLimit("the size of the parameters in bytes", compiler::kMaxParameterBytes);
    }
    if (has_parameters_ && parameters_in_use_) RefuseInvalid("two push constant blocks are in use");
    has_parameters_ = true;
    parameters_in_use_ = in_use_.contains(id);
    program_.interface.parameters = DescribeParameters(binary_, type);
    program_.interface.parameter_bytes = static_cast<uint32_t>(view.Extent());
    const uint32_t object =
        AddObject({.space = ir::Space::kParameters, .name = "parameters", .size = view.Extent()});
    return {.view = view, .objects = {object}};
  }

  Context& context_;
  const Binary& binary_;
  Program& program_;
  absl::flat_hash_set<Id> in_use_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Buffer> buffers_;
  std::optional<uint32_t> workgroup_blocks_;
  std::vector<uint32_t> cleared_;  // Workgroup objects that start as zeros.
  bool has_parameters_ = false;
  bool parameters_in_use_ = false;
};

}  // namespace

void DeclareVariables(Context& context, Id function, Program& program) {
  VariableDeclarer(context, function, program).Run();
}

}  // namespace davit::spirv
